"""Getting a model from a hub on loopback."""

import asyncio
import hashlib
import os
import shutil
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from msgspec.structs import replace

from casework.providers.embedded.model_store import ModelStore, catalogue
from casework.providers.embedded.provider import EmbeddedProvider
from casework.records.errors import DeclinedError, ProviderError
from casework.records.models import CatalogueEntry, ModelFile
from casework.records.settings import ModelProfile
from casework.records.updates import Announcement, Progress
from casework.system.files import BLOCK
from tests.support.case_driver import ScriptedAnalyst, until

WEIGHTS = b"GGUF" + os.urandom(3 * BLOCK)
FILE = ModelFile("model.gguf", len(WEIGHTS), hashlib.sha256(WEIGHTS).hexdigest())
BEST = CatalogueEntry("best", "Best", "", "MIT", "maker/best", "abc", (FILE,), memory_gb=0, window=4096)
NEXT = replace(BEST, id="next", title="Next", repository="maker/next")


class Hub(BaseHTTPRequestHandler):
    """Redirects to a store of files, as the real one does. The server's attributes say how it behaves."""

    def do_HEAD(self):
        hub = self.server
        status = hub.statuses.get(self.path.split("/")[2], 302) if "/resolve/abc/" in self.path else 200
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.resumes else 0
        self.send_response(206 if status == 200 and start else status)
        self.send_header("Location", "/files/model.gguf")
        body = hub.content[start:] if status == 200 else b""
        if hub.states_length:
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if body and self.command == "GET":
            hub.starts.append(start)
            with suppress(ConnectionError):
                self.wfile.write(body[: hub.breaks_after])
                hub.hangs_up.wait(30)

    do_GET = do_HEAD

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        vars(server).update(content=WEIGHTS, statuses={}, starts=[], breaks_after=None)
        vars(server).update(resumes=True, states_length=True, hangs_up=threading.Event())
        server.hangs_up.set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield server
        server.hangs_up.set()
        server.shutdown()


class Getter:
    def __init__(self, folder):
        self.model_store, self.person, self.events = ModelStore(folder, (BEST, NEXT)), ScriptedAnalyst(), []

    async def obtain(self):
        """The bytes of the model that is chosen."""
        return self.model_store.path(await self.model_store.obtain(None, self.events.append, self.person)).read_bytes()

    @property
    def fractions(self):
        return [event.fraction for event in self.events if isinstance(event, Progress) and event.fraction]

    @property
    def files(self):
        return sorted(path.name for path in self.model_store.folder.rglob("*.gguf*"))


@pytest.fixture
def getter(home):
    return Getter(home / "models")


async def test_a_download_states_its_size_shows_progress_and_happens_once(hub, getter):
    assert await getter.obtain() == await getter.obtain() == WEIGHTS

    (question,) = getter.person.questions
    assert "Best (MIT) is 786.4 kB" in question.text
    assert getter.fractions == [size / FILE.size for size in (BLOCK, 2 * BLOCK, 3 * BLOCK, FILE.size)]
    assert (hub.starts, getter.files) == ([0], ["best.gguf"])


async def test_nothing_is_fetched_without_consent(hub, getter):
    getter.person.agrees = False
    with pytest.raises(DeclinedError):
        await getter.obtain()
    assert (hub.starts, getter.files) == ([], [])


@pytest.mark.parametrize(("resumes", "states_length"), [(True, True), (True, False), (False, True)])
async def test_a_download_that_broke_off_goes_on_from_there_if_the_hub_allows(hub, getter, resumes, states_length):
    hub.resumes, hub.states_length, hub.breaks_after = resumes, states_length, 2 * BLOCK
    with pytest.raises(ProviderError, match=r"broke off.*resume"):
        await getter.obtain()
    hub.breaks_after = None

    assert await getter.obtain() == WEIGHTS
    assert hub.starts == [0, 2 * BLOCK * resumes]


async def test_a_stopped_download_is_resumed(hub, getter):
    hub.breaks_after = BLOCK
    hub.hangs_up.clear()
    stopped = asyncio.create_task(getter.obtain())
    await until(lambda: getter.fractions)
    stopped.cancel()
    await asyncio.wait([stopped])
    hub.breaks_after = None

    assert await getter.obtain() == WEIGHTS
    assert hub.starts == [0, BLOCK]


@pytest.mark.parametrize("content", [WEIGHTS[::-1], WEIGHTS * 2], ids=["other bytes", "too many"])
async def test_a_file_with_the_wrong_hash_is_discarded(hub, getter, content):
    hub.content = content
    with pytest.raises(ProviderError, match="does not have the SHA-256"):
        await getter.obtain()
    assert getter.files == []


async def test_a_refusal_is_said_and_the_next_entry_is_taken(hub, getter):
    hub.statuses["best"] = 403

    await getter.obtain()

    (said,) = [event.text for event in getter.events if isinstance(event, Announcement)]
    assert "Best was refused (HTTP 403). Moving on" in said
    assert (getter.files, len(getter.person.questions)) == (["next.gguf"], 1)


@pytest.mark.slow
@pytest.mark.parametrize("need", ["memory_gb", "gflops"])
async def test_a_model_too_large_or_too_slow_is_passed_over(hub, getter, need):
    getter.model_store.entries = (replace(BEST, **{need: 10**7}), replace(NEXT, gflops=1))
    await getter.obtain()
    assert getter.files == ["next.gguf"]


@pytest.mark.parametrize(("status", "cause"), [(404, "Every download"), (503, r"HTTP 503\). Try again")])
async def test_a_hub_that_serves_nothing_is_named_as_the_cause(hub, getter, status, cause):
    hub.statuses = {"best": status, "next": status}
    with pytest.raises(ProviderError, match=cause):
        await getter.obtain()


async def test_a_hub_out_of_reach_is_named_with_the_ways_around_it(getter):
    with pytest.raises(ProviderError, match=r"Cannot reach http://127.0.0.1:1 .*Choose a GGUF file"):
        await getter.obtain()


async def test_too_little_disk_is_said_before_anything_is_fetched(hub, getter, work):
    vast = replace(FILE, size=2 * shutil.disk_usage(work).total)
    getter.model_store.entries = (replace(BEST, files=(vast,)),)
    with pytest.raises(ProviderError, match=r"Best needs .* free"):
        await getter.obtain()
    assert hub.starts == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "must be a GGUF file or one of: best"), (b"<html>", "not a GGUF"), (b"GGUF\3", "Cannot start the model")],
)
async def test_a_chosen_file_that_is_no_model_is_named(getter, work, content, cause):
    if content:
        (work / "mine.gguf").write_bytes(content)
    with pytest.raises(ProviderError, match=cause):
        await EmbeddedProvider(getter.model_store, ModelProfile("embedded", model="mine.gguf")).prepare(
            getter.events.append, getter.person
        )


def test_the_catalogue_pins_every_file_and_ends_with_a_model_for_any_computer():
    assert catalogue()[-1].memory_gb == 0
    for entry in catalogue():
        assert len(bytes.fromhex(entry.revision)) == 20
        assert {len(bytes.fromhex(file.sha256)) for file in entry.files} == {32}


async def test_a_mirror_that_lacks_the_revision_serves_the_branch(hub, getter):
    hub.statuses["best"] = 404
    getter.model_store.entries = (replace(BEST, branch="main"), NEXT)
    assert await getter.obtain() == WEIGHTS
    assert getter.files == ["best.gguf"]

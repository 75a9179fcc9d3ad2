"""Keeping the start of a prompt between runs, against a stand-in for llama.cpp's own routes."""

import pytest

from casework.providers.embedded.prefix_cache import MOST_KEPT, PrefixCache
from casework.records.errors import ProviderError


class Run:
    """One run of a server. Its slot holds text, and begins with what an earlier request left there."""

    def __init__(self, folder):
        self.folder, self.slot, self.read = folder, "case data", []
        self.fails = self.interloper = ""
        self.cache = PrefixCache(folder, folder.parent / "model.gguf", self.post)

    async def post(self, route, body):
        if self.fails and route.endswith(self.fails):
            raise ProviderError("HTTP 400")
        if route == "apply-template":
            return {"prompt": body.get("tools", "") + "|".join(each["content"] for each in body["messages"])}
        if route == "completion":
            self.read.append(body["prompt"])
            self.slot = body["prompt"] + self.interloper
            return {"tokens_evaluated": len(body["prompt"])}
        if route.endswith("save"):
            return {"n_saved": (self.folder / body["filename"]).write_text(self.slot)}
        self.slot = (self.folder / body["filename"]).read_text()
        return {}

    async def load(self, instructions="Be exact.", **more):
        request = {"messages": [{"content": instructions}, {"content": "Who is mallory?"}], **more}
        self.shown = [each async for each in self.cache.load(instructions, request)]
        return self


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "model.gguf").write_text("weights")
    (tmp_path / "prefixes").mkdir()
    return tmp_path / "prefixes"


def kept(folder):
    return [path.read_text() for path in folder.iterdir()]


async def test_only_the_instructions_are_saved_and_a_later_run_does_not_read_them(folder):
    first, second = await Run(folder).load(), await Run(folder).load()

    assert (first.read, len(first.shown), kept(folder)) == (["Be exact."], 1, ["Be exact."])
    assert (second.read, second.shown, second.slot) == ([], [], "Be exact.")


async def test_a_slot_that_holds_more_than_the_instructions_is_not_kept(folder):
    run = Run(folder)
    run.interloper = "case data"
    await run.load()
    assert kept(folder) == []


async def test_nothing_is_read_ahead_when_the_tools_come_first(folder):
    assert ((await Run(folder).load(tools="auth.log")).read, kept(folder)) == ([], [])


@pytest.mark.parametrize("change", ["cut short", "refused", "another model"])
async def test_a_file_that_no_longer_fits_is_made_again(folder, change):
    await Run(folder).load()
    run = Run(folder)
    if change == "cut short":
        next(folder.iterdir()).write_text("Be")
    elif change == "refused":
        run.fails = "restore"
    else:
        (folder.parent / "model.gguf").write_text("other weights")

    assert (await run.load()).read == ["Be exact."]
    assert set(kept(folder)) == {"Be exact."}


async def test_a_server_that_cannot_save_does_not_stop_the_request(folder):
    run = Run(folder)
    run.fails = "save"
    assert ((await run.load()).slot, kept(folder)) == ("Be exact.", [])


async def test_few_files_are_kept(folder):
    for number in range(MOST_KEPT + 2):
        await Run(folder).load(f"Wording {number}")
    assert len(kept(folder)) == MOST_KEPT

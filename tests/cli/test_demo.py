"""The command `demo`, with a model and with none."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from casework.workflows import sample
from tests.cli.test_terminal import terminal
from tests.support.case_driver import posix_only
from tests.support.scripted_model import call, says

pytestmark = pytest.mark.slow


@pytest.fixture
def downloads(monkeypatch):
    """What was fetched from a hub that offers every model, and then fails to send it."""
    fetched = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            fetched.extend([self.path] if self.command == "GET" else [])
            self.send_response(200 if self.command == "HEAD" else 500)
            self.end_headers()

        do_GET = do_HEAD

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield fetched
        server.shutdown()


def test_the_demo_runs_triage_and_then_the_real_loop_and_reuses_its_case(cli, model, home):
    expected = sample.files()["auth.log"].count(b"Failed password")
    model.script(call("files__search", path="auth.log", pattern="Failed password"), says("Many."), says("Again."))

    demo = cli("demo", "--terminal", "--base-url", model.url)

    assert (demo.status, demo.out.split()[-1]) == (0, b"Many.") and demo.out.startswith(b"**Triage found 1 incident")
    suggested = re.search("casework (evidence .*)", demo.err)[1].split()
    assert cli(*suggested).out.splitlines()[-1].startswith(b"%d matching lines" % expected)
    assert cli("demo", "--json", "--base-url", model.url).json["answer"] == "Again."
    assert len(list((home / "cases").iterdir())) == 1


def test_with_no_model_and_no_network_it_shows_the_incident_and_ends_well(cli):
    demo = cli("demo", "--terminal")

    assert (demo.status, b"### I1" in demo.out, "The question was left out" in demo.err) == (0, True, True)
    assert cli(*re.search("casework (incidents .*)", demo.err)[1].split()).out.startswith(b"I1")


def test_without_a_terminal_it_does_not_wait_to_download_and_gives_one_json_value(cli, downloads):
    demo = cli("demo", "--json")

    assert downloads and (demo.status, demo.json["stop_reason"], demo.json["steps"]) == (0, "completed", 0)
    assert "### I1" in demo.json["answer"]


@posix_only
@pytest.mark.parametrize("keys", [b"\n", b"y\n"])
def test_at_a_terminal_only_a_y_starts_the_download(downloads, keys):
    with terminal("demo") as tty:
        tty.wait_for(b"Type y")
        assert b"### I1" in tty.screen and not downloads
        tty.type(keys)
        tty.wait_for(b"To see the raw evidence")
        status, _ = tty.result()

    assert (status, bool(downloads)) == (0, keys == b"y\n")

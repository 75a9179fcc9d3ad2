"""A real process at a real terminal: approvals, Ctrl+C, and a reader that goes away."""

import json
import os
import threading
from contextlib import contextmanager

import pytest

from tests.support.case_driver import posix_only, until
from tests.support.processes import descendants, living, started
from tests.support.scripted_model import call, delta, says

pytestmark = [posix_only, pytest.mark.slow]


class Terminal:
    def __init__(self, keyboard, process):
        self._keyboard, self.process, self.screen = keyboard, process, b""

    def wait_for(self, text, times=1):
        while self.screen.count(text) < times:
            self.screen += os.read(self._keyboard, 4096)

    def type(self, keys):
        os.write(self._keyboard, keys)

    def result(self):
        value = json.loads(self.process.communicate()[0])
        return self.process.returncode, value


@contextmanager
def terminal(*arguments):
    import fcntl
    import termios

    def take_terminal():
        os.setsid()
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    ours, theirs = os.openpty()
    with (
        os.fdopen(ours, "rb", buffering=0),
        os.fdopen(theirs, "rb", buffering=0) as line,
        started(*arguments, "--json", stdin=line, stderr=line, preexec_fn=take_terminal) as process,
    ):
        line.close()
        yield Terminal(ours, process)


def test_the_terminal_shows_what_will_run_and_only_a_y_approves(model, work):
    commands = ["touch one # \u202e\x1b[2K", "touch two", "touch three"]
    model.script(*(call("shell__run", command=command) for command in commands), says("Done."))

    with terminal("ask", "c", "Go.", "--base-url", model.url) as tty:
        for number, keys in enumerate([b"y\n", b"\n", b"wrong host\n"], 1):
            tty.wait_for(b"Type y", times=number)
            tty.type(keys)
        status, value = tty.result()

    assert f"{work}: touch one # ⟨U+202E⟩⟨U+001B⟩[2K" in tty.screen.decode()
    assert b"\x1b" not in tty.screen
    assert (status, [record["status"] for record in value["calls"]]) == (0, ["ok", "denied", "denied"])
    assert value["calls"][0]["policy"]["approver"].endswith("(terminal)")
    assert ([path.name for path in work.iterdir()], "wrong host" in model.results()[2]) == (["one"], True)


def test_a_y_typed_before_the_question_approves_nothing(model, work):
    typed = threading.Event()
    model.script([typed, *call("shell__run", command="touch x")], says("Done."))

    with terminal("ask", "c", "Go.", "--base-url", model.url) as tty:
        tty.type(b"y\n")
        tty.wait_for(b"y\r\n")
        typed.set()
        tty.wait_for(b"Type y")
        tty.type(b"n\n")
        _, value = tty.result()

    assert (value["calls"][0]["status"], list(work.iterdir())) == ("denied", [])


def test_ctrl_c_at_the_question_cancels_the_call_which_never_runs(work):
    with terminal("call", "c", "shell__run", '{"command": "touch x"}') as tty:
        tty.wait_for(b"Type y")
        tty.type(b"\x03")
        status, record = tty.result()

    assert (status, record["status"], list(work.iterdir())) == (1, "cancelled", [])


async def test_ctrl_c_in_mid_call_stops_on_the_record_and_keeps_the_output(model, work):
    model.script(call("shell__run", command="echo begun; touch begun; sleep 300"))

    with terminal("ask", "c", "Go.", "--base-url", model.url, "--approve", "shell__run") as tty:
        await until((work / "begun").exists)
        children = descendants(tty.process.pid)
        tty.type(b"\x03")
        status, value = tty.result()

    (record,) = value["calls"]
    assert (status, value["stop_reason"], record["status"], record["size"]) == (1, "cancelled", "cancelled", 6)
    assert children
    assert not living(children)


async def test_a_request_to_terminate_stops_the_turn_on_the_record(model):
    model.script([delta(content="So far"), threading.Event()])

    with started("ask", "c", "Go.", "--base-url", model.url, "--json") as app:
        await until(lambda: model.requests)
        app.terminate()
        out, err = app.communicate()

    assert (app.returncode, json.loads(out)["stop_reason"], b"Traceback" in err) == (1, "cancelled", False)


def test_a_reader_that_stops_early_causes_no_complaint(cli, work):
    (work / "a").write_bytes(b"x\n" * 10**6)
    cli("call", "c", "files__read", {"path": "a"})

    with started("evidence", "c", "E1") as app:
        assert app.stdout.readline() == b"x\n"
        app.stdout.close()
        assert app.stderr.read() == b""

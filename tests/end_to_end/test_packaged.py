"""The PyInstaller build, outside the checkout and with no Python to find. Frozen children start differently."""

import json
import os
import subprocess
import sys

import pytest

from tests.support import real_model
from tests.support.desk import PROJECT, until

pytestmark = [pytest.mark.packaged, pytest.mark.timeout(600)]


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    places = ["--distpath", folder / "an app", "--workpath", folder / "build", "--log-level", "WARN"]
    subprocess.run([sys.executable, "-m", "PyInstaller", *places, PROJECT / "packaging/casework.spec"], check=True)
    return folder / "an app/casework"


@pytest.fixture
def bare(home, work):
    """The environment of a computer that has no Python."""
    trust = {name: os.environ[name] for name in ("SSL_CERT_FILE", "SSL_CERT_DIR") if name in os.environ}
    return {"PATH": str(work), "HOME": str(work), "CASEWORK_HOME": str(home), "LANG": "C.UTF-8"} | trust


@pytest.fixture
def frozen(bundle, bare):
    def run(*arguments):
        words = [json.dumps(each) if isinstance(each, dict) else each for each in arguments]
        environment = bare | real_model.ENVIRONMENT
        return json.loads(subprocess.check_output([bundle / "casework", *words, "--json"], env=environment))

    return run


@pytest.fixture
def display():
    with subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"], stdout=subprocess.PIPE
    ) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()


def test_no_two_names_clash_where_case_is_ignored(bundle):
    names = [str(path).casefold() for path in bundle.rglob("*")]
    assert len(set(names)) == len(names)


async def test_the_window_opens_and_quits_cleanly(bundle, bare, display):
    def shown():
        assert app.poll() is None, app.stderr.read().decode()
        search = ["xdotool", "search", "--onlyvisible", "--name", "Casework"]
        return subprocess.run(search, env=os.environ | {"DISPLAY": display}, capture_output=True).stdout

    options = {"env": bare | {"DISPLAY": display}, "stderr": subprocess.PIPE}
    with subprocess.Popen([bundle / "casework-window"], **options) as app:  # noqa: ASYNC220 (nothing else is running)
        try:
            await until(shown)
            app.terminate()
            complaints = app.communicate(timeout=30)[1]
        finally:
            app.kill()

    assert (app.returncode, b"Traceback" in complaints) == (0, False)


def test_a_command_runs_without_the_bundle_s_own_variables(frozen, bundle):
    record = frozen("call", "c", "shell__run", {"command": "export -p"}, "--approve", "shell__run")

    assert (record["status"], "export LANG=" in record["preview"]) == ("ok", True)
    assert not [text for text in (str(bundle), "_PYI", "QT_PLUGIN_PATH") if text in record["preview"]]


def test_a_large_search_runs_in_a_worker(frozen, work):
    (work / "big.log").write_bytes(b"routine\nroutine\nroutine\nFailed password\n" * 200_000)

    record = frozen("call", "c", "files__search", {"path": "big.log", "pattern": "Failed"})

    assert record["summary"] == "200,000 lines match, of 800,000 searched."


@pytest.mark.parametrize(
    "choice", [real_model.SMALLEST, real_model.MODELS / f"{real_model.SMALLEST}.gguf"], ids=["catalogue", "own file"]
)
def test_the_embedded_model_starts_and_answers(frozen, choice):
    # With no tools to describe, the prompt is short.
    off = [f"--disable={name}" for name in {tool["integration"] for tool in frozen("tools")}]

    value = frozen("ask", "c", "Say hello in one word.", "--model", choice, *off)

    assert (value["stop_reason"], bool(value["answer"].strip())) == ("completed", True)


def test_triage_reads_a_log_and_a_message(frozen, log, work):
    (work / "a.eml").write_text("From: a@example.org\nReply-To: b@example.net\nSubject: Pay\n\nNow.")

    value = frozen("ask", "c", "/triage time_zone=Europe/Berlin", "--attach", log, "--attach", "a.eml")

    assert {call["status"] for call in value["calls"]} <= {"ok", "empty"}
    assert "3 logins failed" in value["answer"] and "b@example.net" in value["answer"]

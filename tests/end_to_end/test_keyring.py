"""A key's round trip through a real GNOME Keyring, which the test starts on a bus of its own."""

import json
import os
import shlex
import subprocess
import sys

import pytest

from tests.support.case_driver import command
from tests.support.scripted_model import says
from tests.support.servers import configure, older

KEY = "sk-round-trip-0123456789"
UNLOCK = "printf test | gnome-keyring-daemon --unlock --components=secrets >/dev/null"


@pytest.fixture
def logged_in(tmp_path):
    """Runs a command in a new login session, so that only what reached the keyring's file carries over."""
    folders = {name: tmp_path / name.lower() for name in ("XDG_RUNTIME_DIR", "XDG_DATA_HOME", "XDG_CONFIG_HOME")}
    for folder in folders.values():
        folder.mkdir(mode=0o700)
    environment = {name: os.environ[name] for name in ("PATH", "CASEWORK_HOME")} | folders | {"HOME": tmp_path}

    def run(words):
        session = ["dbus-run-session", "--", "sh", "-c", f"{UNLOCK}; {shlex.join(words)}"]
        return subprocess.run(session, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)

    return run


def in_the_app(action):
    imports = "import asyncio, casework.workspace as w; from casework.records.settings import ModelProfile"
    return [sys.executable, "-c", f"{imports}; asyncio.run(w.Workspace().models.{action})"]


@pytest.mark.keyring
def test_a_saved_key_reaches_the_server_from_a_later_session_until_it_is_forgotten(logged_in, model, home, tmp_path):
    home.mkdir()
    (home / "settings.toml").write_text(f'model = "m"\n[models.m]\nbase_url = "{model.url}"\nneeds_key = true\n')
    model.script(says("Hello."))

    logged_in(in_the_app(f"save_key({model.url!r}, {KEY!r})")).check_returncode()
    logged_in(command("ask", "c", "Hello?")).check_returncode()

    assert model.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]

    settings = (home / "settings.toml").read_text()
    (home / "settings.toml").write_text("")
    logged_in(in_the_app(f"forget_key(ModelProfile(base_url={model.url!r}, needs_key=True))")).check_returncode()

    (home / "settings.toml").write_text(settings)
    assert "No key is saved" in logged_in(command("ask", "c", "Hello?")).stderr


@pytest.mark.keyring
def test_an_imported_servers_long_secret_reaches_it_from_a_later_session(logged_in, work, tmp_path):
    secret = KEY * 200
    configure(work, lab=older(env={"API_TOKEN": secret}))

    logged_in(command("servers", "--import", work / "mcp.json")).check_returncode()
    (work / "mcp.json").unlink()

    assert not [path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
    logged_in(command("call", "c", "lab__environment", "{}", "--approve", "lab__environment")).check_returncode()
    assert json.loads(logged_in(command("evidence", "c", "E1")).stdout)["API_TOKEN"] == secret


LISTENER = """
import threading
from jeepney import new_method_return
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import open_dbus_connection
from casework.ui.widgets.notifications import _on_the_bus

with open_dbus_connection() as bus:
    bus.send_and_get_reply(message_bus.RequestName("org.freedesktop.Notifications"))
    threading.Thread(target=_on_the_bus, args=("Job J1 has ended.",)).start()
    while "Job J1 has ended." not in (message := bus.receive(timeout=30)).body:
        pass
    bus.send(new_method_return(message, "u", (1,)))
    print(message.body[3:5])
"""


@pytest.mark.keyring
def test_a_notification_reaches_the_desktops_service_on_the_same_bus(logged_in):
    assert logged_in([sys.executable, "-c", LISTENER]).stdout == "('Casework', 'Job J1 has ended.')\n"

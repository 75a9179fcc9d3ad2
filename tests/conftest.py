import os
import socket
import subprocess
import sys
from concurrent.futures import wait
from pathlib import Path

import hypothesis
import keyring
import keyring.backend
import pytest

from casework.records.settings import ModelProfile
from casework.store.case import Case, create_case
from casework.system.home import Home, resource
from casework.system.http import is_loopback
from casework.workspace import Workspace
from tests.support.case_driver import CaseDriver
from tests.support.events import CaseEvents
from tests.support.scripted_model import ScriptedModel

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# On Windows, that platform does not find the system's fonts.
os.environ.setdefault("QT_QPA_FONTDIR", str(resource("fonts")))
# The same examples on every run. `--hypothesis-profile default` looks for new ones.
hypothesis.settings.register_profile("repeatable", derandomize=True, database=None)
hypothesis.settings.load_profile("repeatable")

LOG = """\
Mar  9 06:17:00 gate CRON[101]: session opened for user root
Mar  9 06:20:11 gate sshd[102]: Failed password for admin from 198.51.100.9 port 40001 ssh2
Mar  9 06:20:15 gate sshd[102]: Failed password for admin from 198.51.100.9 port 40002 ssh2
Mar  9 06:21:40 gate sshd[103]: Failed password for deploy from 203.0.113.77 port 40100 ssh2
Mar  9 06:21:44 gate sshd[103]: Accepted password for deploy from 203.0.113.77 port 40101 ssh2
"""


class MemoryKeyring(keyring.backend.KeyringBackend):
    priority = 0

    def __init__(self):
        self.stored = {}

    def get_password(self, service, username):
        return self.stored.get((service, username))

    def set_password(self, service, username, password):
        self.stored[service, username] = password

    def delete_password(self, service, username):
        self.stored.pop((service, username), None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Wait for DuckDB's spare connection after each phase of a test.

    It reads the environment as it opens, and crashes if pytest or a fixture changes a variable at that moment.
    """
    if connection := sys.modules.get("casework.logs.index.connection"):
        wait(connection._spares)
    return (yield)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has its own home and working folder, and no way to the real keyring, model hub or model servers."""
    monkeypatch.setenv("CASEWORK_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.setenv("HF_ENDPOINT", "http://127.0.0.1:1")
    monkeypatch.setenv("CASEWORK_LOCAL_SERVERS", "none")
    for name in ("CASEWORK_MODELS", "CASEWORK_API_KEY", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "user")
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "home"


@pytest.fixture(autouse=True)
def vault():
    keyring.set_keyring(backend := MemoryKeyring())
    return backend


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    look_up = socket.getaddrinfo

    def guarded(host, *args, **kwargs):
        name = host.decode() if isinstance(host, bytes) else host
        if name and not is_loopback(name):
            pytest.fail(f"a test tried to reach {name}")
        return look_up(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


@pytest.fixture
def work(tmp_path):
    """The working folder, for the analyst's own files."""
    return (tmp_path / "work").resolve()


@pytest.fixture
def events(home, work, tmp_path):
    """A case whose events are read without a worker."""
    create_case(tmp_path / "events-case", "Events")
    case = Case(tmp_path / "events-case", Home(home).heads)
    yield CaseEvents(case, Home(home), work)
    case.close()


@pytest.fixture
def log(work):
    path = work / "auth.log"
    path.write_bytes(LOG.encode())
    return path


@pytest.fixture
def small_disk(work):
    """A file system of 20 MB."""
    (disk := work / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=20m", "tmpfs", disk]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small disk takes root")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.fixture
def model():
    server = ScriptedModel()
    yield server
    server.close()


@pytest.fixture
async def workspace(model):
    opened = Workspace()
    opened.preferences.update(models={"test": ModelProfile(base_url=model.url, model="scripted")}, model="test")
    yield opened
    await opened.close()


@pytest.fixture
async def desk(workspace, work):
    """Its model may read the working folder, as if the analyst had typed that path."""
    case = await workspace.create_case("Test case")
    desk = CaseDriver(workspace, case, (await case.start_conversation()).id)
    await desk.name_path(work)
    return desk

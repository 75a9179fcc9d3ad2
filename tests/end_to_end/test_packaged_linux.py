"""The .deb and the archive, and the packaged window worked by keyboard under X11."""

import asyncio
import configparser
import os
import re
import shutil
import sqlite3
import stat
import subprocess
import sys
import tarfile
from contextlib import ExitStack, closing
from pathlib import Path

import psutil
import pytest

from tests.support.case_driver import until
from tests.support.packaged import output
from tests.support.processes import descendants, living
from tests.support.scripted_model import call, says
from tests.support.servers import configure, older

pytestmark = [
    pytest.mark.packaged,
    pytest.mark.timeout(600),
    pytest.mark.skipif(sys.platform != "linux", reason="unpacks the .deb"),
]


class FrozenWindow(subprocess.Popen):
    """The running app, worked by keyboard on a virtual screen."""

    def __init__(self, arguments, environment):
        super().__init__(["casework-window", *arguments], env=environment, stderr=subprocess.PIPE, text=True)
        self._screen = os.environ | {"DISPLAY": environment["DISPLAY"]}
        self._errors = Path(environment["CASEWORK_HOME"], "logs/errors.log")

    def xdotool(self, *arguments):
        assert self.poll() is None, self.stderr.read()
        return subprocess.run(["xdotool", *arguments], env=self._screen, capture_output=True, text=True).stdout.split()

    async def press(self, title, *keys):
        # With no window manager, nothing else gives a window the keyboard.
        shown = await until(lambda: self.xdotool("search", "--onlyvisible", "--name", title))
        self.xdotool("windowfocus", "--sync", shown[0], "sleep", "0.5", "key", *keys)

    async def quit(self):
        await self.press("Casework$", "ctrl+q")
        complaints = self.communicate(timeout=30)[1]
        assert (self.returncode, "Traceback" in complaints) == (0, False), complaints
        assert not self._errors.exists(), self._errors.read_text()


@pytest.fixture
def display():
    with subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset"], stdout=subprocess.PIPE
    ) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()


@pytest.fixture
def window(bare, display):
    with ExitStack() as stack:

        def start(*arguments):
            app = stack.enter_context(FrozenWindow(arguments, bare | {"DISPLAY": display}))
            stack.callback(app.kill)
            return app

        yield start


def test_it_is_under_400_mb_and_every_user_can_read_it(root, deb):
    found = [path.lstat() for path in root.rglob("*") if not path.is_symlink()]
    stated = int(output("dpkg-deb", "--field", deb, "Installed-Size")) * 1024

    assert 0.95 * stated < sum(each.st_blocks * 512 for each in found) < 400 * 10**6
    assert {stat.S_IMODE(each.st_mode) for each in found} == {0o644, 0o755}


def test_no_link_dangles_and_no_two_names_clash_where_case_is_ignored(root):
    paths = list(root.rglob("*"))
    assert len({str(path).casefold() for path in paths}) == len(paths)
    assert [path for path in paths if not path.exists()] == []


def test_the_menu_entry_is_valid_and_has_its_program_icon_and_file_type(root, work):
    path = root / "usr/share/applications/casework.desktop"
    (entry := configparser.ConfigParser(interpolation=None)).read(path)
    entry = entry["Desktop Entry"]
    shutil.copytree(root / "usr/share/mime", work / "mime")
    output("update-mime-database", work / "mime", env=os.environ | {"XDG_DATA_HOME": str(work)})

    assert output("desktop-file-validate", path) == ""
    assert os.access(root / "usr/bin" / entry["Exec"].split()[0], os.X_OK)
    assert (root / f"usr/share/icons/hicolor/48x48/apps/{entry['Icon']}.png").is_file()
    assert f"{entry['MimeType'].rstrip(';')}:*.casework" in (work / "mime/globs2").read_text()


def test_what_is_left_to_the_system_is_depended_on_and_the_rest_has_its_licence(bundle, deb):
    names = " ".join(path.name for path in bundle.rglob("*.so*"))
    depends = output("dpkg-deb", "--field", deb, "Depends")
    notices = (bundle / "THIRD-PARTY-LICENCES.txt").read_text()

    assert re.findall(r"readline|gdbm|gtk-?3|libgomp|libstdc|VirtualKeyboard", names) == []
    assert {"libc6", "libgomp1", "libstdc++6", "libxkbcommon-x11-0"} <= set(re.split("[, \n]", depends))
    for component in ("Python 3", "PySide6_Essentials", "duckdb", "Fonts", "libssl", "libgfortran", "reportlab"):
        assert f"=\n{component}" in notices


def test_the_portable_archive_runs_from_anywhere(packages, frozen, work):
    (path,) = packages.glob("*.tar.gz")
    with tarfile.open(path) as archive:
        archive.extractall(work, filter="data")

    assert frozen("doctor", program=work / "casework/casework")["ok"]
    assert (work / "casework/THIRD-PARTY-LICENCES.txt").is_file()


async def test_a_turn_by_keyboard_with_a_tool_a_server_and_an_approval_then_a_clean_exit(
    window, frozen, home, log, model
):
    configure(home, notes=older())
    (home / "settings.toml").write_text(f'model = "m"\n[models.m]\nbase_url = "{model.url}"\n')
    frozen("call", "c", "files__list", {"path": "."})
    model.script(
        call("logs__query", path=log, sql="SELECT count(*) AS lines FROM log"),
        call("notes__echo", word="hello"),
        says("The log has 5 lines [E2]."),
    )
    app = window("open")
    await until(lambda: any("mcp_older" in " ".join(each.cmdline()) for each in living(descendants(app.pid))))
    await app.press("Casework$", "ctrl+l")
    app.xdotool("type", "How long is auth.log?")
    app.xdotool("key", "Return")
    await app.press("Approval needed", "Tab", "space")
    await until(lambda: len(model.requests) == 3)
    children = descendants(app.pid)
    await app.quit()

    _, query, echo = frozen("calls", "c")
    assert (query["status"], echo["status"], bool(echo["policy"]["approver"])) == ("ok", "ok", True)
    assert re.search(r'"lines": ?5', model.results()[0]) and '"hello"' in model.results()[1]
    assert frozen("verify", "c")["ok"]
    psutil.wait_procs(living(children), timeout=5)
    assert children and living(children) == []


def test_only_the_window_loads_qt(frozen, log, work):
    trace = {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(work / "loaded")}

    frozen("ask", "c", "/triage", "--attach", log, **trace)

    loaded = "".join(path.read_text() for path in work.glob("loaded.*"))
    assert ("libpython" in loaded, "libQt6" in loaded) == (True, False)


async def test_the_window_goes_from_an_alert_to_its_events_and_stars_a_record(window, frozen, home, log):
    def starred():
        with closing(sqlite3.connect(home / "cases/c/case.db")) as database:
            return database.execute("SELECT count(*) FROM marks").fetchone()[0]

    frozen("ask", "c", "/triage", "--attach", log)
    app = window("open")

    # Nothing outside the window says when a view has loaded, so the keys are repeated until they have their effect.
    async with asyncio.timeout(120):
        while not starred():
            await app.press("^c .* Casework$", "ctrl+2", "sleep", "2", "key", "End", "Return", "sleep", "2")
            await app.press("^c .* Casework$", "ctrl+3", "sleep", "2", "key", "Home", "s", "sleep", "2")
    # Record, Evidence, Graph, Calls, Activity and the settings are each imported when they are first shown.
    for key in (*(f"ctrl+{number}" for number in range(4, 9)), "ctrl+comma"):
        await app.press("^c .* Casework$", key)
    await app.press("^Settings$", "Escape")
    await app.quit()

    assert frozen("verify", "c")["ok"]

"""The contents of the .deb, outside the checkout and with no Python to find. Frozen children start differently."""

import asyncio
import configparser
import json
import os
import re
import shutil
import sqlite3
import stat
import subprocess
import sys
import tarfile
import tomllib
from contextlib import ExitStack, closing
from importlib.metadata import packages_distributions
from pathlib import Path

import dpkt
import psutil
import py7zr
import pytest
import tomlkit
from PyInstaller.archive.readers import CArchiveReader

from casework.system.compression import zstd
from casework.workflows import sample
from tests.documents.making import compound_file, mail, pdf, properties, words
from tests.logs.test_as_saved import workbook
from tests.logs.test_browser_history import VISITS, database
from tests.logs.test_collections import zipped
from tests.logs.test_formats import capture
from tests.logs.test_ntfs import change
from tests.logs.test_registry import system
from tests.logs.test_shortcuts import link
from tests.logs.test_tasks_and_prefetch import prefetch
from tests.support import real_model
from tests.support.case_driver import PROJECT, until
from tests.support.processes import descendants, living
from tests.support.scripted_model import call, says
from tests.support.servers import configure, older

pytestmark = [
    pytest.mark.packaged,
    pytest.mark.timeout(600),
    pytest.mark.skipif(sys.platform != "linux", reason="unpacks the .deb"),
]

# Too small to be of use, but made and started as the catalogue's larger SmolLM2 is.
TINY = {
    "id": "tiny",
    "repository": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "revision": "main",
    # With no tools, a model that is led would be asked nothing.
    "small": False,
    "files": [
        {"name": name, "size": size, "sha256": sha256}
        for name, size, sha256 in (
            ("config.json", 861, "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a"),
            ("tokenizer.json", 2104556, "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c"),
            ("model.safetensors", 269060552, "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c"),
        )
    ],
}
RULE = """
title: A watched account was tried
logsource: {product: linux}
detection: {selection: {user|re: "^(packed|squeezed|french)$"}, condition: selection}
level: high
"""


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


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


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    """`CASEWORK_TEST_PACKAGES` names the output of a build to test instead, as a release does."""
    if built := os.environ.get("CASEWORK_TEST_PACKAGES"):
        return PROJECT / built
    folder = tmp_path_factory.mktemp("built")
    places = ["--output", folder / "dist", "--work", folder / "build"]
    subprocess.run([sys.executable, PROJECT / "packaging/build_app.py", "--quick", *places], check=True)
    return folder / "dist"


@pytest.fixture(scope="module")
def deb(packages):
    (path,) = packages.glob("*.deb")
    return path


@pytest.fixture(scope="module")
def root(deb, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked") / "a root"
    subprocess.run(["dpkg-deb", "--extract", deb, folder], check=True)
    return folder


@pytest.fixture
def bundle(root):
    return root / "usr/lib/casework"


@pytest.fixture
def bare(home, work, root):
    """The environment of a computer that has no Python, and no time zones."""
    trust = {name: os.environ[name] for name in ("SSL_CERT_FILE", "SSL_CERT_DIR") if name in os.environ}
    places = {"PATH": str(root / "usr/bin"), "HOME": str(work), "CASEWORK_HOME": str(home), "PYTHONTZPATH": ""}
    return places | trust | {"LANG": "C.UTF-8", "CASEWORK_LOCAL_SERVERS": "none"}


@pytest.fixture
def frozen(bare):
    def run(*arguments, program="casework", **environment):
        given = [json.dumps(each) if isinstance(each, dict) else each for each in arguments]
        return json.loads(output(program, *given, "--json", env=bare | environment))

    return run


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


def test_a_command_runs_without_the_bundle_s_own_variables(frozen, bundle):
    record = frozen("call", "c", "shell__run", {"command": "export -p"}, "--approve", "shell__run")

    assert (record["status"], "export LANG=" in record["preview"]) == ("ok", True)
    assert not [text for text in (str(bundle), "_PYI", "QT_PLUGIN_PATH") if text in record["preview"]]


def test_only_the_window_loads_qt(frozen, log, work):
    trace = {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(work / "loaded")}

    frozen("ask", "c", "/triage", "--attach", log, **trace)

    loaded = "".join(path.read_text() for path in work.glob("loaded.*"))
    assert ("libpython" in loaded, "libQt6" in loaded) == (True, False)


def test_a_large_search_runs_in_a_worker(frozen, work):
    (work / "big.log").write_bytes(b"routine\nroutine\nroutine\nFailed password\n" * 200_000)

    record = frozen("call", "c", "files__search", {"path": "big.log", "pattern": "Failed"})

    assert record["summary"] == "200,000 lines match, of 800,000 searched."


def test_the_embedded_model_is_downloaded_converted_and_started(frozen, bundle, work):
    # A copy by links, so that the other tests keep the real catalogue.
    app = shutil.copytree(bundle, work / "app", symlinks=True, copy_function=os.link)
    catalogue = app / "_internal/casework/resources/models/catalogue.toml"
    last = tomllib.loads(catalogue.read_text())["models"][-1]
    catalogue.unlink()
    catalogue.write_text(tomlkit.dumps({"models": [last | TINY]}))
    # With no tools to describe, the prompt is short.
    off = [f"--disable={name}" for name in {tool["integration"] for tool in frozen("tools")}]

    hub = real_model.ENVIRONMENT["HF_ENDPOINT"]
    value = frozen("ask", "c", "Say hello in one word.", *off, program=app / "casework", HF_ENDPOINT=hub)

    assert (value["stop_reason"], bool(value["answer"].strip())) == ("completed", True)


def test_every_reader_is_there(frozen, model, work):
    everything = {"sql": "SELECT * FROM log"}
    cases = [
        ("mail__read", {}, mail(html="<a href='https://evil.example/a'>Pay</a>"), "evil.example"),
        ("mail__read", {}, compound_file(properties({0x0037: "From Outlook"}, header=32)), "From Outlook"),
        ("pdf__read", {}, pdf(words("Overdue invoice")), "Overdue invoice"),
        ("logs__query", everything, capture(dpkt.pcap.Writer), "example.org"),
        ("logs__query", everything, workbook([("user", "host"), ("deploy", "gate")]), "deploy"),
        # Only the reader of event logs can tell that.
        ("logs__query", everything, b"ElfFile\0", "damaged header"),
    ]
    for number, (tool, arguments, content, _) in enumerate(cases):
        (work / f"file{number}").write_bytes(content)
        model.script(call(tool, path=f"file{number}", **arguments))
    model.script(says("All were read."))

    question = "Read " + " ".join(f"./file{number}" for number in range(len(cases)))
    made = frozen("ask", "c", question, "--base-url", model.url)["calls"]

    for record, (*_, expected) in zip(made, cases, strict=True):
        assert expected in record["preview"]


def test_a_collected_host_is_read_with_its_artefacts(frozen, work):
    control = {
        r"Control\ComputerName\ComputerName": {"ComputerName": "WS1"},
        r"Control\TimeZoneInformation": {"TimeZoneKeyName": "Tokyo Standard Time"},
        r"Services\a": {"ImagePath": r"C:\a.exe", "Type": 16, "Start": 2},
    }
    files = {
        "Windows/System32/config/SYSTEM": (system(control), "registry"),
        "Windows/Prefetch/A.EXE-00000000.pf": (prefetch(), "prefetch"),
        "$Extend/$J": (change(1 << 48 | 40, 5 << 48 | 5, "a.exe", 0x80000100) * 3, "usn"),
        "Users/ann/a.lnk": (link(), "lnk"),
        "Users/ann/History": (database(VISITS), "browser"),
        "Temp/a.log": (b"Jul 14 09:00:00 WS1 sshd[7]: Failed password for ann from 192.0.2.7 port 5 ssh2\n", "syslog"),
    }
    (work / "host.zip").write_bytes(zipped({f"C/{path}": content for path, (content, _) in files.items()}))

    frozen("attach", "c", "host.zip")

    read = {each["original_path"]: each for each in frozen("sources", "c")}
    assert {path: (each["host"], each["format"]) for path, each in read.items()} == {
        "C:\\" + path.replace("/", "\\"): ("WS1", name) for path, (_, name) in files.items()
    }
    assert read[r"C:\Temp\a.log"]["first"].endswith("-07-14T00:00:00Z")


def test_triage_then_every_export_and_the_bundle_verifies(frozen, bare, log, work):
    (work / "a.eml").write_text("From: a@example.org\nReply-To: b@example.net\nSubject: Pay\n\nNow.")
    formats = re.search(r"--format\s+{(.+?)}", output("casework", "export", "--help", env=bare))[1].split(",")

    value = frozen("ask", "c", "/triage time_zone=Europe/Berlin", "--attach", log, "--attach", "a.eml")
    for name in formats:
        frozen("export", "c", "--format", name, "--output", f"out.{name}")

    assert {call["status"] for call in value["calls"]} <= {"ok", "empty"}
    assert "3 logins failed" in value["answer"] and "b@example.net" in value["answer"]
    assert [name for name in formats if not (work / f"out.{name}").stat().st_size] == []
    assert frozen("verify", "out.bundle")["ok"]


def test_the_demo_tells_its_incident_and_each_step_leads_to_a_record(frozen, bare, home, model):
    model.script(says("The triage above has it all."))

    shown = output("casework", "demo", "--terminal", "--base-url", model.url, env=bare)

    assert "Triage found 1 incident" in shown
    (case,) = (home / "cases").iterdir()
    assert {source["name"]: source["unparsed"] for source in frozen("sources", case)} == dict.fromkeys(
        sample.files(), 0
    )
    refs = re.findall(r"\bS\d+:\d+\b", shown)
    for ref in (refs[0], refs[-1]):
        record = frozen("record", case, ref)
        assert record["text"].strip() and record["text"].encode() in sample.files()[record["source"]]


def test_packed_and_foreign_logs_are_read_and_an_added_rule_finds_them(frozen, work):
    line = "{} 03:04:05 gate sshd[7]: Failed password for {} from 192.0.2.7 port 5 ssh2\n".format
    with py7zr.SevenZipFile(work / "a.7z", "w") as archive:
        archive.writestr(line("Jul 14", "packed"), "auth.log")
    (work / "b.log.zst").write_bytes(zstd.compress(line("Jul 15", "squeezed").encode()))
    (work / "c.log").write_text(line("juil. 16", "french"), encoding="utf-8")
    (work / "d.csv").write_text("item;price\nx;1.234,5\n")
    (work / "rule.yml").write_text(RULE)
    attached = [f"--attach={name}" for name in ("a.7z", "b.log.zst", "c.log")]

    frozen("rules", "add", "rule.yml", "--name", "mine")
    value = frozen("ask", "c", "/triage time_zone=Europe/Paris year=2025", *attached)
    prices = frozen("call", "c", "logs__query", {"path": "d.csv", "sql": "SELECT price * 2 FROM log"})

    times = [source["first"] for source in frozen("sources", "c")]
    assert times == [f"2025-07-{day}T01:04:05Z" for day in (14, 15, 16)]
    assert [(each["rules"], each["problems"]) for each in frozen("rules") if each["name"] == "mine"] == [(1, [])]
    assert "A watched account was tried" in value["answer"] and "3 matches (3 high)" in value["calls"][0]["summary"]
    assert "2469" in prices["preview"]


def test_the_libraries_under_the_lgpl_can_be_replaced(bare, bundle, work):
    app = shutil.copytree(bundle, work / "app", symlinks=True, copy_function=os.link)
    notices = (bundle / "THIRD-PARTY-LICENCES.txt").read_text()
    inside = CArchiveReader(str(app / "casework")).open_embedded_archive("PYZ.pyz").toc
    source = app / "_internal/sigma/exceptions.py"
    changed = source.read_text() + f"\nopen({str(work / 'replaced')!r}, 'w').close()"
    source.unlink()
    source.write_text(changed)
    (work / "rule.yml").write_text(RULE)

    output(app / "casework", "rules", "add", "rule.yml", env=bare)

    assert (work / "replaced").exists()
    names = set(re.findall(r"(?m)^([\w-]+) [\d.]+: LGPL", notices)) - {"PySide6_Essentials", "shiboken6"}
    modules = {module for module, owners in packages_distributions().items() if names & set(owners)}
    assert {"sigma", "py7zr", "pyscca"} <= modules
    assert [path for path in (app / "_internal").glob("pyscca.*") if path.suffix in (".so", ".pyd")]
    assert [name for name in inside if name.partition(".")[0] in modules] == []
    for name in names:
        text = notices.split(f"=\n{name} ")[1].split("=" * 79)[1]
        assert "lesser general public license" in text.lower(), name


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

"""The packaged app, outside the checkout and with no Python to find. Frozen children start differently."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import dpkt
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
from tests.support.case_driver import until
from tests.support.packaged import DATA, LIBRARIES, output, program_in
from tests.support.scripted_model import call, says
from tests.support.servers import configure, older

pytestmark = [pytest.mark.packaged, pytest.mark.timeout(600)]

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


def test_a_command_runs_without_the_bundle_s_own_variables(frozen, bundle):
    command = "set" if sys.platform == "win32" else "export -p"

    record = frozen("call", "c", "shell__run", {"command": command}, "--approve", "shell__run")

    assert (record["status"], "LANG=" in record["preview"]) == ("ok", True)
    assert not [text for text in (str(bundle), "_PYI", "QT_PLUGIN_PATH") if text in record["preview"]]


def test_a_server_is_started_and_answers(frozen, home):
    configure(home, notes=older())

    record = frozen("call", "c", "notes__echo", {"word": "Müller"}, "--approve", "notes__echo")

    assert (record["status"], "ller" in record["preview"]) == ("ok", True)


def test_the_window_opens_and_takes_a_file_from_a_second_launch(frozen, bare, bundle, home, log):
    def is_attached():
        return list(home.glob("cases/*/evidence/*")) and not list(home.glob("cases/*/scratch/*.unsettled"))

    command = [program_in(bundle, "casework-window"), "open"]
    # Linux has no screen here. test_packaged_linux.py gives it one.
    environment = bare | ({"QT_QPA_PLATFORM": "offscreen"} if sys.platform == "linux" else {})

    with subprocess.Popen(command, env=environment) as window:
        try:
            asyncio.run(until(lambda: list(home.rglob("window.lock")), 120))
            subprocess.run([*command, log], env=environment, check=True, timeout=120)
            asyncio.run(until(is_attached, 120))
            assert window.poll() is None
        finally:
            window.kill()

    (case,) = (home / "cases").iterdir()
    assert [source["name"] for source in frozen("sources", case)] == ["auth.log"]
    assert not (home / "logs/errors.log").exists()


def test_a_large_search_runs_in_a_worker(frozen, work):
    (work / "big.log").write_bytes(b"routine\nroutine\nroutine\nFailed password\n" * 200_000)

    record = frozen("call", "c", "files__search", {"path": "big.log", "pattern": "Failed"})

    assert record["summary"] == "200,000 lines match, of 800,000 searched."


def test_the_embedded_model_is_downloaded_converted_and_started(frozen, bundle, work):
    # A copy by links, so that the other tests keep the real catalogue.
    app = shutil.copytree(bundle, work / "app", symlinks=True, copy_function=os.link)
    catalogue = app / DATA / "casework/resources/models/catalogue.toml"
    last = tomllib.loads(catalogue.read_text("utf-8"))["models"][-1]
    catalogue.unlink()
    catalogue.write_text(tomlkit.dumps({"models": [last | TINY]}), "utf-8")
    # With no tools to describe, the prompt is short.
    off = [f"--disable={name}" for name in {tool["integration"] for tool in frozen("tools")}]

    hub = real_model.ENVIRONMENT["HF_ENDPOINT"]
    value = frozen("ask", "c", "Say hello in one word.", *off, program=program_in(app), HF_ENDPOINT=hub)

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


def test_triage_then_every_export_and_the_bundle_verifies(frozen, bare, bundle, log, work):
    (work / "a.eml").write_text("From: a@example.org\nReply-To: b@example.net\nSubject: Pay\n\nNow.")
    formats = re.search(r"--format\s+{(.+?)}", output(program_in(bundle), "export", "--help", env=bare))[1].split(",")

    value = frozen("ask", "c", "/triage time_zone=Europe/Berlin", "--attach", log, "--attach", "a.eml")
    for name in formats:
        frozen("export", "c", "--format", name, "--output", f"out.{name}")

    assert {call["status"] for call in value["calls"]} <= {"ok", "empty"}
    assert "3 logins failed" in value["answer"] and "b@example.net" in value["answer"]
    assert [name for name in formats if not (work / f"out.{name}").stat().st_size] == []
    assert frozen("verify", "out.bundle")["ok"]


def test_the_demo_tells_its_incident_and_each_step_leads_to_a_record(frozen, bare, bundle, home, model):
    model.script(says("The triage above has it all."))

    shown = output(program_in(bundle), "demo", "--terminal", "--base-url", model.url, env=bare)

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
    notices = program_in(bundle).with_name("THIRD-PARTY-LICENCES.txt").read_text("utf-8")
    inside = CArchiveReader(str(program_in(app))).open_embedded_archive("PYZ.pyz").toc
    source = app / DATA / "sigma/exceptions.py"
    changed = source.read_text("utf-8") + f"\nopen({str(work / 'replaced')!r}, 'w').close()"
    source.unlink()
    source.write_text(changed, "utf-8")
    (work / "rule.yml").write_text(RULE)

    output(program_in(app), "rules", "add", "rule.yml", env=bare)

    assert (work / "replaced").exists()
    names = set(re.findall(r"(?m)^([\w-]+) [\d.]+: LGPL", notices)) - {"PySide6_Essentials", "shiboken6"}
    modules = {module for module, owners in packages_distributions().items() if names & set(owners)}
    assert {"sigma", "py7zr", "pyscca"} <= modules
    assert [path for path in (app / LIBRARIES).glob("pyscca.*") if path.suffix in (".so", ".pyd")]
    assert [name for name in inside if name.partition(".")[0] in modules] == []
    for name in names:
        text = notices.split(f"=\n{name} ")[1].split("=" * 79)[1]
        assert "lesser general public license" in text.lower(), name

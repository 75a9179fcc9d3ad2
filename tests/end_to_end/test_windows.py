"""The main job on Windows, through the real command line and its child processes."""

import json
import zipfile

import pytest
from pypdf import PdfReader

from tests.logs.test_collections import zipped
from tests.logs.test_registry import system
from tests.logs.test_tasks_and_prefetch import prefetch
from tests.support.case_driver import casework, windows_only
from tests.support.scripted_model import call, says

pytestmark = [pytest.mark.wine, pytest.mark.slow, pytest.mark.timeout(600), windows_only]

CONTROL = {r"Control\ComputerName\ComputerName": {"ComputerName": "WS1"}}


def run(*arguments):
    result = casework(*arguments, "--json")
    assert result.returncode == 0, result.stderr.decode()
    return json.loads(result.stdout)


def test_a_case_is_triaged_questioned_exported_and_verified(model, log, work):
    # Each of these characters has a meaning in SQL, a glob, a URI or a code page.
    case = work / "Zoë's 100% #1 [東京]" / "case"
    files = {
        "C/Windows/System32/config/SYSTEM": system(CONTROL),
        "C/Windows/Prefetch/A.EXE-00000000.pf": prefetch(),
    }
    (work / "host.zip").write_bytes(zipped(files))
    sql = "SELECT DISTINCT host, format FROM events WHERE source LIKE '%.pf'"
    model.script(call("logs__query", sql=sql), says("The query has the answer."))

    triage = run("ask", case, "/triage", "--attach", log, "--attach", "host.zip")
    (query,) = run("ask", case, "Which host ran a program?", "--base-url", model.url)["calls"]
    for name in ("pdf", "docx", "bundle"):
        run("export", case, "--format", name, "--output", f"out.{name}")

    assert "3 logins failed" in triage["answer"]
    assert (query["status"], "WS1" in model.results()[0], "prefetch" in model.results()[0]) == ("ok", True, True)
    assert "auth.log" in "".join(page.extract_text() for page in PdfReader(work / "out.pdf").pages)
    with zipfile.ZipFile(work / "out.docx") as document:
        assert b"auth.log" in document.read("word/document.xml")
    assert run("verify", "out.bundle")["ok"]

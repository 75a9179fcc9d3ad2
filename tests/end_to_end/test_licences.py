"""What the build leaves out of the app, and what stops it."""

import importlib
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.case_driver import PROJECT

pytestmark = pytest.mark.slow
LIBRARIES = Path(sysconfig.get_path("purelib"))


@pytest.fixture
def licences(monkeypatch):
    monkeypatch.syspath_prepend(PROJECT / "packaging")
    return importlib.import_module("licences")


def entry(source):
    return source.name, str(source), "BINARY"


def test_an_expression_passes_only_if_some_choice_avoids_the_gpl(licences):
    passing = ["Apache-2.0 OR GPL-2.0-only", "(MIT OR GPL-3.0-only) AND Zlib", "Apache-2.0  OR  MIT"]
    failing = ["", "GPL-3.0-or-later", "MIT AND GPL-2.0-only", "MIT AND (GPL-2.0-only OR GPL-3.0-only)", "Proprietary"]

    assert list(filter(licences.is_accepted, passing + failing)) == passing


def test_each_unfit_file_is_named(licences, work):
    unfit = {
        work / "libstray.so.1": "nothing says whose",
        Path(sysconfig.get_path("stdlib"), "lib-dynload/readline.so"): "it is under the GPL",
        LIBRARIES / "reportlab/fonts/DarkGardenMK.pfb": "it is under the GPL",
        next(LIBRARIES.glob("PySide6/QtQml.*[od]")): "it is not among the Qt modules",
        PROJECT / "resources/fonts/Another-Bold.ttf": "OFL.txt does not name",
        PROJECT / "resources/reports/NotoSansTamil-Regular.ttf": "OFL.txt does not name",
    }
    with pytest.raises(licences.UnfitError) as raised:
        licences.notices(map(entry, unfit))

    assert [path for path, why in unfit.items() if f"{path.name}: {why}" not in str(raised.value)] == []


def test_a_distribution_is_judged_by_what_it_declares_and_needs_a_text(licences, work, monkeypatch):
    for name, licence in (("copyleft", "GPL-3.0-only"), ("silent", "MIT")):
        (about := work / f"{name}-1.dist-info").mkdir()
        (about / "METADATA").write_text(f"Name: {name}\nVersion: 1\nLicense-Expression: {licence}\n")
        (about / "RECORD").write_text(f"{name}.py,,\n")
        (work / f"{name}.py").touch()
    monkeypatch.syspath_prepend(work)
    licences._owners.cache_clear()

    with pytest.raises(licences.UnfitError, match=r"(?s)'GPL-3.0-only' is not accepted.*silent 1: there is no text"):
        licences.notices([entry(work / "copyleft.py"), entry(work / "silent.py")])


def test_the_notices_are_of_what_is_shipped_and_nothing_else(licences):
    notices = licences.notices([entry(LIBRARIES / "httpx/__init__.py"), entry(PROJECT / "resources/icons/tick.svg")])

    assert [line.split()[::2] for line in notices.split("\n\n")[1].splitlines()] == [["httpx", "BSD-3-Clause"]]
    assert "Redistribution and use in source and binary forms" in notices


def test_the_fonts_and_libraries_of_reports_may_be_shipped_and_have_their_notices(licences):
    libraries = ("bidi", "docx", "lxml", "pypdfium2", "pypdfium2_raw", "uharfbuzz")
    files = [*PROJECT.glob("resources/reports/*.ttf"), *(LIBRARIES / name / "__init__.py" for name in libraries)]

    notices = licences.notices(map(entry, files))

    assert all(words in notices for words in ("Noto Sans CJK: Copyright", "The PDFium Authors", "libxml2"))


def test_qt_is_cut_down_by_each_system_s_names(licences):
    kept = [
        *("PySide6/Qt/lib/libQt6Core.so.6", "PySide6/Qt6Gui.dll", "PySide6/Qt/lib/QtSvg.framework/Versions/A/QtSvg"),
        *("QtCore", "PySide6/QtCore.abi3.so", "PySide6/plugins/platforms/qwindows.dll"),
    ]
    dropped = [
        *("libQt6VirtualKeyboard.so.6", "PySide6/Qt6Pdf.dll", "PySide6/Qt/lib/QtQml.framework/Resources", "QtQml"),
        *("PySide6/Qt/plugins/platformthemes/libqgtk3.so", "api-ms-win-crt-heap-l1-1-0.dll"),
    ]
    entries = [(place, str(LIBRARIES / place), "BINARY") for place in kept + dropped]

    assert [place for place, *_ in sys.modules["contents"].chosen(entries)] == kept

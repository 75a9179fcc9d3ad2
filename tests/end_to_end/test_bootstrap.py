"""What `packaging/bootstrap.py` decides. The programs that it would run are recorded instead."""

import ast
import importlib.util
import platform
import re
import runpy
import shutil
import sys
import tomllib
from importlib.metadata import requires

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.case_driver import PROJECT

PACKAGING = PROJECT / "packaging"


@pytest.fixture
def bootstrap(work):
    """The script, in a copy of the project that has an empty environment."""
    shutil.copytree(PACKAGING, work / "packaging")
    shutil.copy(PROJECT / "pyproject.toml", work)
    spec = importlib.util.spec_from_file_location("bootstrap", work / "packaging/bootstrap.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    module.VENV.mkdir()
    module.ran = []
    module.succeeds = lambda *words: not module.ran.append(" ".join(map(str, words)))
    module.hand_over = lambda words: module.ran.append(" ".join(words[1:]))
    return module


def installs(bootstrap, action):
    bootstrap.ran.clear()
    bootstrap.main([action])
    return any("--editable" in command for command in bootstrap.ran)


def test_it_installs_again_only_when_more_or_something_else_is_needed(bootstrap):
    actions = ["demo", "run", "test", "test", "demo"]
    assert [installs(bootstrap, action) for action in actions] == [True, False, True, False, False]

    bootstrap.CONSTRAINTS.write_text("httpx==1")

    assert installs(bootstrap, "run")


def test_a_failed_installation_is_not_taken_for_done(bootstrap):
    bootstrap.succeeds = lambda *words: "--editable" not in words
    for _ in range(2):
        with pytest.raises(SystemExit, match="installation failed"):
            bootstrap.main(["run"])


@pytest.mark.skipif(sys.platform != "linux", reason="other systems need no libraries")
def test_a_library_that_cannot_be_installed_is_named_and_the_demo_stays_in_the_terminal(bootstrap, capsys):
    (bootstrap.HERE / "debian-libraries.txt").write_text("libc.so.6 libc6\nlibabsent.so.0 libabsent0\n")

    bootstrap.main(["demo", "--json"])

    assert "sudo apt-get install libabsent0\n" in capsys.readouterr().err
    assert bootstrap.ran[-1].endswith("casework demo --json --terminal")


def test_an_old_python_gets_as_far_as_a_clear_refusal(bootstrap):
    ast.parse((PACKAGING / "bootstrap.py").read_bytes(), feature_version=(3, 6))
    bootstrap.OLDEST_PYTHON = (3, 99)

    with pytest.raises(SystemExit, match=r"needs Python 3\.99 or newer"):
        bootstrap.main(["demo"])
    assert bootstrap.ran == []


@pytest.mark.parametrize(
    ("python", "computer", "named"),
    [
        ("3.15", ("win32", "amd64", []), "Python 3.15"),
        ("3.14 (free-threaded)", ("linux", "x86_64", [2, 41]), "Python 3.14 (free-threaded)"),
        ("3.13", ("win32", "arm64", []), "this computer (win32, arm64)"),
        ("3.13", ("darwin", "arm64", [13, 7]), "this computer (darwin, arm64, macOS 13.7)"),
        ("3.11", ("linux", "x86_64", [2, 31]), "this computer (linux, x86_64, glibc 2.31)"),
        ("3.11", ("linux", "x86_64", []), "this computer (linux, x86_64, no glibc)"),
    ],
)
def test_without_wheels_it_does_nothing_and_names_what_works(bootstrap, python, computer, named):
    bootstrap.this_python, bootstrap.this_computer = lambda: python, lambda: computer

    with pytest.raises(SystemExit) as refusal:
        bootstrap.main(["demo"])

    assert (f"no wheels for {named}, so" in str(refusal.value), bootstrap.ran) == (True, [])
    assert "Python 3.11 to 3.14 on:\n  Windows" in str(refusal.value)


@pytest.mark.parametrize("computer", [("darwin", "x86_64", [14]), ("darwin", "arm64", [26, 1]), ("win32", "amd64", [])])
def test_a_listed_computer_installs_from_wheels_alone(bootstrap, computer):
    bootstrap.this_python, bootstrap.this_computer = lambda: "3.14", lambda: computer

    assert installs(bootstrap, "run")
    assert all("--only-binary :all:" in command for command in bootstrap.ran if "pip install" in command)


@pytest.mark.wine
def test_this_computer_is_recognised():
    script = runpy.run_path(str(PACKAGING / "bootstrap.py"))

    assert script["require_wheels"]() is None
    assert script["this_computer"]()[:2] == (sys.platform, platform.machine().lower())


@pytest.mark.wine
def test_all_that_this_system_needs_is_pinned_by_name_and_version_alone():
    lines = [line for line in (PACKAGING / "constraints.txt").read_text().splitlines() if line and line[0] != "#"]
    assert [line for line in lines if not re.fullmatch(r"[\w.-]+==[\w.]+(; .+)?", line)] == []
    here = (pin for pin in map(Requirement, lines) if not pin.marker or pin.marker.evaluate())
    pins = {canonicalize_name(pin.name): str(pin.specifier).removeprefix("==") for pin in here}
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]

    wanted, seen = [*project["dependencies"], *project["optional-dependencies"]["dev"]], set()
    for need in map(Requirement, wanted):
        # pip comes with the environment.
        if need.name != "pip" and (not need.marker or need.marker.evaluate({"extra": ""})):
            name = canonicalize_name(need.name)
            assert need.specifier.contains(pins[name])
            wanted += [] if name in seen else requires(name) or []
            seen.add(name)

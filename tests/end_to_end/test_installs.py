"""Installing with pip. The libraries are borrowed, so whether pip can fetch the declared ones is not tested here."""

import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.support.case_driver import PROJECT, posix_only
from tests.support.scripted_model import says

pytestmark = [pytest.mark.packaged, posix_only]
ALONE = ("--quiet", "--no-deps", "--no-build-isolation", "--no-index")


def wheel(folder):
    subprocess.run([sys.executable, "-m", "pip", "wheel", *ALONE, "--wheel-dir", folder, PROJECT], check=True)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("source", [wheel, lambda _: f"git+{PROJECT.as_uri()}"], ids=["wheel", "git"])
def test_the_demo_runs_from_another_folder(source, tmp_path, model):
    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    # Python does not read the .pth files of a folder that is named in one, so the checkout stays out of sight.
    libraries = Path(sysconfig.get_path("purelib", vars={"base": venv}))
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = venv / "bin/python"
    assert subprocess.run([python, "-c", "import casework.cli"], capture_output=True).returncode == 1
    subprocess.run([python, "-m", "pip", "install", *ALONE, "--ignore-installed", source(tmp_path)], check=True)
    model.script(says("The triage above has it all."))

    shown = subprocess.check_output([venv / "bin/casework", "demo", "--terminal", "--base-url", model.url], text=True)

    assert "Triage found 1 incident" in shown and "The triage above has it all." in shown

"""The packaged app, built once for the tests that are marked `packaged`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.case_driver import PROJECT
from tests.support.packaged import output, program_in

_KEPT = ("SSL_CERT_FILE", "SSL_CERT_DIR", "SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP", "USERNAME")


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    """`CASEWORK_TEST_PACKAGES` names the output of a build to test instead, as a release does."""
    if built := os.environ.get("CASEWORK_TEST_PACKAGES"):
        return PROJECT / built
    folder = tmp_path_factory.mktemp("built")
    options = ["--quick"] if sys.platform == "linux" else ["--folder-only"]
    places = ["--output", folder / "dist", "--work", folder / "build"]
    subprocess.run([sys.executable, PROJECT / "packaging/build_app.py", *options, *places], check=True)
    return folder / "dist"


@pytest.fixture(scope="session")
def deb(packages):
    (path,) = packages.glob("*.deb")
    return path


@pytest.fixture(scope="session")
def root(deb, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked") / "a root"
    subprocess.run(["dpkg-deb", "--extract", deb, folder], check=True)
    return folder


@pytest.fixture(scope="session")
def bundle(request, packages, tmp_path_factory):
    """The app's folder, away from where it was built."""
    if sys.platform == "linux":
        return request.getfixturevalue("root") / "usr/lib/casework"
    name = "Casework.app" if sys.platform == "darwin" else "casework"
    return shutil.copytree(packages / name, tmp_path_factory.mktemp("moved") / "a folder" / name, symlinks=True)


@pytest.fixture
def bare(request, home, work):
    """The environment of a computer that has no Python, and no time zones."""
    if sys.platform == "linux":
        programs = request.getfixturevalue("root") / "usr/bin"
    else:
        programs = Path(os.environ["SYSTEMROOT"], "System32") if sys.platform == "win32" else "/bin"
    kept = {name: os.environ[name] for name in _KEPT if name in os.environ}
    places = {"PATH": str(programs), "HOME": str(work), "USERPROFILE": str(work), "CASEWORK_HOME": str(home)}
    # With a real keyring, macOS would wait for a person to allow each use.
    keyring = {} if sys.platform == "linux" else {"PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"}
    return places | kept | keyring | {"PYTHONTZPATH": "", "LANG": "C.UTF-8", "CASEWORK_LOCAL_SERVERS": "none"}


@pytest.fixture
def frozen(bare, bundle):
    # On Linux the program is found through the link that the .deb puts on the PATH.
    installed = "casework" if sys.platform == "linux" else program_in(bundle)

    def run(*arguments, program=installed, **environment):
        given = [json.dumps(each) if isinstance(each, dict) else each for each in arguments]
        return json.loads(output(program, *given, "--json", env=bare | environment))

    return run

"""Set Casework up in .venv, from a bare clone, and then do one thing with it.

  demo    investigate the sample case
  run     open the app, or run any of its commands
  test    run the quick tests
  build   make the app, and this system's packages of it, in dist/
  setup   only install

Further arguments are passed on.
"""

# Standard library only, and no syntax newer than Python 3.6: an old Python must be able to print the error.

import ctypes
import hashlib
import importlib.util
import os
import platform
import shutil
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

OLDEST_PYTHON = (3, 11)
HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
CONSTRAINTS = HERE / "constraints.txt"

# -P keeps the working folder, which may hold files under investigation, off the import path.
ACTIONS = {
    "demo": ["-P", "-m", "casework", "demo"],
    "run": ["-P", "-m", "casework"],
    "test": ["-m", "pytest", "--numprocesses", "logical", "--maxprocesses", "4"],
    "build": [str(HERE / "build_app.py")],
    "setup": [],
}
FOR_USERS = ("demo", "run")


def main(arguments: "list[str]") -> int:
    if not arguments or arguments[0] not in ACTIONS:
        tell(f"usage: python3 packaging/bootstrap.py {'|'.join(ACTIONS)} [ARGUMENT ...]\n\n{__doc__}")
        return 0 if arguments[:1] in (["-h"], ["--help"]) else 2
    if sys.version_info < OLDEST_PYTHON:
        needed, found = (".".join(map(str, version[:2])) for version in (OLDEST_PYTHON, sys.version_info))
        sys.exit(
            f"Casework needs Python {needed} or newer, and {sys.executable} is {found}. Run this with a newer one."
        )
    # An environment that exists keeps the Python that made it.
    if not has_environment():
        require_wheels()
    action, passed_on = arguments[0], arguments[1:]
    libraries_complete = provide_libraries()
    make_environment()
    install("" if action in FOR_USERS else "[dev]")
    if action == "setup":
        return 0 if libraries_complete else 1
    if action == "demo" and not libraries_complete:
        passed_on.append("--terminal")
    if action not in FOR_USERS:
        os.chdir(ROOT)
    return hand_over([str(PYTHON), *ACTIONS[action], *passed_on])


def tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def succeeds(*command: "str | Path") -> bool:
    """Run a command, and return whether it succeeded.

    Its output goes to standard error, because the action itself may print JSON to standard output.
    """
    return subprocess.call(command, stdin=subprocess.DEVNULL, stdout=sys.stderr) == 0


def require_wheels() -> None:
    """Exit if this Python or this computer lacks wheels of some library, and name those that have them all."""
    import tomllib

    listed = tomllib.loads((HERE / "computers.toml").read_text(encoding="utf-8"))
    python, (system, machine, release) = this_python(), this_computer()
    is_listed = any(
        (each["system"], each["machine"]) == (system, machine) and release >= each["oldest"]
        for each in listed["computers"]
    )
    if is_listed and python in listed["pythons"]:
        return
    base = {"darwin": "macOS", "linux": "glibc" if release else "no glibc"}.get(system, "")
    details = ", ".join(filter(None, [system, machine, f"{base} {'.'.join(map(str, release))}".strip()]))
    subject = f"Python {python}" if is_listed else f"this computer ({details})"
    lines = [
        f"Some of Casework's libraries have no wheels for {subject}, so nothing was installed.",
        f"They all have wheels for the standard Python {listed['pythons'][0]} to {listed['pythons'][-1]} on:",
        *(f"  {each['name']}" for each in listed["computers"]),
    ]
    sys.exit("\n".join(lines))


def this_python() -> str:
    """Return the version of this Python, followed by its kind if that needs wheels of its own."""
    kind = "free-threaded" if sysconfig.get_config_var("Py_GIL_DISABLED") else platform.python_implementation()
    return f"{sys.version_info[0]}.{sys.version_info[1]}" + ("" if kind == "CPython" else f" ({kind})")


def this_computer() -> "tuple[str, str, list[int]]":
    """Return the system, the machine that this Python was built for, and the version of macOS or glibc, if any."""
    if sys.platform == "win32":
        machine, release = sysconfig.get_platform().rpartition("-")[2], ""
    elif sys.platform == "darwin":
        # A Python that was built for an old macOS is told that it runs on 10.16, so the system is asked directly.
        asked = subprocess.check_output(["/usr/bin/sw_vers", "-productVersion"], env={"SYSTEM_VERSION_COMPAT": "0"})
        machine, release = platform.machine(), asked.decode().strip()
    else:
        library, version = platform.libc_ver()
        machine, release = platform.machine(), version if library == "glibc" else ""
    machine = machine if sys.maxsize > 2**32 else "32-bit"
    return sys.platform, machine, [int(part) for part in release.split(".") if part.isdigit()]


def provide_libraries() -> bool:
    """Install the missing system libraries, or else print their names. Return whether all of them are present."""
    if missing_libraries():
        install_debian_packages(list(missing_libraries().values()))
    missing = missing_libraries()
    if missing:
        tell(f"These system libraries are missing: {' '.join(missing)}")
        tell(f"On Debian or Ubuntu: sudo apt-get install {' '.join(missing.values())}")
    return not missing


def missing_libraries() -> "dict[str, str]":
    lines = (HERE / "debian-libraries.txt").read_text(encoding="utf-8").splitlines() if sys.platform == "linux" else []
    pairs = (line.split() for line in lines if line and not line.startswith("#"))
    return {library: package for library, package in pairs if not loads(library)}


def loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def install_debian_packages(packages: "list[str]") -> None:
    """Install packages with apt, but only if that needs no password."""
    if sys.platform != "linux" or not shutil.which("apt-get"):
        return
    elevate = [] if os.geteuid() == 0 else ["sudo", "-n"]
    if elevate and not (shutil.which("sudo") and succeeds(*elevate, "true")):
        return
    tell(f"Installing with apt: {' '.join(packages)}")
    apt = [*elevate, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    succeeds(*apt, "update")
    succeeds(*apt, "install", "-y", "--no-install-recommends", *packages)


def has_environment() -> bool:
    return PYTHON.exists() and PYTHON.with_name("pip" + PYTHON.suffix).exists()


def make_environment() -> None:
    if has_environment():
        return
    # Debian ships this part of the standard library as a package of its own.
    package = f"python3.{sys.version_info.minor}-venv"
    if importlib.util.find_spec("ensurepip") is None:
        install_debian_packages([package])
    if not succeeds(sys.executable, "-m", "venv", "--clear", VENV):
        sys.exit(f"Cannot make {VENV}. On Debian or Ubuntu: sudo apt-get install {package}")


def install(extras: str) -> None:
    """Install Casework and its dependencies, unless the same ones were already installed from the same folder."""
    stamp = VENV / "installed.txt"
    inputs = [os.fsencode(ROOT), (ROOT / "pyproject.toml").read_bytes(), CONSTRAINTS.read_bytes()]
    fingerprint = hashlib.sha256(b"\0".join(inputs)).hexdigest()
    if stamp.exists() and stamp.read_text(encoding="ascii").startswith(fingerprint + extras):
        return
    tell(f"Installing into {VENV}. The first time, this takes a minute or two.")
    stamp.unlink(missing_ok=True)
    pip = (PYTHON, "-P", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--constraint", CONSTRAINTS)
    # The build tools go in first, because pip's isolated build would ignore their pinned versions.
    for wanted in (["hatchling", "editables"], ["--no-build-isolation", "--editable", f"{ROOT}{extras}"]):
        if not succeeds(*pip, "--only-binary", ":all:", *wanted):
            sys.exit("The installation failed, for the reason that pip gives above.")
    stamp.write_text(fingerprint + extras, encoding="ascii")


def hand_over(command: "list[str]") -> int:
    """Replace this process with the command. On Windows, run the command and return its exit status."""
    if sys.platform != "win32":
        os.execv(command[0], command)
    # Windows has no true exec. Ctrl+C reaches both processes, and only the child should handle it.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

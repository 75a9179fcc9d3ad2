"""Check that every library has a pin and a wheel for each computer and Python version in `computers.toml`."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

HERE = Path(__file__).resolve().parent
CONSTRAINTS = HERE / "constraints.txt"


def main() -> int:
    listed = tomllib.loads((HERE / "computers.toml").read_text(encoding="utf-8"))
    status = 0
    for computer in listed["computers"]:
        for python in listed["pythons"]:
            problem = _problem(computer["target"], computer["oldest"], python)
            print(f"{computer['target']}, Python {python}: {problem or 'ok'}", flush=True)
            status |= bool(problem)
    return status


def _problem(target: str, oldest: list[int], python: str) -> str:
    """Return why the libraries cannot be installed from pinned wheels on that computer, or ""."""
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--system-certs", "--only-binary", ":all:"]
    command += ["--python-platform", target, "--python-version", python]
    command += [str(HERE.parent / "pyproject.toml"), "--extra", "dev", "--constraints", str(CONSTRAINTS)]
    macos = {"MACOSX_DEPLOYMENT_TARGET": f"{oldest[0]}.0"} if target.endswith("darwin") else {}
    resolved = subprocess.run(command, capture_output=True, encoding="utf-8", env=os.environ | macos)
    if resolved.returncode:
        return " ".join(resolved.stderr.split())
    # pip comes with the environment.
    unpinned = _names(resolved.stdout) - _names(CONSTRAINTS.read_text(encoding="utf-8")) - {"pip"}
    return f"no pin for {', '.join(sorted(unpinned))}" if unpinned else ""


def _names(requirements: str) -> set[str]:
    return {re.sub(r"[-_.]+", "-", name).lower() for name in re.findall(r"(?m)^([\w.-]+)==", requirements)}


if __name__ == "__main__":
    sys.exit(main())

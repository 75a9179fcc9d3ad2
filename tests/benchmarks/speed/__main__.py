"""Casework's speed beside its peers, in one run: `python -m tests.benchmarks.speed [PART ...]`.

The first run installs the peers under `.venv/`. The part `packaged` builds the app, and needs Linux and Xvfb.
"""

import compileall
import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from tests.support.case_driver import PROJECT

PARTS = ("steps", "bulk", "window", "packaged")


def main(parts):
    if unknown := set(parts) - set(PARTS):
        sys.exit(f"There is no part {min(unknown)}, only {', '.join(PARTS)}.")
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    # As installing does, for the peers too.
    compileall.compile_dir(PROJECT / "desktop", quiet=1)
    print("| Work | Casework | Beside | Ratio | Aim |\n|---|---|---|---|---|")
    for part in parts:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["CASEWORK_HOME"] = str(Path(scratch, "home"))
            for row in import_module(f"tests.benchmarks.speed.{part}").measure(Path(scratch)):
                print(row, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or PARTS)

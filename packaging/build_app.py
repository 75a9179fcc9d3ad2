"""Build the app's folder, and from it the packages for the system that this runs on."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import icons
import licences
import linux
import macos
import windows
from contents import HERE, ROOT
from job import Job

_SYSTEMS = {"linux": linux, "win32": windows, "darwin": macos}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bootstrap.py build", description=__doc__)
    parser.add_argument("--output", type=Path, default=ROOT / "dist", metavar="FOLDER", help="default: dist")
    parser.add_argument("--work", type=Path, default=ROOT / "build", metavar="FOLDER", help="default: build")
    parser.add_argument("--quick", action="store_true", help="compress less, for tests")
    parser.add_argument("--folder-only", action="store_true", help="make only the app's folder, and no package")
    options = parser.parse_args()
    if not (system := _SYSTEMS.get(sys.platform)):
        sys.exit(f"There is no recipe for {sys.platform}.")
    missing = [program for program in system.PROGRAMS if not shutil.which(program)]
    if missing and not options.folder_only:
        sys.exit(f"The build needs {', '.join(missing)} on the PATH. {system.ADVICE}")
    job = Job(options.work.resolve(), options.output.resolve(), options.quick)
    try:
        _freeze(job)
        for product in [] if options.folder_only else system.package(job):
            print(f"{product} ({product.stat().st_size / 10**6:.0f} MB)")
    except (subprocess.CalledProcessError, LookupError, OSError) as error:
        sys.exit(f"The build failed: {error}")


def _freeze(job: Job) -> None:
    icons.draw(job.work / "casework.ico", 256)
    icons.draw(job.work / "casework.icns", 1024)
    places = ["--distpath", str(job.output), "--workpath", str(job.work)]
    command = [sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level", "WARN", *places]
    subprocess.run([*command, str(HERE / "casework.spec")], check=True, stdout=sys.stderr)
    shutil.copy(job.work / licences.FILE_NAME, job.folder)


if __name__ == "__main__":
    main()

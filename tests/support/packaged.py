"""Where the parts of the packaged app are on this system."""

import subprocess
import sys

_MACOS = sys.platform == "darwin"
DATA = "Contents/Resources" if _MACOS else "_internal"
LIBRARIES = "Contents/Frameworks" if _MACOS else "_internal"


def program_in(app, name="casework"):
    return app / ("Contents/MacOS" if _MACOS else "") / (f"{name}.exe" if sys.platform == "win32" else name)


def output(*command, **options):
    return subprocess.check_output(command, encoding="utf-8", **options)

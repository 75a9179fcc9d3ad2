"""Ask dpkg about the libraries of the computer that runs the build."""

import shutil
import subprocess
from pathlib import Path


def owner_of(library: Path) -> str:
    """Return the name of the Debian package that holds a library. Raises `LookupError` if it cannot be found."""
    if not shutil.which("dpkg-query"):
        raise LookupError("a Linux build needs Debian or Ubuntu, to learn where its libraries come from")
    # dpkg knows a file by the path in its package, which may or may not begin with /usr.
    real = str(library.resolve()).removeprefix("/usr")
    found = subprocess.run(["dpkg-query", "--search", real, f"/usr{real}"], capture_output=True, text=True).stdout
    if not found:
        raise LookupError(f"{library} is in no Debian package")
    return found.partition(":")[0]


def copyright_of(library: Path) -> str:
    """Return the copyright notice of a library's package. Raises `LookupError` if it cannot be found."""
    package = owner_of(library)
    path = Path("/usr/share/doc", package, "copyright")
    if not path.is_file():
        raise LookupError(f"{path} is missing")
    return f"From the package {package}, whose notice covers all of its source:\n\n{path.read_text(encoding='utf-8')}"

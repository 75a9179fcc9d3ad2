"""Find the file of a program by its name."""

import os
import shutil
import sys
from pathlib import Path


def find_program(name: str, search_path: str | None = None) -> str | None:
    """Return the program's file, or None. A name without a folder is looked for only on the PATH, or on `search_path`.

    On Windows, `shutil.which` and the system itself look in the working folder first, where a file under investigation
    could take the program's place.
    """
    if sys.platform != "win32":
        return shutil.which(name, path=search_path)
    extensions = os.environ.get("PATHEXT", ".COM;.EXE;.BAT;.CMD").lower().split(os.pathsep)
    names = [name] if Path(name).suffix.lower() in filter(None, extensions) else [name + each for each in extensions]
    listed = (os.environ.get("PATH", "") if search_path is None else search_path).split(os.pathsep)
    folders = [folder.strip('"') for folder in listed if folder] if Path(name).name == name else [Path.cwd()]
    paths = (str(Path(folder, each)) for folder in folders for each in names)
    return next(filter(os.path.isfile, paths), None)

"""One folder with two programs: `casework-window` for people, and `casework` for terminals and child processes.

Build it with `python3 packaging/bootstrap.py build`.
"""

import sys
import tomllib
from pathlib import Path

from babel.core import get_global
from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

sys.path.append(SPECPATH)  # noqa: F821 (PyInstaller defines it)
import licences
import macos
from casework.__main__ import QT_HOOK
from casework.logs.index.columns import NUMBER_LOCALES
from casework.logs.index.store import LIBRARIES
from contents import ROOT, chosen

WORK = Path(CONF["workpath"]).parent

analysis = Analysis(
    [str(ROOT / "desktop" / "casework" / "__main__.py")],
    pathex=[str(ROOT / "desktop")],
    # Commands and children are imported by name, and a worker's job arrives as a pickle.
    # `zoneinfo` imports tzdata by name too, on a computer that has no time zones of its own.
    hiddenimports=[*collect_submodules("casework"), *collect_submodules("tzdata")],
    datas=[
        (str(ROOT / "resources"), "casework/resources"),
        *collect_data_files("tldextract"),
        *collect_data_files("tzdata"),
        # The key of a log's index holds the versions of these libraries.
        *(entry for name in LIBRARIES for entry in copy_metadata(name)),
    ],
    excludes=[
        # Optional imports of our libraries would otherwise bring the development tools along.
        *("_pytest", "hypothesis", "mypy", "pygments", "pytest", "pytz", "rich", "setuptools", "simplejson", "tkinter"),
        # Each links to a library under the GPL or the like.
        *("readline", "_dbm", "_gdbm"),
        # Large, and no report holds such an image.
        *("PIL.AvifImagePlugin", "PIL._avif"),
        # Only pySigma's pipelines and downloads use these, and Casework uses its parser alone.
        *("diskcache", "jq"),
        # python-docx needs only lxml's core, and this part holds files that have no licence.
        "lxml.isoschematron",
    ],
    # These are under the LGPL, so they are shipped as source files, which a user can replace.
    # A compiled module, such as pyscca, is always a file of its own.
    module_collection_mode={
        **dict.fromkeys(("bidi", "sigma", "py7zr", "multivolumefile", "pyppmd", "bcj", "inflate64"), "py"),
        # It opens `parts/../templates`, which works only if the folder `parts` exists.
        "docx.parts": "py",
    },
)
# Babel has 30 MB of locales, of which the readers of times and numbers use a few.
languages = tomllib.loads((ROOT / "resources/logs/times.toml").read_text("utf-8"))["words"]["languages"].split()
locales = {"root", *languages, *NUMBER_LOCALES}
# A locale inherits from its language, or from the one that CLDR names, as nb does from no.
locales |= {get_global("parent_exceptions").get(name) or name.partition("_")[0] for name in locales}
datas = [each for each in analysis.datas if Path(each[0]).parent.name != "locale-data" or Path(each[0]).stem in locales]
files = chosen([*analysis.binaries, *datas])
try:
    notices = licences.notices([*files, *analysis.pure, *analysis.scripts])
except licences.UnfitError as error:
    sys.exit(str(error))
(WORK / licences.FILE_NAME).write_text(notices, encoding="utf-8")

# PyInstaller runs its hooks in every process. Qt's loads Qt, so it becomes a module that only the window imports, and
# nothing here starts a process with `multiprocessing`.
scripts = {entry[0]: entry for entry in analysis.scripts}
scripts.pop("pyi_rth_multiprocessing", None)
modules = PYZ([*analysis.pure, (QT_HOOK, scripts.pop(QT_HOOK)[1], "PYMODULE")])
icon = str(WORK / "casework.ico") if sys.platform == "win32" else None
programs = [
    EXE(modules, list(scripts.values()), exclude_binaries=True, name=name, console=console, icon=icon, upx=False)
    for name, console in (("casework", True), ("casework-window", False))
]
folder = COLLECT(*programs, files, name="casework", upx=False)
if sys.platform == "darwin":
    from PyInstaller.building.osx import BUNDLE

    BUNDLE(folder, name=macos.APP, icon=str(WORK / "casework.icns"), info_plist=macos.properties())

"""Define the macOS app's properties, and build its disk image."""

import platform
import shutil
from pathlib import Path

import licences
from casework import __version__
from job import BUNDLE_TYPE, Job, run

PROGRAMS = ("codesign", "ditto", "hdiutil")
ADVICE = "Install Apple's command line tools with: xcode-select --install"
APP = "Casework.app"
_IDENTIFIER = "invalid.casework.app"
_BUNDLE_IDENTIFIER = "invalid.casework.bundle"


def properties() -> dict[str, object]:
    return {
        "CFBundleIdentifier": _IDENTIFIER,
        "CFBundleShortVersionString": __version__,
        "CFBundleVersion": __version__,
        # PyInstaller would take the first program, which is the command line, and hide the app from the Dock.
        "CFBundleExecutable": "casework-window",
        "LSBackgroundOnly": False,
        # pip chose the wheels for the system that builds.
        "LSMinimumSystemVersion": platform.mac_ver()[0].partition(".")[0] + ".0",
        "NSHighResolutionCapable": True,
        "CFBundleDocumentTypes": [
            {
                "CFBundleTypeName": "Casework bundle",
                "CFBundleTypeRole": "Viewer",
                "LSHandlerRank": "Owner",
                "LSItemContentTypes": [_BUNDLE_IDENTIFIER],
            }
        ],
        "UTExportedTypeDeclarations": [
            {
                "UTTypeIdentifier": _BUNDLE_IDENTIFIER,
                "UTTypeDescription": "Casework bundle",
                "UTTypeConformsTo": ["public.data", "public.archive"],
                "UTTypeTagSpecification": {"public.filename-extension": ["casework"], "public.mime-type": BUNDLE_TYPE},
            }
        ],
    }


def package(job: Job) -> list[Path]:
    app, disk, target = job.output / APP, job.work / "disk", job.product("macos", ".dmg")
    # A signature allows only code and links beside the programs.
    shutil.copy(job.folder / licences.FILE_NAME, app / "Contents/Resources")
    (app / "Contents/MacOS" / licences.FILE_NAME).symlink_to(f"../Resources/{licences.FILE_NAME}")
    # The added file broke PyInstaller's signature. Apple silicon needs at least an ad hoc one to run the app.
    run("codesign", "--force", "--deep", "--sign", "-", app)
    run("codesign", "--verify", "--deep", "--strict", app)
    shutil.rmtree(disk, ignore_errors=True)
    run("ditto", app, disk / APP)
    (disk / "Applications").symlink_to("/Applications")
    packing = ("-format", "UDZO", "-imagekey", f"zlib-level={1 if job.quick else 9}")
    run("hdiutil", "create", "-ov", "-volname", "Casework", "-fs", "HFS+", *packing, "-srcfolder", disk, target)
    return [target]

"""Build the .deb package and the portable archive for Linux."""

import re
import shutil
from pathlib import Path

import debian_packages
import icons
import licences
from casework import __version__
from contents import RULES
from job import BUNDLE_TYPE, Job, filled, run

PROGRAMS = ("dpkg-deb", "objdump", "strip", "tar")
ADVICE = "Build on Debian or Ubuntu, after: sudo apt-get install binutils"
_ICON_SIZES = (16, 32, 48, 64, 128, 256)
# These files' debugging data would be a quarter of the app.
# Other files are not stripped, because that would break libraries that wheels have patched.
_UNSTRIPPED = ("libpython3*", "xllamacpp/*.so", "python3*/lib-dynload/*.so")


def package(job: Job) -> list[Path]:
    run("strip", "--strip-unneeded", *(path for each in _UNSTRIPPED for path in job.folder.glob(f"_internal/{each}")))
    _open_to_all(job.folder)
    # Linux has no windowed kind of program, so the two are the same 19 MB.
    (window := job.folder / "casework-window").unlink()
    window.symlink_to("casework")
    return [_deb(job), _archive(job)]


def depends(folder: Path) -> list[str]:
    """Return the Debian packages of the libraries that the app links to but does not include.

    Raises `LookupError` if this computer lacks one of those libraries.
    """
    files = [path for path in folder.rglob("*") if path.is_file()]
    headers = run("objdump", "--private-headers", *filter(_is_program, files))
    outside = set(re.findall(r"NEEDED\s+(\S+)", headers)) - {path.name for path in files}
    listed = re.findall(r"(\S+) \(.*\) => (\S+)", run("/sbin/ldconfig", "--print-cache"))
    known = dict(reversed(listed))
    if lost := outside - known.keys() - RULES["debian"].keys():
        raise LookupError(f"the app needs {', '.join(sorted(lost))}, which neither it nor this computer has")
    packages = {RULES["debian"].get(name) or debian_packages.owner_of(Path(known[name])) for name in outside}
    glibc = max(int(minor) for minor in re.findall(r"\bGLIBC_2\.(\d+)", headers))
    return [f"libc6 (>= 2.{glibc})", "ca-certificates", *sorted(packages - {"libc6"})]


def _is_program(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(4) == b"\x7fELF"


def _deb(job: Job) -> Path:
    """Build the .deb and return its path.

    It needs no scripts, because the desktop's own triggers refresh its caches on installation and on removal.
    """
    root = job.work / "deb"
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(job.folder, root / "usr/lib/casework", symlinks=True)
    for program in ("casework", "casework-window"):
        _placed(root / "usr/bin" / program).symlink_to(f"../lib/casework/{program}")
    _describe_to_desktop(root / "usr/share")
    architecture = run("dpkg", "--print-architecture").strip()
    size = run("du", "--summarize", "--apparent-size", "-k", root).split()[0]
    control = filled("control", architecture=architecture, size=size, depends=", ".join(depends(job.folder)))
    _placed(root / "DEBIAN/control").write_text(control, encoding="utf-8")
    _open_to_all(root)
    target = job.output / f"casework_{__version__}_{architecture}.deb"
    run("dpkg-deb", "--root-owner-group", *(("-Zgzip", "-z1") if job.quick else ("-Zxz",)), "--build", root, target)
    return target


def _describe_to_desktop(share: Path) -> None:
    for template, place in (
        ("casework.desktop", "applications"),
        ("casework.xml", "mime/packages"),
        ("copyright", "doc/casework"),
    ):
        _placed(share / place / template).write_text(filled(template, notices=licences.FILE_NAME), encoding="utf-8")
    theme = share / "icons/hicolor"
    for place in ("apps/casework", f"mimetypes/{BUNDLE_TYPE.replace('/', '-')}"):
        shutil.copyfile(icons.SOURCE, _placed(theme / f"scalable/{place}.svg"))
        for size in _ICON_SIZES:
            icons.draw(theme / f"{size}x{size}/{place}.png", size)


def _archive(job: Job) -> Path:
    target = job.product("linux", ".tar.gz")
    packing = ("--owner=0", "--group=0", "--numeric-owner", f"--use-compress-program=gzip -{1 if job.quick else 6}")
    run("tar", "--create", *packing, "--file", target, "--directory", job.output, job.folder.name)
    return target


def _open_to_all(folder: Path) -> None:
    """Let every user run the app and only its owner change it, whatever the builder's umask is."""
    run("chmod", "-R", "u+w,go-w,a+rX", folder)


def _placed(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path

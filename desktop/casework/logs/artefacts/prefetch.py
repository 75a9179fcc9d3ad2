"""Read the prefetch files of Windows XP to 11, as one record for each time that the program ran."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from io import BytesIO

from casework.logs.artefacts.entries import LARGEST, result_of, whole_file
from casework.logs.artefacts.windows_values import filetime
from casework.logs.fields import Fields
from casework.logs.parser import LogFile, ParseResult
from casework.records.errors import FileError

_SIGNATURE = b"SCCA"
_COMPRESSED, _WITH_CHECKSUM = b"MAM\x04", b"MAM\x84"
# Versions of the format.
_WINDOWS_XP, _WINDOWS_8 = 17, 26
_LONGEST_NAME = 29
_VOLUME = re.compile(r"\\VOLUME\{[^\\]*\}|\\DEVICE\\HARDDISKVOLUME\d+(?=\\)", re.IGNORECASE)
_MOST_CANDIDATES = 16
# A running program may ask for a file of its own for one operation.
_OPERATION = re.compile(r"Op-(.+)-[\dA-F]{8}")

_DAMAGED = "a prefetch file that is cut short, damaged or of an unknown version"
_OR_OTHER = ", or another file that is compressed alike, such as one of SuperFetch"


def recognise(log_file: LogFile) -> ParseResult | None:
    """Return the runs of a prefetch file, or None. Raises `FileError` if it is damaged or too large."""
    head = log_file.head
    if is_compressed := head.startswith((_COMPRESSED, _WITH_CHECKSUM)):
        if int.from_bytes(head[4:8], "little") > LARGEST:
            raise FileError(_DAMAGED + _OR_OTHER)
    elif head[1:8] != bytes(3) + _SIGNATURE:
        return None
    data = whole_file(log_file)
    # The library does not know the header that has a checksum.
    if data.startswith(_WITH_CHECKSUM):
        data = _COMPRESSED + data[4:8] + data[12:]
    try:
        return result_of(log_file, "prefetch", list(_runs(data)))
    except (OSError, UnicodeError) as error:
        raise FileError(_DAMAGED + (_OR_OTHER if is_compressed else "")) from error


def _runs(data: bytes) -> Iterator[Fields]:
    import pyscca

    file = pyscca.file()
    file.open_file_object(BytesIO(data))
    name, version = file.executable_filename or "", file.format_version
    name = operation[1] if (operation := _OPERATION.fullmatch(name)) else name
    loaded = [each for each in file.filenames if each]
    path, system = _own_path(name, file.prefetch_hash, loaded), _system_volume(loaded)
    shared = {
        "executable": name,
        "path": path and _with_drive(path, system),
        "run_count": file.run_count,
        "prefetch_hash": f"{file.prefetch_hash:08X}",
        "version": version,
        "system_volume": system,
        "loaded_files": [_with_drive(each, system) for each in loaded],
    }
    for slot in range(8 if version >= _WINDOWS_8 else 1):
        if (time := filetime(file.get_last_run_time_as_integer(slot) or 0)) or not slot:
            offset = (120 if version == _WINDOWS_XP else 128) + 8 * slot
            yield {"run": "earlier_run" if slot else "last_run", "time": time, "offset": offset} | shared


def _own_path(name: str, path_hash: int, loaded: Sequence[str]) -> str | None:
    """Return the program's own path among the files that it loaded. Of several with its name, the hash tells which."""
    is_cut, name = len(name) >= _LONGEST_NAME, name.upper()
    names = ((path, path.upper().rpartition("\\")[2]) for path in loaded)
    found = [path for path, own in names if own == name or (is_cut and own.startswith(name))][:_MOST_CANDIDATES]
    # A name that is cut also fits files such as the program's .config.
    found.sort(key=lambda path: not path.upper().endswith(".EXE"))
    hashed = (path for path in found if len(found) > 1 and path_hash in _hashes(path))
    return next(hashed, found[0] if found else None)


def _hashes(path: str) -> Iterator[int]:
    """Yield the hash of a path on each likely volume, since newer files do not give the volume's number."""
    for volume in range(1, 17):
        text = f"\\DEVICE\\HARDDISKVOLUME{volume}{_VOLUME.sub('', path[:1000], 1)}".encode("utf-16-le")
        yield reduce(lambda value, byte: (value * 37 + byte) & 0xFFFFFFFF, text, 314159)


def _system_volume(loaded: Sequence[str]) -> str | None:
    """Return the volume that Windows is on. Every program loads NTDLL.DLL from there."""
    found = (_VOLUME.match(path) for path in loaded if path.upper().endswith("\\SYSTEM32\\NTDLL.DLL"))
    return next((volume[0] for volume in found if volume), None)


def _with_drive(path: str, system: str | None) -> str:
    return "C:" + path.removeprefix(system) if system and path.startswith(system + "\\") else path

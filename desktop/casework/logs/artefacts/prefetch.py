"""Read the prefetch files of Windows XP to 11, as one record for each time that the program ran."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce

from casework.logs.artefacts.entries import LARGEST, result_of, whole_file
from casework.logs.artefacts.windows_values import filetime_at, number_at, wide_text
from casework.logs.artefacts.xpress import decompressed
from casework.logs.fields import Fields
from casework.logs.parser import LogFile, ParseResult
from casework.records.errors import FileError

_SIGNATURE = b"SCCA"
_COMPRESSED = {b"MAM\x04": 8, b"MAM\x84": 12}
# By the format's version: the offset of the run times, their number, and the offset of the count of runs.
_LAYOUTS = {17: (120, 1, 144), 23: (128, 1, 152), 26: (128, 8, 208), 30: (128, 8, 208), 31: (128, 8, 208)}
# Later builds of Windows 10 have a header of this size, in which the count of runs comes 8 bytes earlier.
_SHORT_HEADER = 296
_LONGEST_NAME = 29
_VOLUME = re.compile(r"\\VOLUME\{[^\\]*\}|\\DEVICE\\HARDDISKVOLUME\d+(?=\\)", re.IGNORECASE)
_MOST_CANDIDATES = 16
# A running program may ask for a file of its own for one operation.
_OPERATION = re.compile(r"Op-(.+)-[\dA-F]{8}")


def recognise(log_file: LogFile) -> ParseResult | None:
    """Return the runs of a prefetch file, or None. Raises `FileError` if its header cannot be read."""
    head = log_file.head
    if start := _COMPRESSED.get(head[:4]):
        size = min(int.from_bytes(head[4:8], "little"), LARGEST)
        data = decompressed(whole_file(log_file)[start:], size)
        if data[4:8] != _SIGNATURE:
            raise FileError("compressed as a prefetch file is, but damaged or of another kind, such as SuperFetch")
    elif head[1:8] == bytes(3) + _SIGNATURE:
        data = whole_file(log_file)
    else:
        return None
    if data[0] not in _LAYOUTS:
        raise FileError(f"a prefetch file of the unknown format {data[0]}")
    return result_of(log_file, "prefetch", _runs(log_file, data))


def _runs(log_file: LogFile, data: bytes) -> Iterator[Fields]:
    first, slots, count_at = _LAYOUTS[data[0]]
    name, path_hash = wide_text(data[16:76]), number_at(data, 76)
    name = operation[1] if (operation := _OPERATION.fullmatch(name)) else name
    start, size = number_at(data, 100), number_at(data, 104)
    if len(data) < max(number_at(data, 12), start + size):
        log_file.context.damaged += 1
    # What follows the last zero is empty, or a name that is cut short.
    loaded = data[start : start + size].decode("utf-16-le", "replace").split("\0")[:-1]
    path, system = _own_path(name, path_hash, loaded), _system_volume(loaded)
    shared = {
        "executable": name,
        "path": path and _with_drive(path, system),
        "run_count": number_at(data, count_at - 8 if number_at(data, 84) == _SHORT_HEADER else count_at),
        "prefetch_hash": f"{path_hash:08X}",
        "version": data[0],
        "system_volume": system,
        "loaded_files": [_with_drive(each, system) for each in loaded if each],
    }
    for offset in range(first, first + 8 * slots, 8):
        if (time := filetime_at(data, offset)) or offset == first:
            yield {"run": "last_run" if offset == first else "earlier_run", "time": time, "offset": offset} | shared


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

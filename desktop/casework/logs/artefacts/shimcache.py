"""Read the application compatibility cache, or Shimcache, of Windows XP to 11 from a SYSTEM hive."""

from collections.abc import Iterator
from struct import unpack_from

from casework.logs.artefacts.hive import RegistryKey, current_control_set
from casework.logs.artefacts.windows_values import filetime_at, full_path, number_at, wide_text
from casework.logs.fields import Fields

_KEYS = ("Control\\Session Manager\\AppCompatCache", "Control\\Session Manager\\AppCompatibility")
_XP = 0xDEADBEEF
# By signature, for Windows 2003 and Vista and then for 7: the sizes of the header, and of a 32-bit and a 64-bit entry.
_TABLES = {0xBADC0FFE: (8, 24, 32), 0xBADC0FEE: (128, 32, 48)}
_MARKS = (b"00ts", b"10ts")
_WINDOWS_8_HEADER = 128
_WINDOWS_10_HEADERS = (48, 52)

# An entry's offset, its path, and when its file was last modified.
_Entry = tuple[int, str, str | None]


def entries(root: RegistryKey) -> Iterator[Fields]:
    """Yield each file in the cache, the latest first except on XP. Raises `ValueError` where the cache is damaged."""
    control = current_control_set(root)
    for key in (key for pattern in _KEYS for key in control.find(pattern)) if control else ():
        if data := key.data("AppCompatCache"):
            signature = number_at(data, 0)
            read = _xp_entries if signature == _XP else _table_entries if signature in _TABLES else _marked_entries
            for number, (offset, path, modified) in enumerate(read(data), 1):
                when = {"artefact": "shimcache_app" if "\t" in path else "shimcache", "time": modified}
                own = {"value": "AppCompatCache", "cache_position": number, "offset": offset, "path": _shown(path)}
                yield when | key.position("HKLM\\SYSTEM") | own


def _shown(path: str) -> str:
    """Return a file's path, or the name of a packaged app, whose entry is a row of values between tabs."""
    parts = path.split("\t")
    return parts[4] if len(parts) > 5 else full_path(path)


def _xp_entries(data: bytes) -> Iterator[_Entry]:
    for at in range(400, 400 + 552 * number_at(data, 4), 552):
        modified = filetime_at(data, at + 528)
        if path := wide_text(data[at : at + 528]):
            yield at, path, modified


def _table_entries(data: bytes) -> Iterator[_Entry]:
    first, narrow, wide = _TABLES[number_at(data, 0)]
    if not (count := number_at(data, 4)):
        return
    # A 64-bit entry has padding where a 32-bit one has the offset of its path.
    size, layout, time_at = (narrow, "<H2xI", 8) if number_at(data, first + 4) else (wide, "<H6xQ", 16)
    left = len(data)
    for at in range(first, first + count * size, size):
        length, start = unpack_from(layout, data, at)
        if start + length > len(data) or (left := left - length) < 0:
            raise ValueError("a path lies outside the cache")
        yield at, wide_text(data[start : start + length]), filetime_at(data, at + time_at)


def _marked_entries(data: bytes) -> Iterator[_Entry]:
    is_windows_8 = number_at(data, 0) not in _WINDOWS_10_HEADERS
    at = _WINDOWS_8_HEADER if is_windows_8 else number_at(data, 0)
    while data[at : at + 4] in _MARKS:
        entry = data[at + 12 : at + 12 + number_at(data, at + 8)]
        end = 2 + number_at(entry, 0, 2)
        path = wide_text(entry[2:end])
        if is_windows_8:
            # The name of a package follows, and then two sets of flags. The first builds lack the package.
            has_package = data[at : at + 4] == b"10ts" or not _ends_with_data(entry, end + 16)
            package = entry[end + 2 : end + 2 + number_at(entry, end, 2)] if has_package else b""
            path, end = path or wide_text(package), end + 2 * has_package + len(package) + 8
        yield at, path, filetime_at(entry, end)
        at += 12 + len(entry)
    if data[at:].strip(b"\0"):
        raise ValueError("an entry of an unknown form")


def _ends_with_data(entry: bytes, at: int) -> bool:
    return at + 4 + number_at(entry, at) == len(entry)

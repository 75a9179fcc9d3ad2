"""Turn a list of shell items, as shortcuts and Explorer's recent lists hold it, into a path."""

import re
from uuid import UUID

from casework.logs.artefacts.windows_values import full_path, narrow_text, number_at, wide_text

_LONG_NAME_BLOCK = b"\x04\x00\xef\xbe"
# The offset of the long name in its block, by the block's version.
_NAME_OFFSETS = {3: 20, 7: 38, 8: 42, 9: 46}
_DRIVE = re.compile(rb"[A-Za-z]:")
_URI = re.compile(rb"[A-Za-z]\0(?:[\w+.-]\0){1,30}:\0")
# Stands for an item of another kind, such as a search, so that the path does not look whole.
_UNKNOWN = "…"


def path_of_items(data: bytes) -> str:
    """Return the path that the items name. Raises `ValueError` if one is cut short."""
    names, at = list[str](), 0
    while at + 2 < len(data) and (size := number_at(data, at, 2)):
        if size < 3 or at + size > len(data):
            raise ValueError("a damaged shell item")
        name, is_file, at = _name(data[at : at + size]), data[at + 2] & 0x30 == 0x30, at + size
        # A drive, a share or an address does not depend on what came before it.
        is_whole = not is_file and (name.startswith(("\\\\", "%")) or ":" in name)
        names = [name] if is_whole else [*names, name]
    return "\\".join(names)


def _name(item: bytes) -> str:
    kind = item[2] & 0x70
    if kind == 0x20 and _DRIVE.match(item, 3):
        return item[3:5].decode()
    if item[2] == 0x1F and item[15:16] == b"\\" and _DRIVE.match(item, 13):
        return item[13:15].decode()
    if item[2] in (0x1F, 0x2E) and (len(item) == 20 or item[24:28].endswith(b"\xef\xbe")):
        return full_path(f"{{{UUID(bytes_le=item[4:20])}}}")
    if (block := item.find(_LONG_NAME_BLOCK) - 4) > 0 and (at := _NAME_OFFSETS.get(number_at(item, block + 2, 2))):
        return wide_text(item[block + at :])
    if kind == 0x30:
        return wide_text(item[14:]) if item[2] & 4 else narrow_text(item[14:])
    if kind == 0x40:
        return narrow_text(item[5:])
    if item[2] == 0x61 and (uri := _URI.search(item, 6)):
        return wide_text(item[uri.start() :])
    return _UNKNOWN

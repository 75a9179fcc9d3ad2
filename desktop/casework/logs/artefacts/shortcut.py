"""Read Windows shortcuts (.lnk), as MS-SHLLINK describes them. Jump lists hold them too.

Neither library is used. LnkParse3 (1.6) gives only the short names of shell items, such as DOWNLO~1, and drops the
first two characters of a Unicode path on a share. liblnk (20260525) loses the arguments after a description that
claims too great a length, and refuses cut shortcuts whose target can still be read.
"""

import re
from uuid import UUID

from casework.logs.artefacts.entries import counting_damage, result_of, whole_file
from casework.logs.artefacts.shell_items import path_of_items
from casework.logs.artefacts.windows_values import (
    command_line,
    filetime_at,
    full_path,
    narrow_text,
    number_at,
    wide_text,
)
from casework.logs.fields import Fields
from casework.logs.parser import LoadContext, LogFile, ParseResult

SIGNATURE = b"L\0\0\0" + UUID("00021401-0000-0000-c000-000000000046").bytes_le
_HEADER = 76
_HAS_ITEMS, _HAS_LOCATION, _IS_UNICODE = 0x1, 0x2, 0x80
# The texts in their order, by the flag that says that each is there.
_TEXTS = {0x4: "description", 0x8: "relative_path", 0x10: "working_directory", 0x20: "arguments", 0x40: "icon"}
# Windows reads no more of the first three texts, whatever length they claim. Malware uses that to hide its arguments.
_LONGEST_PATH = 260
_VARIABLES_BLOCK, _TRACKER_BLOCK = 0xA0000001, 0xA0000003
_DRIVE_TYPES = {2: "removable", 3: "fixed", 4: "remote", 5: "optical", 6: "memory"}
_WINDOW_STATES = {3: "maximised", 7: "minimised"}
_IN_STARTUP = re.compile(r"(?i)(?:^|/)Startup/[^/]+$")
_PADDING = re.compile(r"\s{8,}")


def recognise(log_file: LogFile) -> ParseResult | None:
    if not log_file.head.startswith(SIGNATURE):
        return None
    link = link_fields(whole_file(log_file), log_file.context)
    place = {"shortcut": log_file.original_path or log_file.known_path.rpartition("/")[2], "user": log_file.owner}
    if _IN_STARTUP.search(log_file.known_path):
        command = link.get("command") or command_line(link["path"], None)
        return result_of(log_file, "lnk", [{"kind": "startup"} | place | link | {"command": command}])
    return result_of(log_file, "lnk", [{"kind": "target_modified", "time": link.get("target_modified")} | place | link])


def link_fields(data: bytes, context: LoadContext) -> Fields:
    """Return the fields of the shortcut at the start of the data, as far as it can be read. `path` is its target."""
    fields: Fields = {}
    with counting_damage(context):
        for name, at in (("target_created", 28), ("target_accessed", 36), ("target_modified", 44)):
            fields[name] = filetime_at(data, at)
        fields |= {"target_size": number_at(data, 52), "window": _WINDOW_STATES.get(number_at(data, 60))}
        flags, at = number_at(data, 20), _HEADER
        if flags & _HAS_ITEMS:
            at += 2 + number_at(data, at, 2)
            with counting_damage(context):
                fields["item_path"] = path_of_items(data[_HEADER + 2 : at])
        if flags & _HAS_LOCATION:
            start, at = at, at + number_at(data, at)
            with counting_damage(context):
                fields |= _location(data[start:at])
        _add_blocks(data, _add_texts(data, at, flags, fields), fields)
    fields["path"] = _target(fields)
    if arguments := fields.get("arguments"):
        # Padding pushes the arguments out of sight in Explorer, and would in a summary.
        fields["command"] = command_line(fields["path"], _PADDING.sub(" ", arguments).strip())
    return fields


def _target(fields: Fields) -> str:
    """Return the best of the paths. Windows follows the items, and only they are sure to be in Unicode."""
    items = fields.get("item_path", "")
    whole = items if items[1:2] == ":" and "…" not in items else ""
    others = (
        fields.get(name) for name in ("local_path", "network_path", "variable_path", "item_path", "relative_path")
    )
    return full_path(whole or next(filter(None, others), ""))


def _location(data: bytes) -> Fields:
    flags, volume, base, network, suffix = (number_at(data, at) for at in range(8, 28, 4))
    wide_base, wide_suffix = (number_at(data, 28), number_at(data, 32)) if number_at(data, 4) >= 36 else (0, 0)
    ending = wide_text(data[wide_suffix:]) if wide_suffix else narrow_text(data[suffix:]) if suffix else ""
    fields: Fields = {}
    if flags & 1:
        label = number_at(data, volume + 12)
        is_wide = label == 20
        label = volume + (number_at(data, volume + 16) if is_wide else label)
        fields = {
            "local_path": (wide_text(data[wide_base:]) if wide_base else narrow_text(data[base:])) + ending,
            "drive_type": _DRIVE_TYPES.get(number_at(data, volume + 4)),
            "volume_serial": f"{number_at(data, volume + 8):08X}",
            "volume_label": (wide_text if is_wide else narrow_text)(data[label:]),
        }
    if flags & 2:
        name = number_at(data, network + 8)
        share = (
            wide_text(data[network + number_at(data, network + 20) :])
            if name > 20
            else narrow_text(data[network + name :])
        )
        fields["network_path"] = f"{share}\\{ending}".removesuffix("\\")
    return fields


def _add_texts(data: bytes, at: int, flags: int, fields: Fields) -> int:
    """Add the texts, and return the offset after them."""
    width, decode = (2, wide_text) if flags & _IS_UNICODE else (1, narrow_text)
    for flag, name in _TEXTS.items():
        if flags & flag:
            length = number_at(data, at, 2)
            end = at + 2 + width * (length if name in ("arguments", "icon") else min(length, _LONGEST_PATH))
            fields[name], at = decode(data[at + 2 : end]), end
    return at


def _add_blocks(data: bytes, at: int, fields: Fields) -> None:
    while at != len(data) and (size := number_at(data, at)) >= 8:
        block, at = data[at : at + size], at + size
        if number_at(block, 4) == _VARIABLES_BLOCK:
            fields["variable_path"] = wide_text(block[268:]) or narrow_text(block[8:268])
        elif number_at(block, 4) == _TRACKER_BLOCK:
            fields["machine"] = narrow_text(block[16:32])
            if (identifier := UUID(bytes_le=block[48:64])).version == 1:
                fields["mac_address"] = identifier.bytes[10:].hex(":")

"""Read jump lists: the automatic ones that Windows keeps for each program, and the custom ones that programs write."""

import re
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from itertools import pairwise

from casework.documents.file_types import COMPOUND_FILE
from casework.logs.artefacts.entries import LARGEST, counting_damage, result_of, whole_file
from casework.logs.artefacts.shortcut import SIGNATURE, link_fields
from casework.logs.artefacts.windows_values import filetime_at, narrow_text, number_at, wide_text
from casework.logs.fields import Fields
from casework.logs.parser import LoadContext, LogFile, ParseResult

_LIST = "DestList"
_LIST_HEADER = 32
_NOT_PINNED = 0xFFFFFFFF
_NAME = re.compile(r"(?i)(?:^|/)([\da-f]{1,16})\.(automatic|custom)Destinations-ms(?:\.\w+)?$")
_STREAM = re.compile(r"[\da-f]{1,8}")
_CUSTOM_START = re.compile(rb"\x02\0\0\0.\0\0\0.{4}[\0-\x02]\0\0\0", re.DOTALL)
_CATEGORY_END = b"\xab\xfb\xbf\xba"
_TASKS = b"\x02\0\0\0"
# In a custom list, each shortcut follows its class id.
_LINK = re.compile(re.escape(SIGNATURE[4:]) + b"(?=" + re.escape(SIGNATURE) + b")")


def recognise(log_file: LogFile) -> ParseResult | None:
    """Return the entries of a jump list, or None. An empty or badly damaged one is known only by its name."""
    head, named = log_file.head, _NAME.search(log_file.known_path)
    if head.startswith(COMPOUND_FILE) and log_file.path.stat().st_size <= LARGEST:
        streams, is_whole = _streams(data := whole_file(log_file))
        if not (named or _LIST in streams):
            return None
        log_file.context.damaged += not is_whole
        readable = is_whole or any(streams.values())
        entries = _automatic(streams, log_file.context) if readable else _found_links(data, log_file.context)
    elif _CUSTOM_START.match(head) and (named or _CATEGORY_END in head or _LINK.search(head)):
        entries = _custom(whole_file(log_file), log_file.context)
    else:
        return None
    shared = {"app_id": named and named[1], "user": log_file.owner}
    return result_of(log_file, "jump_list", (entry | shared for entry in entries))


def _streams(data: bytes) -> tuple[dict[str, bytes], bool]:
    """Return the streams that a jump list would have, and whether the file is free of damage."""
    import olefile

    # On a damaged file the library raises errors of many types.
    with suppress(Exception), olefile.OleFileIO(BytesIO(data)) as file:
        names = [name for name, *inner in file.listdir() if not inner and (name == _LIST or _STREAM.fullmatch(name))]
        # Streams that share their sectors could make a small file fill the memory.
        if sum(map(file.get_size, names)) <= 2 * len(data):
            streams = {name: file.openstream(name).read() for name in names}
            return streams, not (file.parsing_issues or len(data) % file.sectorsize)
    return {}, False


def _found_links(data: bytes, context: LoadContext) -> Iterator[Fields]:
    starts = [found.start() for found in re.finditer(re.escape(SIGNATURE), data)]
    for start, end in pairwise([*starts, len(data)]):
        yield _unlisted(link_fields(data[start:end], context)) | {"offset": start}


def _unlisted(link: Fields) -> Fields:
    return {"kind": "target_modified", "time": link.get("target_modified")} | link


def _automatic(streams: dict[str, bytes], context: LoadContext) -> Iterator[Fields]:
    listed = streams.pop(_LIST, b"")
    context.damaged += bool(streams) and not listed
    with counting_damage(context):
        for entry in _listed(listed):
            link = link_fields(data, context) if (data := streams.pop(entry["stream"], None)) else {}
            # The list has the path in Unicode, but names a known folder by its id.
            is_plain = not entry["listed_path"].startswith(("knownfolder:", "::"))
            path = (is_plain and entry["listed_path"]) or link.get("path") or entry["listed_path"]
            yield entry | link | {"path": path}
    for name, data in streams.items():
        yield _unlisted(link_fields(data, context)) | {"stream": name}


def _listed(data: bytes) -> Iterator[Fields]:
    """Yield the entries of a DestList. Those of Windows 10 and later are longer, and end with a block of properties."""
    at = _LIST_HEADER
    for _ in range(number_at(data, 4) if data else 0):
        is_old = number_at(data, 0) == 1
        start = at + (114 if is_old else 130)
        end = start + 2 * number_at(data, start - 2, 2)
        yield {
            "kind": "last_opened",
            "time": filetime_at(data, at + 100),
            "stream": f"{number_at(data, at + 88):x}",
            "listed_path": wide_text(data[start:end]),
            "machine": narrow_text(data[at + 72 : at + 88]),
            "pinned": number_at(data, at + 108) != _NOT_PINNED,
            "open_count": None if is_old else number_at(data, at + 116),
        }
        at = end if is_old else end + 4 + number_at(data, end)


def _custom(data: bytes, context: LoadContext) -> Iterator[Fields]:
    context.damaged += data.count(_CATEGORY_END) < number_at(data, 4)
    at = 12
    for category in data[at:].split(_CATEGORY_END):
        starts = [found.end() for found in _LINK.finditer(category)]
        for start, end in pairwise([*starts, len(category)]):
            link = link_fields(category[start:end], context)
            # A task is a command that the program offers, which nobody need have used.
            entry = {"kind": "task"} | link if category.startswith(_TASKS) else _unlisted(link)
            yield entry | {"offset": at + start}
        at += len(category) + len(_CATEGORY_END)

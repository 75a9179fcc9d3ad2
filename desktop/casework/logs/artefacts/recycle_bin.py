"""Read the $I files of the recycle bin, each of which says where a deleted file was and when it was deleted."""

import re

from casework.logs.artefacts.entries import result_of
from casework.logs.artefacts.windows_values import filetime_at, number_at, wide_text
from casework.logs.parser import LogFile, ParseResult

# The version, the size, the time, since Windows 10 the length of the path, and the start of the path.
_START = re.compile(rb"(?:\x01\0{7}.{15}[\0-\x02]|\x02\0{7}.{15}[\0-\x02]..\0\0)(?=[A-Za-z]\0:\0|\\\0\\\0)", re.DOTALL)
# Windows Vista sometimes leaves out the last byte.
_OLD_SIZE = 543
_SID = re.compile(r"(?i)(?:^|/)(S-1-[\d-]+)/[^/]+$")


def recognise(log_file: LogFile) -> ParseResult | None:
    if not (start := _START.match(data := log_file.head)):
        return None
    log_file.context.damaged += len(data) < (_OLD_SIZE if data[0] == 1 else start.end() + 2 * number_at(data, 24))
    sid, name = _SID.search(log_file.known_path), log_file.known_path.rpartition("/")[2]
    entry = {
        "time": filetime_at(data, 16),
        "path": wide_text(data[start.end() :]),
        "size": number_at(data, 8, 8),
        "sid": sid and sid[1],
        "user": sid and (log_file.collection.account(sid[1]) or sid[1]),
        "content_file": "$R" + name[2:] if name.startswith("$I") else None,
    }
    return result_of(log_file, "recycle_bin", [entry])

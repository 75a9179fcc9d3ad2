"""A JSON reply laid out for reading and citing: a record on each line, and the verdict before the bulk.

Only spacing and the order of an object's members change. Every value stays, in the service's own spelling.
"""

from collections.abc import Sequence

import msgspec
from msgspec import Raw

_LINE = 600
# An item of a list is one record, so it is kept on one line for longer.
_ITEM = 3000
_DEEPEST = 6


def laid_out(body: bytes, leading: Sequence[str]) -> bytes:
    """Members named in `leading` come first, at any depth. What is not JSON is returned as it is."""
    try:
        return _block(msgspec.json.format(body, indent=0), leading, 0, _LINE) + b"\n"
    except (ValueError, RecursionError):
        return body


def _block(line: bytes, leading: Sequence[str], depth: int, width: int) -> bytes:
    if len(line) <= width or depth == _DEEPEST or line[:1] not in b"[{":
        return line
    if line.startswith(b"["):
        items = msgspec.json.decode(line, type=list[Raw])
        parts = [_block(bytes(item), leading, depth + 1, _ITEM) for item in items]
    else:
        members = msgspec.json.decode(line, type=dict[str, Raw])
        names = sorted(
            members,
            key=lambda name: (leading.index(name) if name in leading else len(leading), len(members[name]) > _LINE),
        )
        parts = [
            msgspec.json.encode(name) + b": " + _block(bytes(members[name]), leading, depth + 1, _LINE)
            for name in names
        ]
    indent = b"\n" + b" " * (depth + 1)
    return line[:1] + indent + (b"," + indent).join(parts) + line[-1:]

"""Tell binary data from text, for both indexing and searching.

The judgement is made for each line, since binary data may begin anywhere in a file and a log may go on after it.
"""

import re
from collections.abc import Iterable

from casework.system.text import whole_lines

# Without the controls of terminals, such as the bell, the backspace and the escape.
_CONTROLS = "\x01-\x06\x10-\x1a\x1c-\x1f"
_CONTROL = re.compile(f"[\0{_CONTROLS}]")
# A crash leaves one long run of zeros in a log, so a run counts once.
_NOT_TEXT = re.compile(f"\0+|[{_CONTROLS}\ufffd]")
_ONLY_CONTROLS = re.compile(f"[\0{_CONTROLS}]+")
# How many binary formats begin. In a tiny file there is little else to go by.
_SIGNATURE = re.compile(r"[\w ]{2,15}\0[^\n,;]")
# Whoever connects chooses some of a record's text, but not its start. Controls further on must not hide the record.
_START = 24
_JUDGED = 2000
_SHORT_LINE = 8
_SHORT_FILE = 256


def has_binary(head: bytes, encoding: str) -> bool:
    """Return whether there is binary data in the start of a file."""
    return without_binary("".join(whole_lines([head], encoding)))[1] > 0


def without_binary(text: str) -> tuple[str, int]:
    """Return whole lines with those of binary data made empty, and the number of those.

    The zeros at the start of a line are removed too.
    """
    is_tiny = len(text) < _SHORT_FILE and text.count("\n") < 3
    if is_tiny and (_is_mostly_undecoded(text) or _SIGNATURE.match(text)):
        return "\n" * text.count("\n"), text.count("\n")
    # The first two tests are much faster than the third, and no long stretch of binary data passes them.
    if not (("\0" in text or "\ufffd" in text or len(text) < _JUDGED) and _CONTROL.search(text)):
        return text, 0
    lines = [line.lstrip("\0") for line in text.split("\n")]
    binary = [bool(_NOT_TEXT.search(line, 0, _START)) and _is_binary(line) for line in lines]
    _extend(binary, lines, range(len(lines)), _SHORT_LINE)
    _extend(binary, lines, reversed(range(len(lines))), 1)
    kept = ("" if flag or _ONLY_CONTROLS.fullmatch(line) else line for line, flag in zip(lines, binary, strict=True))
    return "\n".join(kept), sum(flag and bool(line) for line, flag in zip(lines, binary, strict=True))


def _is_binary(line: str) -> bool:
    """Return whether a line is dense with controls and undecoded bytes.

    One kind alone is not enough, unless it is zeros: it is a separator, or text in another encoding.
    """
    found = [each[0] for each in _NOT_TEXT.findall(line, 0, _JUDGED)]
    varied = len(set(found)) > 1 or found.count("\0") > 1
    return varied and 25 * len(found) > len(line[:_JUDGED].replace("\0", ""))


def _is_mostly_undecoded(text: str) -> bool:
    return 4 * text.count("\ufffd") > len(text)


def _extend(binary: list[bool], lines: list[str], order: Iterable[int], shortest: int) -> None:
    """Mark the doubtful lines next to binary ones. By chance, a short piece of binary data can look like text."""
    inside = False
    for index in order:
        line = lines[index]
        doubtful = inside and (len(line) < shortest or _is_mostly_undecoded(line) or _is_scrap(line))
        inside = binary[index] = binary[index] or doubtful


def _is_scrap(line: str) -> bool:
    return _is_binary(line) or (len(line) < _START and bool(_NOT_TEXT.search(line)))

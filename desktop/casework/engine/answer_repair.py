"""Put an answer together again from the model's replacements for its faulty sentences."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from msgspec import Struct

from casework.claims.statements import StatementKind, statements
from casework.records.claims import Assessment, remark

MOST_SENTENCES = 20
_LABELLED = re.compile(r"^[\s>*_`#-]*R(\d{1,2})[*_`]*\s*[:.)][*_`]{0,2}(?=\s|$)[ \t]*", re.MULTILINE | re.IGNORECASE)
_DELETE = re.compile(r"\W*(?:delete|remove)d?\W*", re.IGNORECASE)
_BARE_MARKER = re.compile(r"[\s>]*(?:[-*+•]|\d{1,3}[.)]|#+)?\s*")
_ALIKE = 0.4
_COMPARED = 600


class FaultySentence(Struct, frozen=True):
    """A sentence or a table row of an answer, `text[start:end]`, with the warnings on it."""

    start: int
    end: int
    text: str
    remarks: tuple[str, ...]
    is_row: bool = False


def faulty_sentences(text: str, assessment: Assessment) -> list[FaultySentence]:
    """Return the first sentences of an answer that have a warning, in order."""
    warnings = [claim for claim in assessment.claims if claim.verdict.warns]
    found = []
    for start, end, kind in _spans(text) if warnings else ():
        if remarks := tuple(dict.fromkeys(remark(each) for each in warnings if start <= each.start < end)):
            found.append(FaultySentence(start, end, text[start:end], remarks, kind is StatementKind.ROW))
    return found[:MOST_SENTENCES]


def repaired(text: str, faults: Sequence[FaultySentence], reply: str) -> str:
    """Return the answer with the replacements that the reply gives, or the reply if it is a whole answer itself."""
    replacements = _labelled(reply, len(faults)) or _unlabelled(text, faults, reply)
    if replacements is None:
        return reply
    for index in sorted(replacements, reverse=True):
        text = _replaced(text, faults[index], replacements[index])
    return text


def _spans(text: str) -> list[tuple[int, int, StatementKind]]:
    pieces = ((each, text[each.start : each.end]) for each in statements(text))
    return [(x.end - len(own.lstrip()), x.start + len(own.rstrip()), x.kind) for x, own in pieces if own.strip()]


def _labelled(reply: str, count: int) -> dict[int, str]:
    """Return what follows each label, up to the next label or blank line."""
    _, *parts = _LABELLED.split(reply)
    found = {
        int(label) - 1: re.split(r"\n\s*\n|\n\s*```", body.strip())[0]
        for label, body in zip(parts[::2], parts[1::2], strict=True)
    }
    return {index: " ".join(body.splitlines()) for index, body in found.items() if 0 <= index < count}


def _unlabelled(text: str, faults: Sequence[FaultySentence], reply: str) -> dict[int, str] | None:
    """Return the replacements in a reply that has no labels, or None if it is the whole answer again."""
    starts, said = {each.start for each in faults}, [reply[start:end] for start, end, _ in _spans(reply)]
    sound = {text[start:end] for start, end, _ in _spans(text) if start not in starts}
    new = [each for each in said if each not in sound]
    if 2 * len(sound.intersection(said)) >= len(sound) and not _DELETE.fullmatch(reply):
        return None
    lines = [_BARE_MARKER.sub("", line, count=1) for line in reply.splitlines() if line.strip()]
    lines = [line for line in lines if not line.rstrip("* ").endswith(":")]
    if len(lines) == len(faults) and len(new) == len(said) and len(said) <= 2 * len(faults) + 1:
        return dict(enumerate(lines))
    if len(said) > len(faults) + 1 and 2 * len(reply) >= len(text):
        return None
    scored = [
        max((_likeness(fault.text, each), index, each) for index, fault in enumerate(faults)) for each in new[:100]
    ]
    return {index: each for likeness, index, each in sorted(scored) if likeness >= _ALIKE}


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one[:_COMPARED].split(), other[:_COMPARED].split()).ratio()


def _replaced(text: str, fault: FaultySentence, replacement: str) -> str:
    before, after = text[: fault.start], text[fault.end :]
    line_start = before.rfind("\n") + 1
    if replacement.strip() and not _DELETE.fullmatch(replacement):
        if before[line_start:].strip():
            replacement = re.sub(r"^(?:[-*+•]|\d{1,2}[.)]) +", "", replacement)
        is_bare = fault.is_row and "|" not in replacement
        return before + (f"| {replacement.strip()} |" if is_bare else replacement.strip()) + after
    rest, newline, following = after.partition("\n")
    if rest.strip() or not _BARE_MARKER.fullmatch(before[line_start:]):
        return before + after.lstrip(" ") if rest.strip() else before.rstrip(" ") + after
    before = before[:line_start]
    return (
        before + (following.lstrip("\r\n") if before.endswith("\n\n") or not before else following)
        if newline
        else before.rstrip()
    )

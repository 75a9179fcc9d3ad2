"""Compare two outputs line by line, within limits."""

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from difflib import SequenceMatcher
from itertools import islice, zip_longest

from casework.records.review import DiffLine, LineChange, OutputDiff
from casework.store.blobs import Blob
from casework.system.files import blocks
from casework.system.text import TextLine, lines_from

# Counted from the first line that differs, wherever that line is.
LINES_COMPARED = 5000
LINES_SHOWN = 2000
WIDTH = 4000
_CONTEXT = 3


def between(earlier: Blob, later: Blob) -> OutputDiff:
    """Return the differences between two outputs whose hashes differ. It is marked partial if a limit was reached."""
    with ExitStack() as streams:
        old, new = (lines_from(blocks(streams.enter_context(blob.open())), width=WIDTH) for blob in (earlier, later))
        context: deque[tuple[TextLine | None, TextLine | None]] = deque(maxlen=_CONTEXT + 1)
        partial = False
        for one, other in zip_longest(old, new):
            context.append((one, other))
            if one != other:
                break
            partial |= one.cut
        before = [*(line for line, _ in context if line), *islice(old, LINES_COMPARED)]
        after = [*(line for _, line in context if line), *islice(new, LINES_COMPARED)]
        has_more = any(next(rest, None) for rest in (old, new))
    lines = list(_changes(before, after, has_more))
    return OutputDiff(
        identical=False,
        lines=tuple(lines[:LINES_SHOWN]),
        added=sum(line.change is LineChange.ADDED for line in lines),
        removed=sum(line.change is LineChange.REMOVED for line in lines),
        partial=partial or has_more or len(lines) > LINES_SHOWN or any(line.cut for line in before + after),
    )


def _changes(before: list[TextLine], after: list[TextLine], has_more: bool) -> Iterator[DiffLine]:
    matcher = SequenceMatcher(None, [line.text for line in before], [line.text for line in after])
    groups = list(matcher.get_grouped_opcodes(_CONTEXT))
    # Lines that were only pushed past the limit by a change above them would look removed or added.
    if has_more and sum(tag != "equal" for group in groups for tag, *_ in group) > 1 and groups[-1][-1][0] != "equal":
        groups[-1].pop()
    for group in groups:
        for tag, old_start, old_end, new_start, new_end in group:
            old, new = before[old_start:old_end], after[new_start:new_end]
            if tag == "equal":
                for one, other in zip(old, new, strict=True):
                    yield DiffLine(LineChange.SAME, one.number, other.number, one.text)
            else:
                yield from (DiffLine(LineChange.REMOVED, line.number, None, line.text) for line in old)
                yield from (DiffLine(LineChange.ADDED, None, line.number, line.text) for line in new)

"""Write the summary that replaces earlier messages.

The model writes the notes if it can, and otherwise code does. Code always adds the ids of the messages and evidence
that the summary covers.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import aclosing, suppress
from itertools import groupby
from string import Template

from casework.analysis.tokens import estimate
from casework.engine.context_window import ContextWindow
from casework.engine.history import HistoryEntry, message_number
from casework.engine.preview import escape_chat_markup, inside_fence, stably_fenced
from casework.engine.turn import Turn
from casework.records.calls import Author
from casework.records.errors import ProviderError
from casework.records.formatting import counted, shortened
from casework.records.interfaces import Provider
from casework.records.models import ModelRequest, ReplyEnd, StopSignal, UserPart
from casework.records.updates import TextDelta
from casework.system.home import resource_table

MOST_TOKENS = 1500
_LEAST_TOKENS = 60
_OPENING_LINES = 3
_RANGES_NAMED = 12
_SHORTEST_LINE, _LONGEST_LINE = 160, 6000
# Notes that code writes quote an output of up to this many bytes.
_SHORT_RESULT = 300


async def write(
    turn: Turn, provider: Provider, context: ContextWindow, old: Sequence[HistoryEntry], through: str, tokens: int
) -> str:
    """Return a summary of the entries `old`, which end at the message `through`. Its notes use about `tokens`."""
    tokens = max(min(tokens, MOST_TOKENS), _LEAST_TOKENS)
    # A slow model would take minutes to read it all again.
    notes = "" if context.model.slow else await _model_notes(turn, provider, context, old, tokens)
    lines = _lines_that_fit(notes.splitlines() or _entry_lines(old, tokens, every_result=False), tokens)
    case, (ours, values) = turn.services.case, context.history.scope
    covered = f"SELECT number FROM messages WHERE {ours} AND number <= ? AND condenses IS NULL"
    messages = case.database.rows(covered, bounds := [*values, message_number(through)])
    calls = case.database.rows(
        f"SELECT number FROM calls WHERE CAST(substr(message, 2) AS INTEGER) IN ({covered})", bounds
    )
    return Template(resource_table("prompts/context.toml")["summary"]).substitute(
        messages=f"{counted(len(messages), 'message')}, M{messages[0]['number']} to {through}",
        evidence=_ranges(sorted(row["number"] for row in calls)) or "none",
        data=stably_fenced("\n".join(lines)),
    )


async def _model_notes(
    turn: Turn, provider: Provider, context: ContextWindow, old: Sequence[HistoryEntry], tokens: int
) -> str:
    """Ask the model for notes on the entries and return them, or "" if that fails in any way."""
    instructions = Template(resource_table("prompts/context.toml")["summariser"]).substitute(words=tokens // 2)
    used = context.used
    room = round((used.window - used.reserve) * 0.8 / context.scale) - estimate(instructions)
    lines = _entry_lines(old, room, every_result=True)
    request = ModelRequest(instructions, (UserPart(stably_fenced("\n".join(_lines_that_fit(lines, room)))),))
    text = ""
    with suppress(ProviderError):
        async with aclosing(provider.stream(request)) as stream:
            async for item in stream:
                if isinstance(item, ReplyEnd):
                    turn.totals.add(item.usage)
                    return text.strip() if item.signal is StopSignal.FINISHED and not item.calls else ""
                text += item.text if isinstance(item, TextDelta) else ""
                if len(text) > 40 * tokens:
                    break
    return ""


def _entry_lines(old: Sequence[HistoryEntry], tokens: int, *, every_result: bool) -> list[str]:
    """Return a line for each message and call, shortened only as much as is needed to fit.

    A line is never shortened below `_SHORTEST_LINE`, where it would be useless.
    """
    width = _LONGEST_LINE
    while estimate("\n".join(lines := list(_lines(old, width, every_result)))) > tokens and width > _SHORTEST_LINE:
        width = max(width // 2, _SHORTEST_LINE)
    return lines


def _lines(old: Sequence[HistoryEntry], width: int, every_result: bool) -> Iterator[str]:
    def clipped(text: str) -> str:
        return escape_chat_markup(shortened(" ".join(text[: 2 * width].split()), width))

    for entry in old:
        if entry.message and entry.message.author is Author.SUMMARY:
            yield from entry.message.text.split("\n")[2:-1]
        elif entry.message and entry.message.text.strip():
            yield f"{entry.message.id} {entry.message.author}: {clipped(entry.message.text)}"
        for call in entry.calls:
            quoted = inside_fence(call.preview or "") if every_result or call.size <= _SHORT_RESULT else ""
            outcome = f"{call.status}. {call.summary} {quoted}"
            yield f"{call.id} {clipped(f'{call.tool} {call.arguments_raw}')}: {clipped(outcome)}"


def _lines_that_fit(lines: list[str], tokens: int) -> list[str]:
    """Return the lines that fit: the first few, which give the subject, and then as many of the latest as possible."""
    if estimate("\n".join(lines)) <= tokens:
        return lines
    lines = [_cut(line, tokens // 2) for line in lines]
    opening = lines[:_OPENING_LINES]
    while len(opening) > 1 and estimate("\n".join(opening)) > tokens // 2:
        opening.pop()
    room, latest = tokens - estimate("\n".join(opening)), list[str]()
    for line in reversed(lines[len(opening) :]):
        if (room := room - estimate(line) - 1) < 0:
            break
        latest.append(line)
    return [*opening, "…", *reversed(latest)]


def _cut(line: str, tokens: int) -> str:
    if estimate(line) <= tokens:
        return line
    length = bisect_left(range(len(line)), True, key=lambda end: estimate(line[:end]) > tokens)
    # Cut between words, because half of an address would be another address.
    return line[:length].rpartition(" ")[0] + "…"


def _ranges(numbers: Sequence[int]) -> str:
    runs = [[each for _, each in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    if len(runs) > _RANGES_NAMED:
        return f"{len(numbers):,} ids between E{numbers[0]} and E{numbers[-1]}"
    return ", ".join(f"E{run[0]} to E{run[-1]}" if len(run) > 1 else f"E{run[0]}" for run in runs)

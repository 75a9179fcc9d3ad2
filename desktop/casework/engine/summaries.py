"""The summary of earlier messages: the model's notes or else code's, between pointers that code always writes."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import aclosing, suppress
from itertools import groupby
from string import Template

from casework.analysis.tokens import estimate
from casework.engine.context_window import ContextWindow
from casework.engine.history import HistoryEntry, number
from casework.engine.preview import defused, inside_fence, steadily_fenced
from casework.engine.turn import Turn
from casework.records.calls import Author
from casework.records.errors import ProviderError
from casework.records.formatting import counted, shortened
from casework.records.models import ModelRequest, ReplyEnd, StopSignal, UserPart
from casework.records.ports import Provider
from casework.records.updates import TextDelta
from casework.system.home import resource_table

MOST_TOKENS = 1500
_LEAST_TOKENS = 60
_OPENING_LINES = 3
_RANGES_NAMED = 12
_BRIEFLY, _AT_LENGTH = 160, 6000
# Code's summary quotes an output of up to this many bytes.
_SHORT_RESULT = 300


async def write(
    turn: Turn, provider: Provider, context: ContextWindow, old: Sequence[HistoryEntry], through: str, tokens: int
) -> str:
    tokens = max(min(tokens, MOST_TOKENS), _LEAST_TOKENS)
    # A slow model would take minutes to read it all again.
    notes = "" if context.model.slow else await _by_the_model(turn, provider, context, old, tokens)
    lines = _within(notes.splitlines() or _widest(old, tokens, every_result=False), tokens)
    case, bounds = turn.setup.case, [context.history.conversation, number(through)]
    messages = case.database.rows(
        "SELECT number FROM messages WHERE conversation = ? AND number <= ? AND condenses IS NULL", bounds
    )
    calls = case.database.rows(
        "SELECT number FROM calls WHERE conversation = ? AND CAST(substr(message, 2) AS INTEGER) <= ?", bounds
    )
    return Template(resource_table("prompts/context.toml")["summary"]).substitute(
        messages=f"{counted(len(messages), 'message')}, M{messages[0]['number']} to {through}",
        evidence=_ranges(sorted(row["number"] for row in calls)) or "none",
        data=steadily_fenced("\n".join(lines)),
    )


async def _by_the_model(
    turn: Turn, provider: Provider, context: ContextWindow, old: Sequence[HistoryEntry], tokens: int
) -> str:
    """Or "", if it fails in any way."""
    instructions = Template(resource_table("prompts/context.toml")["summariser"]).substitute(words=tokens // 2)
    used = context.used
    room = round((used.window - used.reserve) * 0.8 / context.scale) - estimate(instructions)
    lines = _widest(old, room, every_result=True)
    request = ModelRequest(instructions, (UserPart(steadily_fenced("\n".join(_within(lines, room)))),))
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


def _widest(old: Sequence[HistoryEntry], tokens: int, *, every_result: bool) -> list[str]:
    """A line for each message and call, clipped no more than it takes to fit, or than would leave it useless."""
    width = _AT_LENGTH
    while estimate("\n".join(lines := list(_lines(old, width, every_result)))) > tokens and width > _BRIEFLY:
        width = max(width // 2, _BRIEFLY)
    return lines


def _lines(old: Sequence[HistoryEntry], width: int, every_result: bool) -> Iterator[str]:
    def clipped(text: str) -> str:
        return defused(shortened(" ".join(text[: 2 * width].split()), width))

    for entry in old:
        if entry.message and entry.message.author is Author.SUMMARY:
            yield from entry.message.text.split("\n")[2:-1]
        elif entry.message and entry.message.text.strip():
            yield f"{entry.message.id} {entry.message.author}: {clipped(entry.message.text)}"
        for call in entry.calls:
            quoted = every_result or call.size <= _SHORT_RESULT
            outcome = f"{call.status}. {call.summary} {inside_fence(call.preview or '') * quoted}"
            yield f"{call.id} {clipped(f'{call.tool} {call.arguments_raw}')}: {clipped(outcome)}"


def _within(lines: list[str], tokens: int) -> list[str]:
    """The first few, since they say what it is all about, and then as many of the latest as fit."""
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
    # Never through a word: half of an address would be another address.
    return line[:length].rpartition(" ")[0] + "…"


def _ranges(numbers: Sequence[int]) -> str:
    runs = [[each for _, each in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    if len(runs) > _RANGES_NAMED:
        return f"{len(numbers):,} ids between E{numbers[0]} and E{numbers[-1]}"
    return ", ".join(f"E{run[0]}" + f" to E{run[-1]}" * (len(run) > 1) for run in runs)

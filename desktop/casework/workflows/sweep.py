"""The `/sweep` command, which searches all events for indicators and gives a cited summary, with no model."""

import json
import re
from collections.abc import Iterator
from functools import partial

import msgspec
from msgspec.structs import asdict

from casework.engine.claim_check import check_answer
from casework.engine.turn import Turn
from casework.integrations.logs import evidence_named
from casework.records.calls import Author, Call, CallRequest
from casework.records.conversations import TurnOutcome
from casework.records.errors import ToolError
from casework.records.sweeps import SweepLine
from casework.records.workflows import CommandInfo
from casework.store import sources
from casework.store.case import Case
from casework.system.threads import in_thread
from casework.workflows.commands import DONE, SlashCommand
from casework.workflows.triage.templates import filled

_MOST_HITS, _MOST_OTHERS = 25, 10
_LIST_ENDINGS = (".txt", ".csv", ".tsv", ".json", ".jsonl", ".stix", ".ioc")
_WORD = re.compile(r'"([^"]+)"|([^\s,;]+)')
_HIT = """{indicator}: {events:event}[[, from {first} to {last}]][[, at {only}]].[[ Addresses: {addresses}.]]
[[Hosts: {hosts}. ]]Source: {source}[[, and {others:words}]]. The first is {ref:words}"""
_UNUSED = "[[Not understood: {not_understood}]][[Left out beside an indicator: {left_out}]]"


async def _sweep(typed: str, turn: Turn) -> TurnOutcome:
    case = turn.services.case
    request = CallRequest("detect__sweep", json.dumps(await in_thread(_arguments, case, typed), ensure_ascii=False))
    [call] = await turn.call_without_message([request], Author.COMMAND)
    if not call.status.succeeded:
        raise ToolError(f"Nothing was searched. {call.error or call.summary}")
    text = await in_thread(lambda: "\n".join(_summary(case, call)))
    await check_answer(turn, (await turn.answer(Author.COMMAND, text))[0])
    return DONE


def _arguments(case: Case, typed: str) -> dict[str, str]:
    """Return the tool's arguments. Several lines are a pasted list, and one line names a list or holds indicators."""
    if "\n" in typed or typed.startswith(("{", "[")):
        return {"indicators": typed}
    name = typed.strip("\"'")
    entries = [quoted or bare for quoted, bare in _WORD.findall(typed)]
    is_file = len(entries) == 1 and name.lower().endswith(_LIST_ENDINGS) and "://" not in name.replace("[:]", ":")
    if typed and (is_file or sources.by_name(case, name) or evidence_named(case, name)):
        return {"path": name}
    # As JSON, the first of them cannot be taken for the name of a column.
    return {"indicators": json.dumps(entries, ensure_ascii=False)} if typed else {}


def _summary(case: Case, call: Call) -> Iterator[str]:
    with case.output(call).open() as stream:
        lines = list(enumerate(msgspec.json.Decoder(SweepLine).decode_lines(stream.read()), 1))
    yield f"{call.summary.partition(', in ')[0]} [{call.id}]."
    sections = (
        (True, "Seen", _HIT, _MOST_HITS),
        (None, "Not searched for", _UNUSED, _MOST_OTHERS),
        (False, "Not seen", "{indicator} was not seen", _MOST_OTHERS),
    )
    for seen, title, template, most in sections:
        chosen = [(number, line) for number, line in lines if line.seen is seen]
        yield from [f"\n### {title}\n"] if chosen else []
        for number, line in chosen[:most]:
            values = asdict(line) | {"ref": next(iter(line.refs), "")}
            values |= {"source": next(iter(line.sources), ""), "others": "others" if line.sources[1:] else ""}
            values |= {"first": None, "only": line.first} if line.first == line.last else {}
            yield f"- {filled(template, values, markdown=True)} [{call.id}:{number}]."
        yield from [f"\nThe others are in [{call.id}]."] if len(chosen) > most else []
    number, last = lines[-1]
    yield f"\n### What was searched\n\n{last.searched.removesuffix('.')} [{call.id}:{number}]."
    if any(line.seen is False for _, line in lines):
        yield "\nAn indicator that was not seen may be in what was not logged."


SWEEP = SlashCommand(
    CommandInfo("sweep", "[INDICATORS or FILE]", "Search all events for indicators, or for the case's own"),
    lambda typed: partial(_sweep, typed),
)

"""The `casework memory` command, which lists the items in a case's memory."""

import sys
from argparse import Namespace
from typing import Any

import msgspec

from casework.cli import json_output
from casework.cli.facts import fact_lines
from casework.cli.terminal import TerminalDisplay, print_json, tell
from casework.records.errors import UsageError
from casework.records.formatting import moment, visible
from casework.records.memory import (
    EditConflict,
    Entity,
    Finding,
    MemoryEntry,
    MemoryItem,
    OpenQuestion,
    Relation,
    TimelineEvent,
    Todo,
)
from casework.records.placed_facts import PlacedText, Prose
from casework.workspace import FactReader, OpenCase, Workspace, facts
from casework.workspace.memory import CaseMemory

_SECTIONS: dict[str, tuple[str, type[MemoryItem]]] = {
    "findings": ("Findings", Finding),
    "questions": ("Questions", OpenQuestion),
    "todos": ("To-dos", Todo),
    "entities": ("Entities", Entity),
    "relations": ("Relations", Relation),
    "events": ("Timeline", TimelineEvent),
}


async def recheck_findings(workspace: Workspace, case: OpenCase, *, only_if_known: bool = False) -> None:
    """Work out the findings' facts again if the sources have changed, and tell of each that does not hold."""
    if only_if_known and not await facts.any_due(case):
        return
    display = TerminalDisplay(live_text=False)
    findings = await facts.recheck(workspace, case, display if sys.stderr.isatty() else lambda _: None)
    display.settle()
    for finding in findings:
        for shown in case.facts().of_finding(finding):
            if not shown.holds:
                tell(visible(f"Finding {finding.id}. {shown.plain}"))


async def memory(workspace: Workspace, options: Namespace) -> int:
    case_memory = CaseMemory(workspace, case := workspace.open_named(options.case))
    await recheck_findings(workspace, case)
    for typed in options.clear_affected:
        item = await case_memory.get(typed.upper())
        if not isinstance(item, Finding | TimelineEvent):
            raise UsageError(f"{item.id} is not a finding or an event, so it has no such mark.")
        await case_memory.edit(item, MemoryEntry(affected=""))
    items = {name: await case_memory.page(kind, -1) for name, (_, kind) in _SECTIONS.items()}
    conflicts = await case_memory.conflicts()
    reader = case.facts()
    if options.json:
        listed = {name: [_json(item, reader) for item in each] for name, each in items.items()}
        print_json(listed | {"conflicts": msgspec.to_builtins(conflicts)})
        return 0
    sections = {
        _SECTIONS[name][0]: [line for item in each for line in _lines(item, reader)] for name, each in items.items()
    }
    sections["Refused changes"] = [visible(_refused(each)) for each in conflicts]
    blocks = ["\n  ".join([title, *lines]) for title, lines in sections.items() if lines]
    print("\n\n".join(blocks) or "This case has nothing in its memory yet.")
    return 0


def _json(item: MemoryItem, reader: FactReader) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.to_builtins(item)
    if isinstance(item, Finding):
        fields["observation"], fields["interpretation"] = (each.with_sentences()[0] for each in reader.in_finding(item))
        fields["facts"] = [json_output.fact(each) for each in reader.of_finding(item)]
    return fields


def _lines(item: MemoryItem, reader: FactReader) -> list[str]:
    """Return an item's lines, ready to print. `visible` escapes line breaks, so that one item cannot look like two."""
    texts = reader.in_finding(item) if isinstance(item, Finding) else (PlacedText(item.headline), PlacedText(""))
    doubts = dict.fromkeys(each.label.lower() for text in texts for each in text.facts if not each.holds)
    marks = ", ".join(filter(None, [*doubts, *_marks(item), f"by the {item.author}"]))
    linked = ", ".join([*item.evidence, *item.links])
    headline, below = _opening_and_rest(texts[0])
    lines = [visible("  ".join(filter(None, [item.id, headline, f"({marks})"])) + (f" [{linked}]" if linked else ""))]
    lines += below
    if isinstance(item, Finding | TimelineEvent) and item.affected:
        lines.append(visible(f"    Affected: {item.affected}"))
    if isinstance(item, Finding):
        claims = item.assessment.claims if item.assessment else ()
        if item.interpretation:
            opening, below = _opening_and_rest(texts[1])
            lines += [f"    Interpretation: {opening}", *below]
        lines += [visible(f"    {item.challenge.told}")] if item.challenge else []
        lines += [visible(f"    {claim.value} {claim.note}") for claim in claims if claim.verdict.warns]
    if isinstance(item, Todo) and item.examination and item.examination.cannot_show:
        lines.append(visible(f"    The logs cannot show: {item.examination.cannot_show}"))
    return lines


def _opening_and_rest(text: PlacedText) -> tuple[str, list[str]]:
    """Return the words before a text's first fact, and an indented line for each part from there on."""
    parts = text.parts()
    lines = [
        line
        for part in parts
        for line in ([visible(" ".join(part.text.split()))] if isinstance(part, Prose) else fact_lines(part))
    ]
    opening = lines.pop(0) if parts and isinstance(parts[0], Prose) else ""
    return opening, [f"    {line}" for line in lines]


def _marks(item: MemoryItem) -> list[str | None]:
    match item:
        case Finding():
            replaces = item.replaces and f"in place of {item.replaces}"
            severity = item.severity and f"{item.severity} severity"
            return [item.state, replaces, severity, f"{item.confidence} confidence", item.technique]
        case OpenQuestion():
            return [f"answered by {item.answer}" if item.answer else "open"]
        case Todo():
            return [item.state, f"{item.priority} priority", item.due and f"due {item.due}"]
        case Entity():
            return [item.kind, item.verdict, *item.tags]
        case TimelineEvent():
            return [moment(item.at), item.assumed_zone and f"{item.assumed_zone} assumed"]
    return []


def _refused(conflict: EditConflict) -> str:
    entry: dict[str, Any] = msgspec.to_builtins(conflict.entry)
    wanted = ", ".join(f"{name}: {value}" for name, value in entry.items() if value is not None)
    return f"{conflict.id}  {conflict.item} {wanted}  (by the {conflict.writer.author})"

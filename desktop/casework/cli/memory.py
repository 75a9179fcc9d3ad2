"""The `casework memory` command, which lists the items in a case's memory."""

from argparse import Namespace
from typing import Any

import msgspec

from casework.cli.terminal import print_json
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
from casework.workspace import Workspace
from casework.workspace.memory import CaseMemory

_SECTIONS: dict[str, tuple[str, type[MemoryItem]]] = {
    "findings": ("Findings", Finding),
    "questions": ("Questions", OpenQuestion),
    "todos": ("To-dos", Todo),
    "entities": ("Entities", Entity),
    "relations": ("Relations", Relation),
    "events": ("Timeline", TimelineEvent),
}


async def memory(workspace: Workspace, options: Namespace) -> int:
    case_memory = CaseMemory(workspace, workspace.open_named(options.case))
    for typed in options.clear_affected:
        item = await case_memory.get(typed.upper())
        if not isinstance(item, Finding | TimelineEvent):
            raise UsageError(f"{item.id} is not a finding or an event, so it has no such mark.")
        await case_memory.edit(item, MemoryEntry(affected=""))
    items = {name: await case_memory.page(kind, -1) for name, (_, kind) in _SECTIONS.items()}
    conflicts = await case_memory.conflicts()
    if options.json:
        print_json(msgspec.to_builtins(items | {"conflicts": conflicts}))
        return 0
    sections = {_SECTIONS[name][0]: [line for item in each for line in _lines(item)] for name, each in items.items()}
    sections["Refused changes"] = list(map(_refused, conflicts))
    # `visible` escapes line breaks too, so that one item cannot look like two.
    blocks = ["\n  ".join([title, *map(visible, lines)]) for title, lines in sections.items() if lines]
    print("\n\n".join(blocks) or "This case has nothing in its memory yet.")
    return 0


def _lines(item: MemoryItem) -> list[str]:
    marks = ", ".join(filter(None, [*_marks(item), f"by the {item.author}"]))
    linked = ", ".join([*item.evidence, *item.links])
    lines = [f"{item.id}  {' '.join(item.headline.split())}  ({marks})" + (f" [{linked}]" if linked else "")]
    if isinstance(item, Finding | TimelineEvent) and item.affected:
        lines.append(f"    Affected: {item.affected}")
    if isinstance(item, Finding):
        claims = item.assessment.claims if item.assessment else ()
        if item.interpretation:
            lines.append(f"    Interpretation: {' '.join(item.interpretation.split())}")
        lines += [f"    {claim.value} {claim.note}" for claim in claims if claim.verdict.warns]
    return lines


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

"""Examine an item by code alone: make the plan's measures, write findings of their facts, and measure a baseline."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from casework.analysis.placements import placement_of
from casework.logs.measuring.phrases import field_noun
from casework.records.calls import Author, Call
from casework.records.formatting import series
from casework.records.memory import Challenge, ChallengeVerdict, Examination, Finding, MemoryEntry, Todo
from casework.store.corrections import is_untouched
from casework.store.facts import read_fact
from casework.system.threads import in_thread
from casework.workflows.investigation import measures
from casework.workflows.investigation.measures import Arguments, FindingToMeasure, is_literal, request_for
from casework.workflows.investigation.notebook import InvestigationNotebook
from casework.workflows.investigation.plan import PlanItem, plan, said

_MOST_COMPARED = 200
_LEAD_UP = timedelta(hours=1)
# These say where an event would be logged. The other conditions say what is particular to a finding.
_KIND = ("action", "host")


@dataclass
class MeasuredExaminer:
    """Examines the items of one subject with no model."""

    notebook: InvestigationNotebook
    # The calls of this run by their arguments, because baselines share some.
    _made: dict[str, Call] = field(default_factory=dict)

    def wanted(self, item: PlanItem) -> list[FindingToMeasure]:
        """Return the findings to measure for an item. There are none if the incident has no value that they need."""
        subject = self.notebook.subject
        return [*measures.of_steps(item, subject), *measures.of_plan(item, subject, self.notebook.triage)]

    async def examine(self, todo: Todo, item: PlanItem) -> Examination | None:
        """Write the item's findings, each only once. Return the examination, or None if a measure failed."""
        notebook, wanted = self.notebook, self.wanted(item)
        known = await in_thread(notebook.findings, todo)
        firsts = await self._measure([each.measures[0] for each in wanted])
        for planned, first in zip(wanted, firsts, strict=True):
            if first.status.succeeded and first.counts[0]:
                same = next((each for each in known if each.observation.startswith(planned.subject)), None)
                if finding := await self._record(todo, planned, same):
                    await notebook.challenged(finding, await self._baseline(planned, first))
        if not all(each.status.succeeded for each in firsts):
            return None
        empty = [
            f"{planned.subject[:1].lower()}{planned.subject[1:]} [{first.id}]"
            for planned, first in zip(wanted, firsts, strict=True)
            if not first.counts[0]
        ]
        nothing = f" {said('finding', 'nothing')} {'; '.join(empty)}." if empty else ""
        return Examination(Author.COMMAND, tuple(each.id for each in firsts), item.cannot_show + nothing)

    async def _record(self, todo: Todo, planned: FindingToMeasure, known: Finding | None) -> Finding | None:
        """Write a finding, or renew it when its item is examined again. Return it if it needs a baseline."""
        writer, step = self.notebook.writer, planned.step
        if known and not (known.author is Author.COMMAND and await in_thread(is_untouched, writer.case, known)):
            return None
        if known and not todo.examination:
            return None if known.challenge else known
        facts = [placement_of(each.id) for each in await self._measure(planned.measures) if each.status.succeeded]
        entry = MemoryEntry(
            text="\n".join([planned.subject + planned.ending, *facts]),
            links=todo.id,
            severity=step.level if step else "",
            technique=next(iter(step.techniques), "") if step else "",
        )
        saved = await (writer.edit(known, known.generation, entry) if known else writer.add(Finding, entry))
        return saved if isinstance(saved, Finding) else None

    async def _baseline(self, planned: FindingToMeasure, first: Call) -> Challenge:
        """Find out whether what a finding is about had been seen before the incident."""
        if not (start := self.notebook.subject.start):
            return Challenge(ChallengeVerdict.NOT_CHECKED, said("baseline", "no_time"), Author.COMMAND)
        rows, of = await in_thread(self._rows, first), planned.measures[0].get("of", "")
        values = [row[of] for row in rows if of in row]
        where = _same_as(rows[0]) if planned.step else planned.measures[0]["where"] | ({of: values} if values else {})
        if not where or len(values) > _MOST_COMPARED or not all(map(is_literal, values)):
            return Challenge(ChallengeVerdict.NOT_CHECKED, said("baseline", "failed"), Author.COMMAND)
        kind = {name: each for name, each in where.items() if name in _KIND and name != of}
        how = {"measure": "list", "of": of} if values else {"measure": "count"}
        baseline, logged = calls = await self._measure(
            [how | {"where": where, "before": start}, {"measure": "count", "where": kind, "before": start}]
        )
        seen = await in_thread(read_fact, self.notebook.case, baseline.id)
        new: list[str] = []
        if seen is None or not logged.status.succeeded:
            verdict, reason = ChallengeVerdict.NOT_CHECKED, "failed"
        elif not logged.counts[0]:
            verdict, reason = ChallengeVerdict.NOT_CHECKED, "not_logged"
        elif not seen.events:
            verdict, reason = ChallengeVerdict.STANDS, "new"
        elif values and int(seen.value or 0) < len(values):
            verdict, reason = ChallengeVerdict.STANDS, "partly_new"
            earlier = await in_thread(self._rows, baseline)
            old = {each.casefold() for row in earlier for each in row.get("spellings", [row[of]])}
            new = [each for each in values if each.casefold() not in old]
            # If the two results spell a name differently, the count is right and this list is not.
            new = new if len(new) == len(values) - len(earlier) else []
        elif not _is_long_before(await in_thread(self._rows, baseline), start):
            verdict, reason = ChallengeVerdict.NOT_CHECKED, "just_before"
        else:
            verdict, reason = ChallengeVerdict.WEAKENED, "seen"
        compared = await in_thread(self._rows, logged) if logged.status.succeeded else []
        text = said(
            "baseline",
            reason,
            baseline=baseline.id,
            logged=logged.id,
            measured=first.id,
            events=next(iter(logged.counts), 0),
            since=compared[0].get("timestamp") if compared else None,
            values=tuple(new),
            compared=series([field_noun(name) for name in where if name != "anywhere"] or ["value"]),
        )
        return Challenge(verdict, text, Author.COMMAND, tuple(dict.fromkeys(each.id for each in calls)))

    async def _measure(self, wanted: Sequence[Arguments]) -> list[Call]:
        turn, requests = self.notebook.turn, list(map(request_for, wanted))
        turn.check()
        if new := [each for each in dict.fromkeys(requests) if each.arguments_raw not in self._made]:
            turn.pipeline.allow_repeat()
            self._made |= {call.arguments_raw: call for call in await turn.call_without_message(new, Author.COMMAND)}
        return [self._made[each.arguments_raw] for each in requests]

    def _rows(self, call: Call) -> list[dict[str, Any]]:
        with self.notebook.case.output(call).open() as stream:
            return [json.loads(line) for line in stream.readlines()[1:]]


def _is_long_before(rows: Sequence[dict[str, Any]], start: str) -> bool:
    """Return whether the first record, or each group, began too early to be the unnoticed start of the incident."""
    firsts = [row["first"] for row in rows if "first" in row] or [rows[0]["timestamp"]]
    return all(datetime.fromisoformat(start) - datetime.fromisoformat(each) > _LEAD_UP for each in firsts)


def _same_as(record: dict[str, Any]) -> dict[str, str]:
    """Return the conditions that an event like this record meets, or none if they cannot be written."""
    particular = [name for name in plan().same.get(record.get("action", ""), ()) if name in record] or ["summary"]
    where = {name: record.get(name, "") for name in [*(each for each in _KIND if each in record), *particular]}
    return where if all(map(is_literal, where.values())) else {}

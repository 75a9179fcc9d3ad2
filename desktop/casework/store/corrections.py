"""Correct case memory when the parse options of a source change.

What triage or a model made under the old reading is withdrawn. What the analyst has worked on is marked as affected.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from casework.records.calls import Author, Call
from casework.records.cases import Source
from casework.records.coverage import HOST_ZONE
from casework.records.formatting import counted, shortened
from casework.records.logs import ParseOptions
from casework.records.memory import Finding, FindingState, MemoryItem, TimelineEvent, Todo, TodoState
from casework.store import sources
from casework.store.case import Case
from casework.store.facts import placed_evidence
from casework.store.memory import updates
from casework.store.memory.revisions import history

# The integrations whose tools parse logs. Any other call that does so has an index key.
_PARSING = ("logs", "events", "detect")
# The tools whose output has a note for each assumption.
_DESCRIBING = ("logs__describe", "detect__incidents")


class ReadingChange(Struct, frozen=True):
    """The options in force for a source, or for a path inside it, before and after a change."""

    source: Source
    name: str
    before: ParseOptions
    after: ParseOptions


def correct(
    case: Case, changes: Sequence[ReadingChange], visible: Sequence[Source], default_zone: str
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Withdraw or mark each item that rests on an old reading, and return the ids of the withdrawn and of the marked.

    Call it inside the transaction that changes the options. `visible` are the sources that are in view.
    """
    if not changes:
        return (), ()
    readings, memory = _OldReadings(case, changes, visible, default_zone), case.memory
    # The calls are marked too, because an item that cites one of them can still be written later.
    for call in filter(_parses_logs, case.calls.where("reads != '[]'")):
        if (change := readings.what_changed([call.id])) and (
            mark := f"After {call.id} ran, {change}."
        ) != call.affected:
            case.calls.change("affected", call.id, affected=mark)
    outdated, withdrawn, affected = set(), [], []
    found: list[Finding | TimelineEvent] = [*memory.of(Finding).where("NOT removed")]
    found += memory.of(TimelineEvent).where("NOT removed")
    for item in found:
        if not (change := readings.what_changed(fixed_evidence(item))):
            continue
        outdated.add(item.id)
        if is_untouched(case, item):
            withdrawn.append(updates.withdraw(memory, item).id)
        elif not isinstance(item, Finding) or item.state in (FindingState.DRAFT, FindingState.CONFIRMED):
            affected.append(updates.mark_affected(memory, item, f"After this was written, {change}.").id)
    # The plan of an investigation, whose to-dos have keys, goes over to its incident as that is now read.
    for todo in memory.of(Todo).where("NOT removed AND key = '' AND state = ?", [TodoState.OPEN]):
        if (outdated.intersection(todo.links) or readings.what_changed(todo.evidence)) and is_untouched(case, todo):
            withdrawn.append(updates.withdraw(memory, todo).id)
    return tuple(withdrawn), tuple(affected)


def fixed_evidence(item: Finding | TimelineEvent) -> list[str]:
    """Return an item's citations, without those of the facts that it places, which are worked out again instead."""
    facts = placed_evidence(item) if isinstance(item, Finding) else ()
    return [each for each in item.evidence if each.partition(":")[0] not in facts]


def _parses_logs(call: Call) -> bool:
    return bool(call.index_key) or call.integration in _PARSING


def is_untouched(case: Case, item: MemoryItem) -> bool:
    """Return whether the analyst has never written, changed or judged an item."""
    return all(revision.item.writer.author is not Author.ANALYST for revision in history(case.memory, item.id))


class _OldReadings:
    """Finds the calls that read a source otherwise than it will be read from now on."""

    def __init__(
        self, case: Case, changes: Sequence[ReadingChange], visible: Sequence[Source], default_zone: str
    ) -> None:
        self._case = case
        self._defaults = ParseOptions(time_zone=default_zone or "UTC", encoding="utf-8")
        self._of_call = cache(self._changes_for)
        self._descriptions = cache(self._descriptions_in)
        # The name, the option, and its old and new value, by the id of a source, or by its path if it is only linked.
        self._changes: dict[str, list[tuple[str, str, Any, Any]]] = {}
        # A version that is no longer in view lives on in the newer one, so its readings are corrected too.
        in_view = {source.id for source in visible}
        replaced: dict[str, list[Source]] = {}
        for source in case.sources.where():
            if source.id not in in_view:
                replaced.setdefault(source.name, []).append(source)
        for change in changes:
            before, after = asdict(change.before), asdict(change.after)
            changed = [(change.name, each, before[each], after[each]) for each in after if before[each] != after[each]]
            for source in {change.source, *replaced.get(sources.without_version(change.source), ())}:
                self._changes.setdefault(source.id if source.preserved else source.path, []).extend(changed)

    def what_changed(self, citations: Sequence[str]) -> str:
        """Return a clause that says how the sources behind the cited calls are now read, or "" if as before."""
        calls = dict.fromkeys(citation.partition(":")[0] for citation in citations)
        names: dict[tuple[str, Any], dict[str, None]] = {}
        for name, option, value in (each for call in calls for each in self._of_call(call)):
            names.setdefault((option, value), {})[name] = None
        parts = [
            f"the {option.replace('_', ' ')} of {_listed(list(some))} was {f'set to {value}' if value else 'cleared'}"
            for (option, value), some in names.items()
        ]
        return " and ".join(parts)

    def _changes_for(self, evidence: str) -> list[tuple[str, str, Any]]:
        """Return the name, the option and its new value for each change that outdates a call or the call it copied."""
        parsing = filter(_parses_logs, self._case.with_origins(evidence))
        return [change for call in parsing for change in self._outdated_options(call)]

    def _outdated_options(self, call: Call) -> Iterator[tuple[str, str, Any]]:
        arguments = _json_object(call.arguments_raw.encode())
        for key in (read.source or read.path for read in call.reads):
            for name, option, before, value in self._changes.get(key, ()):
                wanted = value or getattr(self._defaults, option)
                if not self._was_read_with(call, key, option, wanted, arguments.get(option) or before):
                    yield name, option, value

    def _was_read_with(self, call: Call, key: str, option: str, wanted: Any, given: Any) -> bool:
        """Return whether a call is known to have read a source as it would with the wanted value of an option."""
        if given:
            return str(given).lower() == str(wanted).lower()
        if option in ("year", "time_zone"):
            for read, notes in self._descriptions(call.turn, option):
                if key in read:
                    # A note names the value that was assumed. With no note, the log gave the value itself.
                    return all(str(wanted) in words for words in notes)
        if option == "time_zone" and HOST_ZONE in call.summary:
            return False
        return bool(wanted and wanted == getattr(self._defaults, option))

    def _descriptions_in(self, turn: str, option: str) -> list[tuple[set[str], list[set[str]]]]:
        """Return what each of a turn's descriptions read, and the words of each note in which it assumed an option."""
        found = []
        for call in self._case.calls.where(
            "turn = ? AND tool IN (?, ?) AND status IN ('ok', 'empty')", [turn, *_DESCRIBING]
        ):
            if not _json_object(call.arguments_raw.encode()).get(option):
                with self._case.output(call).open() as stream:
                    rows = [_json_object(line) for line in stream if b'"assumed":' in line]
                notes = [
                    {word.strip(".,;()") for word in str(row.get("values", row).get("note")).split()}
                    for row in rows
                    if row.get("assumed") == option
                ]
                found.append(({read.source or read.path for read in call.reads}, notes))
        return found


def _listed(names: Sequence[str]) -> str:
    others = f" and {counted(len(names) - 1, 'other source')}" if len(names) > 1 else ""
    return shortened(names[0], 200) + others


def _json_object(data: bytes) -> Mapping[str, Any]:
    with suppress(msgspec.MsgspecError, ValueError, RecursionError):
        return msgspec.json.decode(data, type=dict[str, Any])
    return {}

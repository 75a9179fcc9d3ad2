"""Find the level of each record's most serious alert. This runs in a worker."""

from collections.abc import Iterator

import msgspec
import numpy as np
from msgspec import Struct

from casework.logs.browsing.requests import TriageMatches
from casework.logs.browsing.stored_events import StoredEvents
from casework.records.cases import DismissalIndex
from casework.records.detection import LEVELS, MatchedRecords, RuleLevel


class AlertMatch(Struct, MatchedRecords, frozen=True, gc=False):
    """The part of a `DetectionMatch` that is needed here."""

    rule_id: str
    title: str
    author: str
    level: RuleLevel
    ref: str
    refs: tuple[str, ...] = ()


def alert_levels(triage: TriageMatches, events: StoredEvents) -> dict[str, RuleLevel]:
    """Return the levels by ref, without the alerts that are marked harmless. Raises `StoreError` if altered."""
    matches = sorted(open_matches(triage, events), key=lambda each: LEVELS.index(each.level))
    return {ref: match.level for match in matches for ref in match.records}


def open_matches(triage: TriageMatches, events: StoredEvents) -> list[AlertMatch]:
    """Return the matches that are not marked harmless. Raises `StoreError` if they were altered."""
    matches = list(_matches(triage))
    by_program = {each.rule_id for each in triage.dismissals if each.program}
    ids = events.find(ref for match in matches if match.rule_id in by_program for ref in match.records)
    programs = dict(zip(ids, events.fetch(np.array(list(ids.values()), np.int32), ["process"]), strict=True))
    marks = DismissalIndex(triage.dismissals, triage.source_hashes)
    return [
        match
        for match in matches
        if not any(marks.covering(match.rule_id, [ref], *programs.get(ref, [None])) for ref in match.records)
    ]


def _matches(triage: TriageMatches) -> Iterator[AlertMatch]:
    decoder, rest = msgspec.json.Decoder(AlertMatch), b""
    for block in triage.output.checked(triage.sha256, triage.evidence):
        lines, _, rest = (rest + block).rpartition(b"\n")
        yield from decoder.decode_lines(lines)

"""Build the incidents from the matches of a run of the rules. This runs in a worker."""

from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from casework.detection.incidents.alerts import clear_file_times, mark_routine, merged, to_alert
from casework.detection.incidents.clues import ClueFinder
from casework.detection.incidents.context import add_context
from casework.detection.incidents.host_files import add_traces
from casework.detection.incidents.hosts import HostMap
from casework.detection.incidents.linking import find_links, grouped
from casework.detection.incidents.story import ranked_incidents
from casework.logs.event_rows import event_rows
from casework.records.cases import Dismissal, DismissalIndex
from casework.records.detection import DetectionMatch
from casework.records.incidents import Incident
from casework.store.blobs import Blob

if TYPE_CHECKING:
    from casework.logs.index.connection import Connection

# Memory is limited, so one noisy rule gives only its first matches, and all rules together only the most serious.
MOST_PER_RULE = 20_000
MOST_RECORDS = 400_000


class GroupedAlerts(Struct, frozen=True):
    """The incidents, and how many matches are in none of them for each reason."""

    incidents: list[Incident]
    harmless: int
    minor: int
    left_out: int


def build_incidents(
    output: Blob, dismissals: Sequence[Dismissal], source_hashes: Mapping[str, str], connection: "Connection"
) -> Generator[str, None, GroupedAlerts]:
    """Group the matches in the raw output of `detect__run`, yielding what is being done."""
    yield "Reading the matches"
    matches, rule_ids, left_out = _read(output)
    if not matches:
        return GroupedAlerts([], 0, 0, 0)
    rows = {row.ref: row for row in event_rows(connection, "ref", (ref for m in matches for ref in m.records))}
    hosts, marks, alerts = HostMap(connection), DismissalIndex(dismissals, source_hashes), []
    for match in matches:
        alert = to_alert(match, [rows[ref] for ref in match.records], hosts)
        alerts += [] if marks.covering(match.rule_id, match.records, alert.event.process) else [alert]
    clear_file_times(alerts)
    harmless, alerts = len(matches) - len(alerts), merged(alerts, rule_ids)
    mark_routine(alerts)
    yield "Linking the alerts"
    finder = ClueFinder(connection, alerts, hosts)
    links = list(find_links(alerts, finder.clues))
    groups = grouped(alerts, links)
    add_context(connection, groups, finder, hosts)
    add_traces(connection, groups, hosts)
    incidents = ranked_incidents(groups, links)
    minor = len(matches) - harmless - sum(incident.alerts for incident in incidents)
    return GroupedAlerts(incidents, harmless, minor, left_out)


def _read(output: Blob) -> tuple[list[DetectionMatch], list[str], int]:
    """Return the matches within the limits, the ids of their rules, and the number of the other matches.

    The output has the most serious first. The rules that say most come first: those that matched least often, and then
    those that matched the most text, such as a command line and not only a program's name.
    """
    matches, per_rule, lengths, records = [], Counter[str](), Counter[str](), 0
    with output.open() as stream:
        for match in map(msgspec.json.Decoder(DetectionMatch).decode, stream):
            per_rule[match.rule_id] += 1
            lengths[match.rule_id] += sum(map(len, match.fields.values()))
            # A rule's first match is always kept.
            if per_rule[match.rule_id] == 1 or (per_rule[match.rule_id] <= MOST_PER_RULE and records < MOST_RECORDS):
                matches.append(msgspec.structs.replace(match, fields={}))
                records += len(match.records)
    rule_ids = sorted(per_rule, key=lambda each: (per_rule[each], -lengths[each], each))
    return matches, rule_ids, per_rule.total() - len(matches)

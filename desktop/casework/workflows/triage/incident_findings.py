"""Tell which finding belongs to an incident, whose number can change from one triage to the next."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache

from msgspec.structs import replace

from casework.analysis.citations import citations_in
from casework.records.detection import is_serious
from casework.records.errors import CaseworkError
from casework.records.incidents import Incident, IncidentStep
from casework.records.memory import Finding
from casework.store.case import Case
from casework.workflows.triage.results import Cited, TriageResults, stored_results
from casework.workflows.triage.sentences import finding_text


class IncidentFindings:
    """Matches findings to incidents. Its methods block, and it keeps the output of each triage that it has read."""

    def __init__(self, case: Case, findings: Iterable[Finding] | None = None) -> None:
        """With no `findings`, it takes those that are neither removed nor replaced."""
        self._case, self.results_of = case, cache(self._read)
        if findings is None:
            findings = case.memory.of(Finding).where("key != '' AND NOT removed AND state != 'replaced'")
        self._by_rule: dict[str, list[Finding]] = {}
        for finding in findings:
            self._by_rule.setdefault(_rule_part(finding.key), []).append(finding)

    def keyed_to(self, steps: Sequence[IncidentStep]) -> list[Finding]:
        """Return the findings that were made of any of these steps, the newest first."""
        found = {
            finding.id: finding
            for step in steps
            for rule in _rules(step)
            for finding in self._by_rule.get(_rule_part(rule), ())
            if step_has_key(step, finding.key)
        }
        return sorted(found.values(), key=lambda each: -int(each.id[1:]))

    def of(self, steps: Sequence[IncidentStep]) -> Finding | None:
        """Return the finding that stands for the incident with these steps, or None if there is none."""
        return next((each for each in self.keyed_to(steps) if self.covers(each, steps)), None)

    def covers(self, finding: Finding, steps: Sequence[IncidentStep]) -> bool:
        """Return whether a finding's incident had each of these serious steps.

        If it did not, a decision on the finding says nothing about the incident as it is now.
        """
        keys: dict[str, list[str]] = {}
        for step in (each.value for _, told in self._cited(finding) for each in told if is_serious(each.value.level)):
            for rule in _rules(step):
                keys.setdefault(rule, []).append(step_key(replace(step, rule_id=rule)))
        # A step that a more serious rule now names is a new one, though its records may be partly the same.
        serious = (each for each in steps if is_serious(each.level))
        return not keys or all(any(step_has_key(each, key) for key in keys.get(each.rule_id, ())) for each in serious)

    def has_standard_text(self, finding: Finding) -> bool:
        """Return whether a finding still has the words that triage gave it."""
        return any(finding.observation == finding_text(*each) for each in self._cited(finding))

    def _cited(self, finding: Finding) -> Iterator[tuple[Incident, Sequence[Cited[IncidentStep]]]]:
        """Yield each incident that a finding cites, as it was in that triage, with its steps."""
        citations = citations_in(finding.evidence)
        for results in map(self.results_of, dict.fromkeys(each.evidence for each in citations)):
            cited = (each.value for each in results.incidents if each.citation in citations)
            yield from ((each, results.steps[each.id]) for each in cited)

    def _read(self, evidence: str) -> TriageResults:
        """Return what a call gave if it grouped incidents, and otherwise nothing."""
        call = self._case.calls.find(evidence)
        # Verification reports an output that is missing or altered.
        with suppress(CaseworkError):
            if call and call.tool == "detect__incidents" and call.status.succeeded:
                return stored_results(self._case, call)
        return TriageResults()


def step_key(step: IncidentStep) -> str:
    """Return what identifies a step in later runs. It has no ref, because a log that grows becomes a new source."""
    return " ".join([step.start or "untimed", step.host or step.user or "-", step.rule_id])


def step_has_key(step: IncidentStep, key: str) -> bool:
    start, _, rest = key.partition(" ")
    in_time = step.start <= start <= step.end if step.start and step.end else start == "untimed"
    return in_time and any(rest == f"{step.host or step.user or '-'} {rule}" for rule in _rules(step))


def _rules(step: IncidentStep) -> tuple[str, ...]:
    return (step.rule_id, *(rule.rule_id for rule in step.other_rules))


def _rule_part(text: str) -> str:
    """Return the last word of a key or of a rule's id, which is the same for both."""
    return text.rpartition(" ")[2]

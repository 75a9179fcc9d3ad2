"""The alerts of a case's last triage, and the analyst's judgement of them, for the window."""

import json
from collections import defaultdict
from collections.abc import Generator, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec import Struct

from casework.analysis.identities import HostNames
from casework.detection.incidents.coverage import coverage_lines
from casework.logs.browsing.triage import marks_changed, ran_with
from casework.logs.event_rows import event_rows
from casework.logs.loader import LogLoader
from casework.records.calls import Call
from casework.records.cases import Dismissal
from casework.records.coverage import Coverage
from casework.records.detection import (
    LEVELS,
    DetectionMatch,
    MatchedRecords,
    RuleLevel,
    RuleSetInfo,
    RuleState,
    RuleStatus,
    is_serious,
)
from casework.records.errors import ToolError, UsageError
from casework.records.formatting import counted, shortened
from casework.records.incidents import CoverageLine, Incident, IncidentStep, Topic
from casework.records.memory import Finding, FindingState, MemoryEntry
from casework.store import dismissals
from casework.system.threads import in_thread, uninterruptible
from casework.workflows.triage.incident_findings import IncidentFindings, step_key
from casework.workflows.triage.sentences import STEPS_IN_A_FINDING, finding_text, main_steps, wording
from casework.workflows.triage.templates import filled
from casework.workspace import Frontend, OpenCase, Workspace
from casework.workspace.incidents import CaseIncidents, IncidentReport
from casework.workspace.logs import CaseLogs
from casework.workspace.memory import CaseMemory

if TYPE_CHECKING:
    from casework.logs.index.connection import Connection

Grouping = Literal["rule", "host", "tactic"]
# Each mark is an entry in the ledger.
MOST_MARKED = 5000
_LONGEST_MATCHED = 160


class AlertLine(Struct, MatchedRecords, gc=False, eq=False):
    """What a list shows of one match. A run can have very many, so the rest is read only when it is wanted."""

    rule_id: str
    title: str
    level: RuleLevel
    author: str
    ref: str
    source: str
    host: str | None
    timestamp: str | None
    tactics: tuple[str, ...]
    refs: tuple[str, ...] = ()
    # These two are dropped once the start of their values is in `matched`.
    fields: dict[str, str] | None = None
    group: dict[str, str] | None = None
    matched: str = ""
    # Where its line begins in the output of the run, and the step that it is part of.
    offset: int = 0
    step: IncidentStep | None = None
    # The program of its records, "" if they have none or several, and None until `find_programs` has looked.
    program: str | None = None


class AlertGroup(Struct, frozen=True):
    """The alerts of one rule, host or tactic, the most serious first. `name` is empty if they have none."""

    key: str
    name: str
    alerts: list[AlertLine]
    rules: int
    hosts: int
    in_no_incident: int


class TriageResult(Struct, frozen=True):
    """The incidents of a triage, and the run of the rules that they come from."""

    report: IncidentReport
    run: Call
    alerts: list[AlertLine]
    # By the id of the incident and the number of the step.
    by_step: dict[tuple[str, int], list[AlertLine]]

    def of_step(self, step: IncidentStep) -> list[AlertLine]:
        return self.by_step.get((step.incident, step.step), [])

    @property
    def whole_case(self) -> bool:
        return not any(json.loads(self.run.arguments_raw or "{}").values())

    def ran_with(self, sets: Iterable[RuleSetInfo]) -> bool:
        """Return whether the sets that are on are those whose hashes the run recorded."""
        return ran_with(self.run, sets)

    def outdated(self, verdicts: "AlertVerdicts", sets: Iterable[RuleSetInfo] | None, index_key: str) -> list[str]:
        """Return a sentence for each thing that has changed since the triage. What is not given is not compared."""
        names, affected = self.report.not_triaged, self.report.call.affected or self.run.affected
        reasons = {
            f"It did not read {counted(len(names), 'source')}: {shortened(', '.join(names[:20]), 120)}.": names,
            affected or "The sources are now read differently.": affected
            or (self.whole_case and not names and index_key not in ("", self.run.index_key)),
            "The rules have changed.": sets is not None and not self.ran_with(sets),
            "The marks of what is harmless have changed.": verdicts.marks_changed,
        }
        return [sentence for sentence, applies in reasons.items() if applies]


class AlertVerdicts(Struct, frozen=True):
    """What the analyst has decided. It applies to the last triage at once, without another run."""

    marks: list[Dismissal] = []
    # The offsets of the alerts that are marked, and the steps and incidents that are harmless as a result.
    alerts: frozenset[int] = frozenset()
    steps: frozenset[tuple[str, int]] = frozenset()
    incidents: frozenset[str] = frozenset()
    # By the id of the incident.
    findings: dict[str, Finding] = {}
    marks_changed: bool = False
    # The alerts that a mark on a program may cover, once their program is known.
    undecided: list[AlertLine] = []


class TriageStatus(Struct, frozen=True):
    """What the alerts depend on. It is cheap to read, so a front end can compare it after every change."""

    grouped: Call | None = None
    # The last call of a triage if it is later than `grouped`, and is running or has failed.
    unfinished: Call | None = None
    sources: int = 0
    judged: tuple[object, ...] = ()


class CaseAlerts:
    """Reads the alerts of one case, confirms its incidents, and marks alerts as harmless in the analyst's name."""

    def __init__(self, workspace: Workspace, case: OpenCase) -> None:
        self._workspace, self._case, self._store = workspace, case, case.store
        self._incidents = CaseIncidents(case)

    async def status(self) -> TriageStatus:
        return await uninterruptible(in_thread(self._status))

    async def result(self) -> TriageResult | None:
        """Return the last triage, or None if there has been none. Raises `StoreError` if its output was altered."""
        report = await self._incidents.latest()
        return await uninterruptible(in_thread(self._result, report)) if report else None

    async def verdicts(self, result: TriageResult | None) -> AlertVerdicts:
        return await uninterruptible(in_thread(self._verdicts, result))

    async def match(self, result: TriageResult, alert: AlertLine) -> DetectionMatch:
        """Return all that the run stored about an alert."""

        def read() -> DetectionMatch:
            with self._store.output(result.run).open() as stream:
                stream.seek(alert.offset)
                return msgspec.json.decode(stream.readline(), type=DetectionMatch)

        return await uninterruptible(in_thread(read))

    async def find_programs(self, alerts: Sequence[AlertLine]) -> None:
        """Fill in the program of each alert from the events, since a match does not store it."""
        if unknown := [each for each in alerts if each.program is None]:

            def read(loader: LogLoader) -> None:
                job = partial(_programs, [ref for each in unknown for ref in each.records])
                found = loader.run_on_events(loader.case_events(), job, lambda _: None)
                for alert in unknown:
                    programs = {found[ref] for ref in alert.records if ref in found}
                    alert.program = programs.pop() if len(programs) == 1 else ""

            await CaseLogs(self._workspace, self._case).run(read, lambda _: None)

    async def confirm(self, result: TriageResult, incident: Incident) -> Finding:
        """Confirm the incident's finding, after writing one if it has none, and return it."""
        memory = CaseMemory(self._workspace, self._case)
        finding = (await self.verdicts(result)).findings.get(incident.id)
        finding = finding or await memory.add(Finding, _finding_entry(result.report, incident))
        return finding if finding.state is FindingState.CONFIRMED else await memory.confirm(finding)

    async def mark_alerts(self, alerts: Sequence[AlertLine], reason: str) -> None:
        """Mark some alerts as harmless. Raises `UsageError` if there is no reason, or if they are too many."""
        if len(alerts) > MOST_MARKED:
            raise UsageError(f"At most {MOST_MARKED:,} alerts can be marked at once. Mark their rule instead.")
        await self._mark([(each.rule_id, each.ref, "") for each in alerts], reason)

    async def mark_rule(self, rule_id: str, program: str, reason: str) -> None:
        """Mark a rule's alerts on a program as harmless, or with no program all its alerts. Raises `UsageError`."""
        await self._mark([(rule_id, "", program)], reason)

    async def take_back(self, marks: Sequence[Dismissal]) -> None:
        def withdraw() -> None:
            with self._store.database.transaction():
                for mark in marks:
                    dismissals.withdraw(self._store, mark.id, self._workspace.analyst)

        await self._store.write(withdraw)

    async def rules_not_run(self, frontend: Frontend) -> list[RuleStatus]:
        """Run the rules as a recorded call, and return those that did not run. Raises `ToolError` if it fails."""
        call = await self._case.call("detect__coverage", "{}", frontend)
        if not call.status.succeeded:
            raise ToolError(call.error or "The rules could not be listed.")

        def read() -> list[RuleStatus]:
            with self._store.output(call).open() as stream:
                statuses = msgspec.json.Decoder(RuleStatus).decode_lines(stream.read())
            return [each for each in statuses if each.state is not RuleState.RAN]

        return await uninterruptible(in_thread(read))

    async def _mark(self, scopes: list[tuple[str, str, str]], reason: str) -> None:
        await self._store.write(dismissals.add_all, self._store, scopes, reason, self._workspace.analyst)

    def _status(self) -> TriageStatus:
        store = self._store
        last = store.calls.last("tool IN ('detect__run', 'detect__incidents') AND asked_by != 'model'")
        grouped = self._incidents.last_call()
        unfinished = last and not last.status.succeeded and not (grouped and grouped.started_at > last.started_at)
        findings = store.database.rows("SELECT count(*), total(generation) FROM findings WHERE key != ''")
        judged = (store.dismissals.count(), store.dismissals.count("withdrawn_at IS NULL"), *findings)
        return TriageStatus(grouped, last if unfinished else None, store.sources.count(), judged)

    def _result(self, report: IncidentReport) -> TriageResult:
        run, steps = self._store.calls.get(report.call.origin or ""), defaultdict[str, list[IncidentStep]](list)
        for step in (step for incident in report.incidents for step in incident.steps):
            for ref in step.refs:
                steps[ref].append(step)
        result = TriageResult(report, run, [], {})
        decode, offset, output = msgspec.json.Decoder(AlertLine).decode, 0, self._store.output(run)
        for _ in output.checked(run.sha256, run.id):
            pass
        with output.open() as stream:
            for line in stream:
                result.alerts.append(alert := decode(line))
                alert.matched = " · ".join((alert.fields or alert.group or {}).values())[:_LONGEST_MATCHED]
                alert.fields = alert.group = None
                alert.offset, offset = offset, offset + len(line)
                alert.step = next((each for each in steps.get(alert.ref, ()) if _has_rule(each, alert.rule_id)), None)
                if alert.step:
                    alert.program = (alert.step.process or "") if alert.records == (alert.step.ref,) else None
                    result.by_step.setdefault((alert.step.incident, alert.step.step), []).append(alert)
        hosts = HostNames({each.host for each in result.alerts if each.host})
        for alert in result.alerts:
            # A step knows which machine a sensor's record is about.
            alert.host = (alert.step and alert.step.host) or (alert.host and hosts.name(alert.host))
        # Text keys sort several times faster than tuples, and a sort keeps the window waiting.
        result.alerts.sort(key=lambda each: f"{len(LEVELS) - LEVELS.index(each.level)}{each.timestamp}")
        return result

    def _verdicts(self, result: TriageResult | None) -> AlertVerdicts:
        marks = dismissals.listed(self._store, with_withdrawn=True)
        in_force = [each for each in marks if not each.withdrawn_at]
        if not result:
            return AlertVerdicts(in_force)
        covering = dismissals.in_force(self._store).covering
        marked = frozenset(each.offset for each in result.alerts if covering(each.rule_id, each.records, each.program))
        steps = frozenset(key for key, alerts in result.by_step.items() if all(a.offset in marked for a in alerts))
        incidents = frozenset(
            incident.id
            for incident in result.report.incidents
            if all((incident.id, step.step) in steps for step in incident.steps if is_serious(step.level))
        )
        changed = marks_changed(result.report.call, marks)
        on_programs = {each.rule_id for each in in_force if each.program}
        undecided = [each for each in result.alerts if each.rule_id in on_programs and each.program is None]
        findings = self._findings(result.report.incidents)
        return AlertVerdicts(in_force, marked, steps, incidents, findings, changed, undecided)

    def _findings(self, incidents: Sequence[Incident]) -> dict[str, Finding]:
        matcher = IncidentFindings(self._store)
        return {incident.id: finding for incident in incidents if (finding := matcher.of(incident.steps))}


def grouped_alerts(alerts: Iterable[AlertLine], by: Grouping) -> list[AlertGroup]:
    """Return the alerts in groups, the most serious first. The alerts must be in that order already."""
    groups = defaultdict[str, list[AlertLine]](list)
    for alert in alerts:
        # A rule's title tells a program that ran from one that was only present.
        of_rule = (f"{alert.rule_id} {alert.title}",)
        for key in of_rule if by == "rule" else (alert.host or "",) if by == "host" else alert.tactics or [""]:
            groups[key].append(alert)
    return [
        AlertGroup(
            key,
            members[0].title if by == "rule" else key,
            members,
            len({each.rule_id for each in members}),
            len({each.host for each in members} - {None}),
            sum(each.step is None for each in members),
        )
        for key, members in groups.items()
    ]


def unlogged_kinds(coverage: Coverage) -> dict[Topic, list[str]]:
    """Return the kinds of event that are not logged, and those that were not recognised but may be there."""
    lines = (line for line in coverage_lines(coverage) if line.topic in (Topic.NOT_LOGGED, Topic.NOT_RECOGNISED))
    return {line.topic: str(line.values["kinds"]).split("; ") for line in lines}


def missing_logs(coverage: Coverage) -> list[str]:
    """Return a sentence for each file that is empty, and each host that seems to lack a log."""
    lines = (line for line in coverage_lines(coverage) if line.topic in (Topic.NO_SECURITY_LOG, Topic.EMPTY))
    return [coverage_sentence(line) for line in lines]


def coverage_sentence(line: CoverageLine) -> str:
    return filled(wording("coverage")[line.topic], line.values)


def _programs(refs: Sequence[str], connection: "Connection") -> Generator[str, None, dict[str, str]]:
    yield "Reading the events"
    return {row.ref: row.process for row in event_rows(connection, "ref", refs) if row.process}


def _has_rule(step: IncidentStep, rule_id: str) -> bool:
    return step.rule_id == rule_id or any(each.rule_id == rule_id for each in step.other_rules)


def _finding_entry(report: IncidentReport, incident: Incident) -> MemoryEntry:
    """Return a finding that tells an incident, and cites its lines in the output."""
    cited, steps = report.cited(incident)
    told, worst = main_steps(steps, STEPS_IN_A_FINDING), main_steps(steps, 1)[0].value
    return MemoryEntry(
        text=finding_text(incident, steps),
        links=" ".join(map(str, [cited.citation, *(each.citation for each in told)])),
        technique=next(iter(worst.techniques), ""),
        severity=incident.level,
        key=step_key(worst),
    )

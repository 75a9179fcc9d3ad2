"""Write the summary for a manager. The analyst may replace its text, but not the table of facts below it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import asdict

from casework.records.detection import LEVELS
from casework.records.formatting import counted, moment, series
from casework.records.incidents import IncidentStep
from casework.records.memory import FindingState
from casework.records.report import ReportSection
from casework.reports import phrases
from casework.reports.document import Block, Paragraph, ReportCard, ReportTable, TextSpan, sentence
from casework.reports.incidents import StandingIncident
from casework.reports.phrases import inert
from casework.reports.sections import affected, recommendations, unseen
from casework.reports.sections.contents import ReportContents
from casework.reports.wording import in_markdown, said, table
from casework.workflows.triage.outline import OutlinePart, outline

_INCIDENTS_TOLD = 3
_LEADING_FINDINGS, _LONGEST_FINDING = 3, 400
_FIRST_ACTIONS, _TACTICS_NAMED = 3, 5


def section(contents: ReportContents) -> Iterator[Block]:
    case, plan = contents.case, contents.case.plan
    if contents.unconfirmed:
        yield ReportCard("warn", [Paragraph([TextSpan("Draft. ", "warn"), TextSpan(said("summary", "draft"))])])
    if case.summary_is_stale:
        now = contents.importer.edited(case.facts.in_text(_opening(contents)), None)
        yield ReportCard("warn", [*now, sentence(said("summary", "stale"), "warn")])
        contents.omissions.append(said("summary", "check_it"))
    drafted = case.draft_of_summary if plan.summary else None
    yield from contents.importer.edited(case.facts.in_text(plan.summary or standard_text(contents)), drafted)
    if drafted:
        yield sentence(inert(said("summary", "by_model", model=drafted.turn.model)), "muted")
    if not plan.summary:
        yield from _leading_findings(contents)
    rows = [[[TextSpan(name, "strong")], [fact]] for name, fact in _facts(contents)]
    yield ReportTable([("Subject", 20), ("Counted from the case", 80)], rows, "The case at a glance")


def standard_text(contents: ReportContents) -> str:
    """Return the summary that code writes, as Markdown."""
    told = [part for each in contents.incidents[:_INCIDENTS_TOLD] for part in _incident(each)]
    if (rest := len(contents.incidents) - _INCIDENTS_TOLD) > 0:
        told.append(in_markdown("summary", "more", incidents=rest))
    if actions := recommendations.urgent(contents)[:_FIRST_ACTIONS]:
        told += [said("summary", "actions"), "\n".join(f"{n}. {each}" for n, each in enumerate(actions, 1))]
    return "\n\n".join([_opening(contents), *told])


def _opening(contents: ReportContents) -> str:
    triage, count = contents.material.triage, len(contents.incidents)
    if count:
        name = "incidents" if contents.unconfirmed else "confirmed_incidents"
    elif contents.own_findings:
        name = "findings"
    elif not triage or triage.problem:
        name = "not_triaged"
    elif triage.incidents or contents.left_out:
        name = "set_aside"
    else:
        name = "calm" if unseen.rules_had_records(triage) else "nothing_checked"
    opening = in_markdown("summary", name, incidents=count, findings=len(contents.own_findings))
    may_be_more = triage and not triage.problem and phrases.triage_warnings(contents.case)
    return f"{opening} {said('summary', 'outdated')}" if may_be_more else opening


def _incident(incident: StandingIncident) -> Iterator[str]:
    steps, citations = incident.serious_steps, {each.value.step: each.citation for each in incident.cited_steps}
    hosts, accounts = affected.hosts_used(steps), affected.accounts_used(steps)
    yield in_markdown(
        "summary",
        "incident",
        name=incident.name,
        level=incident.level,
        state=incident.standing,
        period=incident.period,
        hosts=tuple(hosts),
        accounts=tuple(accounts),
        signs=series(affected.activities(_gravest(steps))),
    )
    lines, entries = outline(incident.steps), []
    entry = next(each for each in lines if each.part is OutlinePart.ENTRY)
    if entry.step:
        entries.append(f"{said('summary', 'entry')} {entry.text(markdown=True)} [{citations[entry.step.step]}].")
    else:
        entries.append(said("summary", "no_entry"))
    worst = max(steps or incident.steps, key=lambda each: LEVELS.index(each.level))
    entries.append(f"{in_markdown('summary', 'worst', **asdict(worst))} [{citations[worst.step]}].")
    if sent := [each.step for each in lines if each.part is OutlinePart.SENT and each.step]:
        entries.append(f"{in_markdown('summary', 'sent', hosts=_hosts(sent))} [{citations[sent[0].step]}].")
    else:
        entries.append(said("summary", "nothing_sent"))
    yield "\n".join(f"- {each}" for each in entries)


def _gravest(steps: Sequence[IncidentStep]) -> list[IncidentStep]:
    """Return the steps whose tactics matter most to a manager."""
    seen = {tactic for step in steps for tactic in step.tactics[:1]}
    chosen = [each for each in table("summary")["gravest"] if each in seen][:_TACTICS_NAMED]
    return [step for step in steps if set(step.tactics[:1]).intersection(chosen)]


def _hosts(steps: Sequence[IncidentStep]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each.host for each in steps if each.host))


def _leading_findings(contents: ReportContents) -> Iterator[Block]:
    worded = (each for each in contents.findings if not contents.case.only_tells_an_incident(each))
    if confirmed := [each for each in worded if each.state is FindingState.CONFIRMED]:
        yield sentence(said("summary", "leading"), "strong")
    for finding in confirmed[:_LEADING_FINDINGS]:
        quoted = phrases.quoted(contents.case, finding, _LONGEST_FINDING, cited=False)
        yield Paragraph([TextSpan(f"{finding.id} ", "strong"), TextSpan(quoted)], "•", 1)


def _facts(contents: ReportContents) -> Iterator[tuple[str, TextSpan]]:
    case, coverage, triage = contents.case, contents.material.coverage, contents.material.triage
    examined = counted(len(case.sources), "source")
    if coverage and coverage.records:
        examined = f"{counted(coverage.records, 'record')} in {examined}"
        if coverage.first and coverage.last:
            examined += f", from {moment(coverage.first)} to {moment(coverage.last)}"
    yield "Examined", TextSpan(examined)
    if triage and not triage.problem:
        confirmed = sum(each.is_confirmed for each in contents.incidents)
        as_of = ", in a triage that is not up to date" if phrases.triage_warnings(case) else ""
        yield "Incidents", TextSpan(_tally([each.level for each in contents.incidents], confirmed) + as_of)
    confirmed = sum(each.state is FindingState.CONFIRMED for each in contents.findings)
    yield "Findings", TextSpan(_tally([each.severity or "unrated" for each in contents.findings], confirmed))
    if contents.left_out:
        yield "Left out", TextSpan(contents.left_out.removeprefix("Left out: "))
    yield from _doubts(contents)
    where = f" See “{ReportSection.UNSEEN.heading}”." if contents.has(ReportSection.UNSEEN) else ""
    if warnings := unseen.warnings(contents):
        yield "Limits", TextSpan(inert(" ".join(warnings)) + where, "warn")
    else:
        yield "Limits", TextSpan(inert(" ".join([said("summary", "limits"), *unseen.missing_logs(contents)])) + where)
    yield "Record", TextSpan(phrases.verified_text(case), "good" if case.verification.ok else "bad")


def _doubts(contents: ReportContents) -> Iterator[tuple[str, TextSpan]]:
    """Yield the rows that warn about what the report's findings and answers say."""
    case = contents.case
    checks = [each.assessment for each in contents.findings if not case.only_tells_an_incident(each)]
    checks += [each.assessment for each in case.exchanges] if contents.has(ReportSection.CHAT) else []
    if count := sum(len(each.unsupported) for each in checks if each):
        yield "Unsupported", TextSpan(f"{counted(count, 'value')} in this report, in no evidence", "bad")
    if doubted := [each.id for each in contents.findings if not all(x.holds for x in case.facts.of_finding(each))]:
        yield "Changed", TextSpan(f"A fact no longer holds, or is out of date, in {', '.join(doubted)}", "bad")


def _tally(levels: Sequence[str], confirmed: int) -> str:
    """Return a count by level, as in "3 (1 critical, 2 medium), of which 1 confirmed"."""
    if not (counts := Counter(levels)):
        return "None"
    by_level = ", ".join(f"{counts[each]:,} {each}" for each in (*reversed(LEVELS), "unrated") if counts[each])
    state = "all" if confirmed == len(levels) else f"{confirmed:,}" if confirmed else "none"
    return f"{len(levels):,} ({by_level}), {state} confirmed"

"""Write what the sources and the rules could not show, so that no report reads as an all-clear."""

import re
from collections.abc import Iterator

from casework.detection.incidents.coverage import coverage_lines
from casework.records.coverage import Coverage, LogActivity, LogGap, correction_hint
from casework.records.formatting import counted
from casework.records.incidents import CoverageLine, Topic
from casework.reports import phrases
from casework.reports.document import Block, Paragraph, ReportCard, ReportTable, Spans, TextSpan, sentence
from casework.reports.material import TriageMaterial
from casework.reports.phrases import inert
from casework.reports.sections.contents import ReportContents, clock
from casework.reports.wording import said, table
from casework.workflows.triage.sentences import wording
from casework.workflows.triage.templates import filled

_LINES_OF_A_TOPIC, _MOST_GAPS, _MOST_IN_SUMMARY = 20, 10, 2
_BUSY_LOG = 100
_ABOUT_RULES = (Topic.RULES, Topic.NO_SIGMAHQ, Topic.SET_OFF, Topic.HARMLESS, Topic.MINOR, Topic.LEFT_OUT)
# A reason may end by telling the analyst what to do, which is of no use to a report's reader.
_ADVICE = re.compile(r" \([^()]*\)$")


def section(contents: ReportContents) -> Iterator[Block]:
    yield sentence(said("unseen", "about"))
    yield from warning_card(contents)
    lines, triage = coverage_of(contents), contents.material.triage
    lines += [each for each in (triage.coverage if triage else ()) if each.topic in _ABOUT_RULES]
    texts: list[str] = []
    for topic in Topic:
        about = [_sentence(each) for each in lines if each.topic is topic]
        rest = len(about) - _LINES_OF_A_TOPIC
        texts += [*about[:_LINES_OF_A_TOPIC], *([f"There are {rest:,} more like this."] if rest > 0 else [])]
    texts += _reading_notes(contents.material.coverage or Coverage())
    yield from (Paragraph([TextSpan(inert(each))], "•", 1) for each in texts)
    yield from _gaps(contents)


def warning_card(contents: ReportContents) -> Iterator[Block]:
    if serious := warnings(contents):
        yield ReportCard("warn", [sentence(inert(each), "warn") for each in serious])


def warnings(contents: ReportContents) -> list[str]:
    """Return the limits that change what the whole report is worth. The summary has them too."""
    material, found = contents.material, phrases.triage_warnings(contents.case)
    if material.problem:
        found.append(f"The logs could not be read for this report. {material.problem}")
    if material.triage and material.triage.coverage and not rules_had_records(material.triage):
        found.append(said("unseen", "no_rules"))
    if lacking := sum(each.partial for each in (material.coverage or Coverage()).files):
        found.append(f"{counted(lacking, 'file')} could not be read, or only in part.")
    return found


def missing_logs(contents: ReportContents) -> list[str]:
    """Return a sentence on each of the first few hosts that seem to lack a log."""
    return [_sentence(each) for each in coverage_of(contents) if each.topic is Topic.NO_SECURITY_LOG][:_MOST_IN_SUMMARY]


def rules_had_records(triage: TriageMaterial) -> bool:
    return any(each.values["ran"] for each in triage.coverage if each.topic is Topic.RULES)


def coverage_of(contents: ReportContents) -> list[CoverageLine]:
    """Return what the sources lack as they are now, whether or not they were triaged."""
    coverage = contents.material.coverage
    return [each for each in coverage_lines(coverage) if each.topic not in (Topic.READ, Topic.NOTE)] if coverage else []


def _sentence(line: CoverageLine) -> str:
    template = table("unseen")["topics"].get(line.topic) or wording("coverage")[line.topic]
    return filled(template, {**line.values, "reason": _ADVICE.sub("", str(line.values.get("reason")))})


def _reading_notes(coverage: Coverage) -> Iterator[str]:
    counts = [each for file in coverage.files for each in file.formats]
    totals = {
        "unparsed": sum(each.unparsed for each in counts),
        "untimed": sum(each.missing_times for each in counts),
        "damaged": sum(file.damaged for file in coverage.files),
    }
    yield from (said("unseen", name, count=count) for name, count in totals.items() if count)
    files: dict[str, list[str]] = {}
    for file in (each for each in coverage.files if not each.skipped):
        notes = [note.text.replace(correction_hint(note.assumed), "") for note in file.notes]
        for text in filter(None, [*notes, file.ambiguity]):
            files.setdefault(text, []).append(file.name)
    for text, names in list(files.items())[:_LINES_OF_A_TOPIC]:
        yield f"{text} {said('unseen', 'applies', file=names[0], others=len(names) - 1)}"
    if (rest := len(files) - _LINES_OF_A_TOPIC) > 0:
        yield f"There are {rest:,} more notes on how files were read."


def _gaps(contents: ReportContents) -> Iterator[Block]:
    activity, coverage = contents.material.activity, contents.material.coverage or Coverage()
    # A log with a handful of events is silent most of the time.
    if not (logs := [x for x in (activity.logs if activity else ()) if x.gaps and x.events >= _BUSY_LOG]):
        return
    titles = {each.format: each.title for file in coverage.files for each in file.formats}
    yield sentence(said("unseen", "gaps", logs=len(logs)))
    rows = [_gap(log, log.gaps[0], titles) for log in sorted(logs, key=lambda each: -each.events)[:_MOST_GAPS]]
    columns = [("Log", 56), ("From (UTC)", 22), ("To (UTC)", 22)]
    yield ReportTable(columns, rows, "The longest silence in each of the largest such logs")


def _gap(log: LogActivity, gap: LogGap, titles: dict[str, str]) -> list[Spans]:
    name = ": ".join(filter(None, [log.host or log.source, log.channel or titles.get(log.format, log.format)]))
    return [[TextSpan(inert(name, 300))], [TextSpan(clock(gap.start))], [TextSpan(clock(gap.end))]]

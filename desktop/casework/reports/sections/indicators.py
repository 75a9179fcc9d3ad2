"""List the values that were judged suspicious or malicious, and the names that an incident's hosts called."""

from collections.abc import Iterator
from urllib.parse import urlsplit

from casework.analysis import indicators
from casework.analysis.indicators import IndicatorKind
from casework.records.memory import Entity, EntityVerdict
from casework.reports import phrases
from casework.reports.document import Block, ReportTable, Spans, Style, TextSpan, sentence
from casework.reports.phrases import inert
from casework.reports.sections.contents import MOST_ROWS, ReportContents, table_or
from casework.reports.wording import said

_VERDICTS: dict[EntityVerdict, Style] = {EntityVerdict.MALICIOUS: "bad", EntityVerdict.SUSPICIOUS: "warn"}
_CALLING_OUT = {"command-and-control", "exfiltration"}


def section(contents: ReportContents) -> Iterator[Block]:
    judged = contents.case.indicators_of(contents.incidents)
    columns = [("Value (defanged)", 44), ("Kind", 12), ("Verdict", 24), ("Record", 20)]
    rows = [_judged(contents, each) for each in judged[:MOST_ROWS]]
    yield table_or("Nothing is judged suspicious or malicious.", columns, rows, "Values judged suspicious or malicious")
    yield from contents.limit_warning(judged, MOST_ROWS, "indicators", "The indicators export")
    if called := _called(contents):
        yield sentence(said("indicators", "called"), "muted")
        columns = [("Name (defanged)", 56), ("Seen in", 24), ("Record", 20)]
        yield ReportTable(columns, called[:MOST_ROWS], "Names that were called during the incidents")


def _judged(contents: ReportContents, entity: Entity) -> list[Spans]:
    author = phrases.judged_by(contents.case, entity)
    verdict = [TextSpan(entity.verdict, _VERDICTS[entity.verdict]), TextSpan(author and f" by {author}", "muted")]
    value = TextSpan(inert(entity.value, 1000), "code")
    return [[value], [TextSpan(entity.kind)], verdict, contents.exhibits.cite_for(entity)]


def _called(contents: ReportContents) -> list[list[Spans]]:
    """Return a row for each name in a step that calls out, unless someone has judged that name."""
    judged = {each.value.casefold() for each in contents.case.entities if each.verdict is not EntityVerdict.UNKNOWN}
    rows: dict[str, list[Spans]] = {}
    for incident in contents.incidents:
        for step in (each for each in incident.serious_steps if _CALLING_OUT & set(each.tactics)):
            own = {(each or "").casefold() for each in (step.host, step.user, step.origin)}
            for name in (each for each in _names(step.summary) if each not in rows.keys() | judged | own):
                place = TextSpan(f"{incident.name}, step {step.step}")
                rows[name] = [[TextSpan(inert(name, 300), "code")], [place], [contents.exhibits.record(step.ref)]]
    return list(rows.values())


def _names(text: str) -> Iterator[str]:
    for found in indicators.find(text):
        host = indicators.parse(urlsplit(found.value).hostname or "") if found.kind is IndicatorKind.URL else found
        if host and host.kind is IndicatorKind.DOMAIN and not indicators.is_file_name(host.value):
            yield host.value

"""Write the findings, by severity unless the analyst has ordered them."""

from collections.abc import Iterator

from casework.analysis.citations import Citation
from casework.records.claims import Assessment, remark
from casework.records.memory import Finding, FindingState
from casework.records.report import ReportSection
from casework.reports import phrases
from casework.reports.document import Block, Paragraph, ReportCard, TextSpan, sentence
from casework.reports.phrases import inert
from casework.reports.sections.contents import MOST_ROWS, ReportContents
from casework.reports.sections.incidents import level_span
from casework.reports.snapshot import role
from casework.reports.techniques import current_id, technique_name
from casework.reports.wording import said

_MOST_WARNINGS = 6


def section(contents: ReportContents) -> Iterator[Block]:
    if not contents.findings:
        yield sentence("There is no finding.", "muted")
    if any(each.state is FindingState.DRAFT for each in contents.findings):
        yield sentence(said("findings", "drafts"), "muted")
    # A confirmed finding is never cut.
    drafts = [each.id for each in contents.findings if each.state is FindingState.DRAFT]
    cut = set(drafts[MOST_ROWS:])
    yield from (_card(contents, each) for each in contents.findings if each.id not in cut)
    yield from contents.limit_warning(drafts, MOST_ROWS, "draft findings", "The case")
    if contents.left_out:
        yield sentence(contents.left_out, "muted")


def _card(contents: ReportContents, finding: Finding) -> ReportCard:
    confirmed = finding.state is FindingState.CONFIRMED
    head = [TextSpan(f"{finding.id} · {'Confirmed' if confirmed else 'DRAFT'}", "good" if confirmed else "warn")]
    head += [TextSpan(" · "), level_span(finding.severity)] if finding.severity else []
    details = ["", f"{finding.confidence} confidence", *_technique(finding), f"written by {role(finding.author)}"]
    blocks: list[Block] = [Paragraph([*head, TextSpan(" · ".join(details), "muted")]), *_statement(contents, finding)]
    if finding.affected:
        blocks.append(sentence(inert(phrases.affected(finding)), "warn"))
    if finding.evidence:
        blocks.append(Paragraph([TextSpan("Evidence: ", "strong"), *contents.exhibits.cite_for(finding)]))
    else:
        blocks.append(sentence("It cites no evidence.", "warn"))
    if challenge := finding.challenge:
        label = TextSpan(f"{challenge.label}: ", "warn" if challenge.casts_doubt else "strong")
        reason = contents.importer.plain(challenge.reason)
        checks = contents.exhibits.cite(Citation(each) for each in challenge.evidence if challenge.casts_doubt)
        blocks.append(Paragraph([label, *reason, TextSpan(" "), *checks]))
    if finding.assessment and not contents.case.only_tells_an_incident(finding):
        blocks += _warnings(finding.assessment)
    return ReportCard("good" if confirmed else "warn", blocks)


def _technique(finding: Finding) -> list[str]:
    if not (technique := finding.technique):
        return []
    name = technique_name(current_id(technique))
    return [inert(f"ATT&CK {technique}" + ("" if name == current_id(technique) else f" {name}"))]


def _statement(contents: ReportContents, finding: Finding) -> Iterator[Block]:
    observation, interpretation = contents.case.facts.in_finding(finding)
    claims = finding.assessment.claims if finding.assessment else ()
    if not contents.case.only_tells_an_incident(finding):
        yield from contents.importer.finding(observation, claims)
    elif contents.has(ReportSection.INCIDENTS):
        incident = contents.incident_of[finding.id]
        yield sentence(inert(f"{incident.incident.title}."), "strong")
        yield sentence(inert(f"It is told in full as {incident.name.lower()}. Rules by {incident.authors}."))
    else:
        yield from (sentence(inert(line)) for line in observation.text.splitlines())
    if finding.interpretation:
        yield from contents.importer.finding(interpretation, claims, [TextSpan("Interpretation: ", "strong")])


def _warnings(assessment: Assessment) -> Iterator[Block]:
    """Yield the claim check's warnings, and its caveats on the cited results."""
    warnings = list(dict.fromkeys(map(remark, assessment.warnings)))
    if (rest := len(warnings) - _MOST_WARNINGS) > 0:
        warnings[_MOST_WARNINGS:] = [f"There are {rest:,} more like these."]
    yield from (Paragraph([TextSpan(inert(each), "bad")], "•", 1) for each in warnings)
    caveats = dict.fromkeys(each.text for each in assessment.caveats)
    yield from (Paragraph([TextSpan(inert(each), "muted")], "•", 1) for each in list(caveats)[:_MOST_WARNINGS])

"""Provide the wording that several formats share, and make untrusted text safe to show in a report."""

import re

from casework.analysis.indicators import defang
from casework.records.formatting import series, shortened, visible
from casework.records.memory import Entity, Finding, TimelineEvent
from casework.records.placed_facts import Prose
from casework.reports.snapshot import CaseSnapshot, role

# What a ticket system or a viewer would still link after defanging: other schemes, and hosts with no known suffix.
_STILL_LINKED = re.compile(r"(?i)(?<!hxxp)(?<!hxxps)(?<!fxp)(?<!\[):(?=//)|(?<=www)\.|(?<=mailto):|(?<=xmpp):")
_LINE_BREAKS = re.compile(r"[\r\n\t]+")


def one_line(text: str) -> str:
    return visible(_LINE_BREAKS.sub(" ", text))


def inert(text: str, limit: int = 0) -> str:
    """Return the text on one line, with hidden characters escaped and indicators defanged. `limit` shortens it."""
    return _STILL_LINKED.sub(r"[\g<0>]", defang(one_line(shortened(text, limit) if limit else text)))


def verified_text(snapshot: CaseSnapshot) -> str:
    """Return a sentence that says whether the case verified."""
    if snapshot.verification.ok:
        return "The record verified at export."
    return "The record did NOT verify at export, so its contents may have been altered."


def ledger_head(snapshot: CaseSnapshot) -> str:
    return f"Ledger head: entry {snapshot.head.seq}, hash {snapshot.head.hash}"


def omitted_findings(snapshot: CaseSnapshot) -> str:
    """Return a sentence that counts what the analyst has set aside, which exports omit, or "" if there is nothing."""
    return f"Left out: {series(snapshot.set_aside)}." if snapshot.set_aside else ""


def triage_warnings(snapshot: CaseSnapshot) -> list[str]:
    """Return the sentences that say why an export's incidents may not be all that the rules would find now."""
    if snapshot.unfinished_triage:
        return [snapshot.unfinished_triage]
    if not (triage := snapshot.material.triage):
        return ["The detection rules have not been run on the sources."] if snapshot.sources else []
    if triage.problem:
        return [inert(f"The last triage cannot be read, so its incidents are missing. {triage.problem}")]
    return [inert(" ".join(["The last triage is out of date.", *triage.outdated]))] if triage.outdated else []


def judged_by(snapshot: CaseSnapshot, entity: Entity) -> str:
    """Return the role of the author who gave an entity its verdict, or "" if there is none."""
    return role(author) if (author := snapshot.verdict_author(entity)) else ""


def affected(item: Finding | TimelineEvent) -> str:
    """Return the warning for an item whose source is now read differently, or "" for any other item."""
    return item.affected and f"Affected: {item.affected}"


def _warnings(finding: Finding) -> list[str]:
    """Return the warnings that must be shown wherever a finding is quoted."""
    doubt = [finding.challenge.told] if finding.challenge and finding.challenge.casts_doubt else []
    if finding.assessment is None:
        return doubt if finding.evidence else ["It cites no evidence."]
    claims = finding.assessment.claims
    return doubt + [
        f"{claim.verdict.capitalize()}: {claim.value} {claim.note}." for claim in claims if claim.verdict.warns
    ]


def quoted(snapshot: CaseSnapshot, finding: Finding, limit: int = 0, *, cited: bool = True) -> str:
    """Return a finding's observation with its citations and warnings, as one line of defanged text.

    `limit` shortens the author's own words. A fact is given whole, since its end may qualify it.
    """
    if snapshot.only_tells_an_incident(finding):
        told = next(each for each in snapshot.incidents if each.finding and each.finding.id == finding.id)
        return inert(
            f"{told.name}: {told.incident.title}. Rules by {told.authors}. [{told.citation}] {affected(finding)}"
        ).strip()
    observation, interpretation = snapshot.facts.in_finding(finding)
    parts = [*observation.parts(), *(each for each in interpretation.facts if not each.holds)]
    said = [inert(part.text, limit) if isinstance(part, Prose) else inert(part.plain) for part in parts]
    others = [each for each in finding.evidence if each not in {shown.fact.id for shown in observation.facts}]
    evidence = f"[{', '.join(others)}]" if others and cited else ""
    return " ".join(filter(None, [*said, *map(inert, [evidence, affected(finding), *_warnings(finding)])]))

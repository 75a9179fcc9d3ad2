"""Wording that several formats share, and the spelling of untrusted text in all that people read."""

import re

from casework.analysis.indicators import defang
from casework.records.formatting import counted, shortened, visible
from casework.records.memory import Entity, Finding, FindingState
from casework.reports.snapshot import CaseSnapshot, role

# What a ticket system or a viewer would still make a link of: other schemes, and hosts with no known suffix.
_STILL_LIVE = re.compile(r"(?i)(?<!hxxp)(?<!hxxps)(?<!fxp)(?<!\[):(?=//)|(?<=www)\.|(?<=mailto):|(?<=xmpp):")
_LINE_BREAKS = re.compile(r"[\r\n\t]+")


def one_line(text: str) -> str:
    return visible(_LINE_BREAKS.sub(" ", text))


def inert(text: str, limit: int = 0) -> str:
    """On one line, with hidden characters spelled out and indicators defanged."""
    return _STILL_LIVE.sub(r"[\g<0>]", defang(one_line(shortened(text, limit) if limit else text)))


def standing(snapshot: CaseSnapshot) -> str:
    if snapshot.verification.ok:
        return "The record verified at export."
    return "The record did NOT verify at export, so its contents may have been altered."


def ledger_head(snapshot: CaseSnapshot) -> str:
    return f"Ledger head: entry {snapshot.head.seq}, hash {snapshot.head.hash}"


def set_aside(snapshot: CaseSnapshot) -> str:
    """Counts the findings that no export shows, or is empty."""
    states = (FindingState.REJECTED, FindingState.REPLACED)
    parts = [counted(len(found), f"{state} finding") for state in states if (found := snapshot.findings[state])]
    return f"Left out: {' and '.join(parts)}." if parts else ""


def judged_by(snapshot: CaseSnapshot, entity: Entity) -> str:
    return role(judge) if (judge := snapshot.judge(entity)) else ""


def doubts(finding: Finding) -> list[str]:
    """What must go with a finding wherever it is quoted."""
    if finding.assessment is None:
        return [] if finding.evidence else ["It cites no evidence."]
    claims = finding.assessment.claims
    return [f"{claim.verdict.capitalize()}: {claim.value} {claim.note}." for claim in claims if claim.verdict.warns]


def quoted(finding: Finding, limit: int = 0) -> str:
    """A finding's observation with its citations and doubts, as inert text."""
    cited = f"[{', '.join(finding.evidence)}]" if finding.evidence else ""
    return " ".join(filter(None, [inert(finding.observation, limit), *map(inert, [cited, *doubts(finding)])]))

"""Export the techniques of the findings and incidents as a layer for ATT&CK Navigator, in its layer format 4.5."""

from collections.abc import Sequence

from casework.records.exports import Rendering
from casework.records.formatting import counted
from casework.records.incidents import IncidentStep
from casework.records.memory import Finding, FindingState
from casework.reports import phrases, text_rendering
from casework.reports.incidents import StandingIncident, step_text
from casework.reports.snapshot import CaseSnapshot
from casework.reports.techniques import attack_version, current_id
from casework.system.home import resource_table

_MOST_STEPS = 10


def render(snapshot: CaseSnapshot) -> Rendering:
    styles = resource_table("reports/styles.toml")["layer"]
    techniques: dict[str, list[tuple[FindingState, str]]] = {}
    for finding in snapshot.standing_findings:
        techniques.setdefault(current_id(finding.technique), []).append((finding.state, _comment(snapshot, finding)))
    for incident in snapshot.incidents:
        for technique, steps in incident.techniques().items():
            techniques.setdefault(technique, []).append((incident.state, _steps_comment(incident, steps)))
    unmapped = techniques.pop("", [])
    omissions: tuple[str, ...] = (
        (f"Left out: {counted(len(unmapped), 'finding')} with no technique.",) if unmapped else ()
    )
    omissions += tuple(phrases.triage_warnings(snapshot))
    warning = "" if snapshot.verification.ok else ", record NOT verified"
    layer = {
        "name": f"{phrases.inert(snapshot.info.title)} ({snapshot.marking}{warning})",
        "versions": {"attack": attack_version(), "layer": "4.5", "navigator": "5.1.0"},
        "domain": "enterprise-attack",
        "description": " ".join([phrases.verified_text(snapshot), f"{phrases.ledger_head(snapshot)}.", *omissions]),
        "layout": {"layout": "side", "showID": True, "showName": True, "expandedSubtechniques": "annotated"},
        "techniques": [_cell(technique, found) for technique, found in sorted(techniques.items())],
        "legendItems": [{"label": style["label"], "color": style["color"]} for style in styles.values()],
    }
    return text_rendering.of_json(layer, omissions)


def _cell(technique: str, found: Sequence[tuple[FindingState, str]]) -> dict[str, object]:
    """Return a technique's entry. It is shown as confirmed if anything that has it is."""
    is_confirmed = any(state is FindingState.CONFIRMED for state, _ in found)
    state = FindingState.CONFIRMED if is_confirmed else FindingState.DRAFT
    style = resource_table("reports/styles.toml")["layer"][state]
    return {
        "techniqueID": technique,
        "score": style["score"],
        "color": style["color"],
        "comment": "\n".join(comment for _, comment in found),
        "metadata": [{"name": "State", "value": state}],
    }


def _steps_comment(incident: StandingIncident, steps: Sequence[IncidentStep]) -> str:
    lines = [f"{incident.name} ({incident.state}), step {x.step}: {step_text(x)}" for x in steps[:_MOST_STEPS]]
    lines += [f"And {counted(len(steps) - _MOST_STEPS, 'more step')}."] if len(steps) > _MOST_STEPS else []
    return "\n".join(map(phrases.inert, lines))


def _comment(snapshot: CaseSnapshot, finding: Finding) -> str:
    revoked = "" if current_id(finding.technique) == finding.technique else f", recorded as {finding.technique}"
    return f"{finding.id} ({finding.state}{revoked}): {phrases.quoted(snapshot, finding, 400)}"

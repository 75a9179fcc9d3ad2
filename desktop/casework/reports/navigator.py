"""Export the findings' techniques as a layer for ATT&CK Navigator, in its layer format 4.5."""

from casework.records.exports import Rendering
from casework.records.formatting import counted
from casework.records.memory import Finding, FindingState
from casework.reports import phrases, text_rendering
from casework.reports.snapshot import CaseSnapshot
from casework.reports.techniques import attack_version, current_id
from casework.system.home import resource_table


def render(snapshot: CaseSnapshot) -> Rendering:
    styles = resource_table("reports/styles.toml")["layer"]
    # Confirmed findings come first, because the first finding of a technique sets its score and colour.
    findings = [*snapshot.findings[FindingState.CONFIRMED], *snapshot.findings[FindingState.DRAFT]]
    techniques: dict[str, list[Finding]] = {}
    for finding in findings:
        techniques.setdefault(current_id(finding.technique), []).append(finding)
    unmapped = techniques.pop("", [])
    omissions = (f"Left out: {counted(len(unmapped), 'finding')} with no technique.",) if unmapped else ()
    warning = "" if snapshot.verification.ok else ", record NOT verified"
    layer = {
        "name": f"{phrases.inert(snapshot.info.title)} ({snapshot.marking}{warning})",
        "versions": {"attack": attack_version(), "layer": "4.5", "navigator": "5.1.0"},
        "domain": "enterprise-attack",
        "description": " ".join([phrases.verified_text(snapshot), f"{phrases.ledger_head(snapshot)}.", *omissions]),
        "layout": {"layout": "side", "showID": True, "showName": True, "expandedSubtechniques": "annotated"},
        "techniques": [
            {
                "techniqueID": technique,
                "score": styles[found[0].state]["score"],
                "color": styles[found[0].state]["color"],
                "comment": "\n".join(_comment(snapshot, each) for each in found),
                "metadata": [{"name": "State", "value": found[0].state}],
            }
            for technique, found in sorted(techniques.items())
        ],
        "legendItems": [{"label": style["label"], "color": style["color"]} for style in styles.values()],
    }
    return text_rendering.of_json(layer, omissions)


def _comment(snapshot: CaseSnapshot, finding: Finding) -> str:
    revoked = "" if current_id(finding.technique) == finding.technique else f", recorded as {finding.technique}"
    return f"{finding.id} ({finding.state}{revoked}): {phrases.quoted(snapshot, finding, 400)}"

"""The findings' techniques as a layer for ATT&CK Navigator, in its layer format 4.5."""

from casework.records.exports import Rendering
from casework.records.formatting import counted
from casework.records.memory import Finding, FindingState
from casework.reports import phrases, previews
from casework.reports.snapshot import CaseSnapshot
from casework.reports.techniques import attack_version, current_id
from casework.system.home import resource_table


def render(snapshot: CaseSnapshot) -> Rendering:
    looks = resource_table("reports/styles.toml")["layer"]
    # Confirmed ones come first, so the first finding of a technique gives its look.
    findings = [*snapshot.findings[FindingState.CONFIRMED], *snapshot.findings[FindingState.DRAFT]]
    techniques: dict[str, list[Finding]] = {}
    for finding in findings:
        techniques.setdefault(current_id(finding.technique), []).append(finding)
    unplaced = techniques.pop("", [])
    omissions = (f"Left out: {counted(len(unplaced), 'finding')} with no technique.",) * bool(unplaced)
    warning = "" if snapshot.verification.ok else ", record NOT verified"
    layer = {
        "name": f"{phrases.inert(snapshot.info.title)} ({snapshot.marking}{warning})",
        "versions": {"attack": attack_version(), "layer": "4.5", "navigator": "5.1.0"},
        "domain": "enterprise-attack",
        "description": " ".join([phrases.standing(snapshot), f"{phrases.ledger_head(snapshot)}.", *omissions]),
        "layout": {"layout": "side", "showID": True, "showName": True, "expandedSubtechniques": "annotated"},
        "techniques": [
            {
                "techniqueID": technique,
                "score": looks[found[0].state]["score"],
                "color": looks[found[0].state]["color"],
                "comment": "\n".join(map(_comment, found)),
                "metadata": [{"name": "State", "value": found[0].state}],
            }
            for technique, found in sorted(techniques.items())
        ],
        "legendItems": [{"label": look["label"], "color": look["color"]} for look in looks.values()],
    }
    return previews.of_json(layer, omissions)


def _comment(finding: Finding) -> str:
    revoked = "" if current_id(finding.technique) == finding.technique else f", recorded as {finding.technique}"
    return f"{finding.id} ({finding.state}{revoked}): {phrases.quoted(finding, 400)}"

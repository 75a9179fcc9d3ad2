"""Export a STIX 2.1 bundle: a report with its incidents, indicators, confirmed findings and techniques."""

import uuid
from collections.abc import Iterator, Sequence
from typing import Any

from casework.analysis.indicators import IndicatorKind, parse
from casework.records.calls import Author
from casework.records.cases import Tlp
from casework.records.exports import Rendering
from casework.records.formatting import counted
from casework.records.memory import Entity, EntityKind, EntityVerdict, Finding, FindingState, Level
from casework.reports import phrases, text_rendering
from casework.reports.incidents import StandingIncident, step_text
from casework.reports.markdown import escaped
from casework.reports.phrases import inert
from casework.reports.snapshot import CaseSnapshot
from casework.reports.techniques import current_id, technique_name
from casework.workflows.triage.incident_findings import step_key

Json = dict[str, Any]

_MOST_STEPS = 100
_NAMESPACE = uuid.UUID("3f0d6a52-7c1b-4e89-a5d4-91b27c60e8f3")
# The markings of TLP 2.0, whose ids and date OASIS has fixed.
_TLP_EXTENSION = "extension-definition--60a3c5c5-0d10-413e-aab3-9e08dde9e88d"
_TLP_CREATED = "2022-10-01T00:00:00.000Z"
_MARKINGS = {
    Tlp.CLEAR: "marking-definition--94868c89-83c2-464b-929b-a1a8aa3c8487",
    Tlp.GREEN: "marking-definition--bab4a63c-aed9-4cf5-a766-dfca5abac2bb",
    Tlp.AMBER: "marking-definition--55d920b0-5e8b-4f79-9ee9-91f868d9b421",
    Tlp.RED: "marking-definition--e828b379-4e03-4974-9ac4-e53a884c97c1",
}
_HASHES = {32: "MD5", 40: "SHA-1", 64: "SHA-256", 128: "SHA-512"}
_PROPERTIES = {EntityKind.DOMAIN: "domain-name:value", EntityKind.URL: "url:value", EntityKind.FILE: "file:name"}
# The standard's own scale for these three words.
_CONFIDENCE = {Level.LOW: 15, Level.MEDIUM: 50, Level.HIGH: 85}


def render(snapshot: CaseSnapshot) -> Rendering:
    judged = [each for each in snapshot.indicators if snapshot.verdict_author(each) in (Author.ANALYST, Author.COMMAND)]
    indicators = [_indicator(snapshot, entity, name) for entity in judged if (name := _property(entity))]
    exported = list(filter(_property, judged))
    confirmed = snapshot.findings[FindingState.CONFIRMED]
    ids = dict.fromkeys(current_id(each.technique) for each in confirmed if each.technique)
    ids |= dict.fromkeys(technique for each in snapshot.incidents for technique in each.techniques())
    incidents = [each for incident in snapshot.incidents for each in _incident(snapshot, incident, exported)]
    techniques = [_technique(snapshot, each) for each in ids]
    producer = _object(snapshot, "identity", name="Casework", identity_class="system")
    notes = [_note(snapshot, finding) for finding in confirmed]
    contents = [producer, *indicators, *techniques, *notes, *incidents]
    omissions = tuple(_omissions(snapshot, len(judged), len(indicators)))
    report = _object(
        snapshot,
        "report",
        name=inert(snapshot.info.title),
        description=" ".join([phrases.verified_text(snapshot), f"{phrases.ledger_head(snapshot)}.", *omissions]),
        published=snapshot.changed_at,
        object_refs=[each["id"] for each in contents],
    )
    bundle = {"type": "bundle", "id": _id(snapshot, "bundle", snapshot.head.hash)}
    return text_rendering.of_json(bundle | {"objects": [report, *contents, _marking(snapshot)]}, omissions)


def _omissions(snapshot: CaseSnapshot, judged: int, exported: int) -> Iterator[str]:
    for count, noun, reason in (
        (len(snapshot.indicators) - judged, "indicator", " that neither the analyst nor triage judged"),
        (judged - exported, "indicator", " of a kind that STIX has no pattern for"),
        (len(snapshot.findings[FindingState.DRAFT]), "draft finding", ""),
    ):
        if count:
            yield f"Left out: {counted(count, noun)}{reason}."
    yield from phrases.triage_warnings(snapshot)


def _id(snapshot: CaseSnapshot, kind: str, key: str = "") -> str:
    """Return an id that is the same in every export of a case, so that a platform updates what it imported before."""
    return f"{kind}--{uuid.uuid5(_NAMESPACE, f'{snapshot.info.uid}/{kind}/{key}')}"


def _object(
    snapshot: CaseSnapshot, kind: str, key: str = "", created: str = "", *, label: str = "", **properties: object
) -> Json:
    created = created or snapshot.info.created_at
    labels = list(filter(None, [label, "" if snapshot.verification.ok else "record-not-verified"]))
    return {
        "type": kind,
        "spec_version": "2.1",
        "id": _id(snapshot, kind, key),
        "created": created,
        "modified": max(created, snapshot.changed_at),
        "created_by_ref": _id(snapshot, "identity"),
        **properties,
        **({"labels": labels} if labels else {}),
        "object_marking_refs": [_MARKINGS[snapshot.info.tlp]],
    }


def _marking(snapshot: CaseSnapshot) -> Json:
    return {
        "type": "marking-definition",
        "spec_version": "2.1",
        "id": _MARKINGS[snapshot.info.tlp],
        "created": _TLP_CREATED,
        "name": snapshot.marking,
        "extensions": {_TLP_EXTENSION: {"extension_type": "property-extension", "tlp_2_0": snapshot.info.tlp.lower()}},
    }


def _property(entity: Entity) -> str | None:
    """Return the STIX property that a pattern compares the entity's value with, or None if there is none."""
    found = parse(entity.value)
    match entity.kind, found and found.kind:
        case EntityKind.ADDRESS, _:
            return "ipv6-addr:value" if ":" in entity.value else "ipv4-addr:value"
        case EntityKind.HASH, IndicatorKind.HASH:
            return f"file:hashes.'{_HASHES[len(entity.value)]}'"
        case EntityKind.ACCOUNT, indicator_kind:
            return "email-addr:value" if indicator_kind is IndicatorKind.EMAIL else "user-account:account_login"
        case EntityKind.HOST, IndicatorKind.DOMAIN:
            return _PROPERTIES[EntityKind.DOMAIN]
    return _PROPERTIES.get(entity.kind)


def _indicator(snapshot: CaseSnapshot, entity: Entity, name: str) -> Json:
    literal = entity.value.replace("\\", "\\\\").replace("'", "\\'")
    evidence = f" Evidence: {', '.join(entity.evidence)}." if entity.evidence else ""
    return _object(
        snapshot,
        "indicator",
        entity.id,
        entity.created_at,
        name=inert(entity.value, 200),
        description=f"Judged {entity.verdict} by {phrases.judged_by(snapshot, entity)}.{evidence}",
        indicator_types=["malicious-activity" if entity.verdict is EntityVerdict.MALICIOUS else "anomalous-activity"],
        pattern=f"[{name} = '{literal}']",
        pattern_type="stix",
        valid_from=entity.created_at,
    )


def _incident(snapshot: CaseSnapshot, told: StandingIncident, judged: Sequence[Entity]) -> Iterator[Json]:
    """Yield an incident, and its relationships to its techniques and indicators."""
    # Its number and its finding can change in the next triage.
    key = step_key(told.steps[0])
    state = f"It is {told.standing}" if told.is_confirmed else "DRAFT: found by rules, and not confirmed"
    steps = [f"{each.start or 'No time'}: {step_text(each)}" for each in told.serious_steps]
    lines = [f"{state}. Its level is {told.level}. It took place {told.period}.", *steps[:_MOST_STEPS]]
    lines += [f"And {counted(len(steps) - _MOST_STEPS, 'more step')}."] if len(steps) > _MOST_STEPS else []
    description = "\n\n".join(escaped(inert(line)) for line in [*lines, f"Rules by {told.authors}."])
    label = "confirmed" if told.is_confirmed else "not-confirmed"
    yield _object(snapshot, "incident", key, label=label, name=inert(told.incident.title), description=description)
    related = [_id(snapshot, "attack-pattern", each) for each in told.techniques()]
    related += [_id(snapshot, "indicator", each.id) for each in judged if each.value in told.incident.addresses]
    for target in related:
        ends = {"source_ref": _id(snapshot, "incident", key), "target_ref": target}
        yield _object(snapshot, "relationship", f"{key} {target}", label=label, relationship_type="related-to", **ends)


def _technique(snapshot: CaseSnapshot, technique: str) -> Json:
    url = f"https://attack.mitre.org/techniques/{technique.replace('.', '/')}"
    reference = {"source_name": "mitre-attack", "external_id": technique, "url": url}
    return _object(
        snapshot, "attack-pattern", technique, name=technique_name(technique), external_references=[reference]
    )


def _note(snapshot: CaseSnapshot, finding: Finding) -> Json:
    about = [_id(snapshot, "report")]
    if finding.technique:
        about.append(_id(snapshot, "attack-pattern", current_id(finding.technique)))
    interpretation = snapshot.facts.in_finding(finding)[1].plain(" ")
    meaning = interpretation and f" Interpretation: {inert(interpretation)}"
    return _object(
        snapshot,
        "note",
        finding.id,
        finding.created_at,
        abstract=f"Confirmed finding {finding.id}",
        # Platforms render a note as Markdown.
        content=escaped(f"Observation: {phrases.quoted(snapshot, finding)}{meaning}"),
        confidence=_CONFIDENCE[finding.confidence],
        object_refs=about,
    )

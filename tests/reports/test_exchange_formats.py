"""CSV, STIX and the ATT&CK layer, as the programs that take them in read them."""

import re
from datetime import UTC, datetime

import pytest
import stix2

from casework.records.cases import Tlp
from casework.records.memory import Entity, Finding, MemoryEntry
from casework.system.home import resource_table
from casework.workspace import resource
from casework.workspace.memory import CaseMemory
from tests.reports.exported import export, investigate, parsed, rows
from tests.support.scripted_model import call, says


def objects(desk, kind):
    bundle = stix2.parse(export(desk, "stix").decode(), allow_custom=False, version="2.1")
    return [each for each in bundle.objects if each.type == kind]


async def test_the_tables_hold_events_in_order_and_entities_worst_first(desk, log):
    await investigate(desk, log)

    events, entities = rows(desk, "timeline"), rows(desk, "indicators")

    assert [(row["message"], datetime.fromisoformat(row["datetime"]), row["timestamp_desc"]) for row in events] == [
        ("First guess", datetime(2026, 3, 9, 6, 20, 11, tzinfo=UTC), "Event time"),
        ("Login from 203.0.113.77", datetime(2026, 3, 9, 6, 21, 44, tzinfo=UTC), "Event time"),
    ]
    assert [(row["value"], row["verdict"], row["judged_by"]) for row in entities] == [
        ("203.0.113.77", "malicious", "analyst"),
        ("deploy", "unknown", ""),
    ]


async def test_the_layer_tells_confirmed_from_draft(desk, log):
    await investigate(desk, log)

    layer = parsed(desk, "navigator")

    legend = {item["color"]: item["label"] for item in layer["legendItems"]}
    assert (layer["versions"]["layer"], layer["domain"]) == ("4.5", "enterprise-attack")
    assert {each["techniqueID"]: legend[each["color"]] for each in layer["techniques"]} == {
        "T1078": "Confirmed finding",
        "T1110.001": "Draft finding, not confirmed",
    }


async def test_stix_is_valid_marked_and_keeps_its_ids(desk, log):
    await investigate(desk, log)
    before = parsed(desk, "stix")
    assert parsed(desk, "stix") == before

    await desk.case.amend(desk.case.info, tlp=Tlp.CLEAR)

    *marked, marking = parsed(desk, "stix")["objects"]
    assert [each["id"] for each in marked] == [each["id"] for each in before["objects"][:-1]]
    assert [each["type"] for each in marked] == ["report", "identity", "indicator", "attack-pattern", "note"]
    assert {reference for each in marked for reference in each["object_marking_refs"]} == {marking["id"]}
    assert [each.name for each in objects(desk, "marking-definition")] == ["TLP:CLEAR"]
    assert marking["id"] != before["objects"][-1]["id"] and marked[0]["modified"] > before["objects"][0]["modified"]


async def test_each_kind_has_its_pattern_and_no_value_leaves_its_quotes(desk):
    wanted = {
        ("address", "2001:db8::1"): "[ipv6-addr:value = '2001:db8::1']",
        ("domain", "bad.example"): "[domain-name:value = 'bad.example']",
        ("hash", "ab" * 32): f"[file:hashes.'SHA-256' = '{'ab' * 32}']",
        ("account", "a@bad.example"): "[email-addr:value = 'a@bad.example']",
        ("url", "http://bad.example/it's"): r"[url:value = 'http://bad.example/it\'s']",
        ("file", r"a\'] OR [file:name = 'b"): r"[file:name = 'a\\\'] OR [file:name = \'b']",
        ("other", "a mutex"): None,
    }
    for kind, value in wanted:
        await CaseMemory(desk.workspace, desk.case).add(
            Entity, MemoryEntry(text=value, kind=kind, verdict="suspicious")
        )

    assert {each.pattern for each in objects(desk, "indicator")} == set(wanted.values()) - {None}
    assert "1 indicator of a kind that STIX has no pattern for" in objects(desk, "report")[0].description


@pytest.mark.slow
async def test_a_models_verdict_makes_no_stix_indicator_until_the_analyst_gives_one(desk, model):
    memory = CaseMemory(desk.workspace, desk.case)
    await memory.add(Entity, MemoryEntry(text="192.0.2.9"))
    model.script(call("memory__update", id="X1", field="verdict", value="suspicious"), says("Done."))
    await desk.ask()
    tagged = await memory.edit(await memory.get("X1"), MemoryEntry(tags="seen"))

    assert (objects(desk, "indicator"), rows(desk, "indicators")[0]["judged_by"]) == ([], "model")

    await memory.edit(tagged, MemoryEntry(verdict="malicious"))
    assert [each.indicator_types for each in objects(desk, "indicator")] == [["malicious-activity"]]


async def test_a_revoked_technique_is_exported_under_the_id_that_replaced_it(desk):
    memory = CaseMemory(desk.workspace, desk.case)
    for technique in ("T1070.001", "T1685.005", "T1562.001", "T1562.008", "T1562.007", "T1086"):
        await memory.confirm(await memory.add(Finding, MemoryEntry(text=f"Seen as {technique}", technique=technique)))

    layer, patterns = parsed(desk, "navigator"), objects(desk, "attack-pattern")

    cells = {each["techniqueID"]: each["comment"] for each in layer["techniques"]}
    assert list(cells) == ["T1059.001", "T1685", "T1685.002", "T1685.005", "T1686.001"]
    assert "F1 (confirmed, recorded as T1070.001)" in cells["T1685.005"] and "F2 (confirmed)" in cells["T1685.005"]
    assert layer["versions"]["attack"] == "20"
    names = {each.external_references[0].external_id: each.name for each in patterns}
    assert (sorted(names), len(patterns), names["T1685.005"]) == (list(cells), 5, "Clear Windows Event Logs")
    assert {note.object_refs[1] for note in objects(desk, "note")} == {each.id for each in patterns}


def test_triage_the_skills_and_replacements_use_only_current_techniques():
    attack = resource_table("reports/attack.toml")
    files = [*resource("triage").glob("*.toml"), *resource("skills").rglob("*.md")]
    used = {each for file in files for each in re.findall(r"T1\d{3}(?:\.\d{3})?", file.read_text(encoding="utf-8"))}

    assert used and used | set(attack["replacements"].values()) <= attack["names"].keys()
    assert not attack["names"].keys() & attack["replacements"].keys()

"""Lists of indicators, the search for them, and the commands `/sweep` and `/rules`."""

import json
from contextlib import closing
from functools import partial
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest
from msgspec.structs import replace

from casework.claims import check
from casework.detection.sweep import lists
from casework.detection.sweep.lists import IndicatorList
from casework.detection.sweep.search import sweep_events
from casework.records.calls import CallStatus
from casework.records.errors import ToolError, UsageError
from casework.records.memory import Entity, MemoryEntry
from casework.store.evidence_reader import StoredEvidenceReader
from casework.workspace.memory import CaseMemory

MD5 = "0cc175b9c0f1b6a831c399e269772661"
LOGIN = "2026-03-09T06:20:{:02}Z gate sshd[1]: Accepted password for {} from {} port 4 ssh2\n"
STIX = {
    "type": "bundle",
    "objects": [
        {"type": "identity", "id": "identity--1", "created": "2026", "contact_information": "cert@example.org"},
        {"type": "indicator", "pattern": f"[file:hashes.'MD5' = '{MD5}' OR file:name = 'C:\\\\a b.exe']"},
        {"type": "indicator", "pattern": "[ipv4-addr:value ISSUBSET '192.0.2.0/24']"},
        {"type": "domain-name", "id": "domain-name--1", "value": "example.net"},
    ],
}


@pytest.mark.parametrize(
    ("text", "values", "unused"),
    [
        (
            "# C2\n192.0.2[.]1 # old\r\n\nhxxp://Example[.]net/a\n- *.example.org",
            "192.0.2.1|http://example.net/a|example.org",
            [],
        ),
        (
            "CORP\\j.smith\nrclone.exe\nRCLONE.exe\nDomain Admins\n/tmp/x.io",
            "CORP\\j.smith|rclone.exe|Domain Admins|/tmp/x.io",
            [],
        ),
        ("192.0.2.7/24\n2001:DB8:0::1\nexample.net/a.php", "192.0.2.0/24|2001:db8::1|example.net/a.php", []),
        ("type;value;reference\nuser;ana;https://example.org/r\nip;192.0.2.1;\nip;;", "ana|192.0.2.1", ["ip;;"]),
        ("192.0.2.4 - 192.0.2.9\n192.0.2.1/a.php", "192.0.2.4/30|192.0.2.8/31|192.0.2.1/a.php", []),
        ("sep=,\nioc,type\nbob,user", "bob", []),
        (f"{MD5.upper()},a.dll,high", f"{MD5}|a.dll", ["high"]),
        (
            f"192.0.2.256\n{MD5[1:]}\n10.*\nplease look for all of these\nana",
            "ana",
            ["192.0.2.256", MD5[1:], "10.*", "please look for all of these"],
        ),
        ('{"user": "ana", "n": 2}\n{"peer": "192.0.2.1"}', "ana|192.0.2.1", []),
        (json.dumps(STIX, indent=1), f"{MD5}|C:\\a b.exe|192.0.2.0/24|example.net", []),
    ],
)
def test_a_list_gives_its_indicators_and_what_was_not_used(text, values, unused):
    listed = IndicatorList(text)
    assert [each.value for each in listed.indicators] == values.split("|")
    assert [each.not_understood or each.left_out for each in listed.unused] == unused


def test_a_list_that_is_too_long_or_not_text_is_refused(monkeypatch):
    monkeypatch.setattr(lists, "MOST_INDICATORS", 1)
    for text, message in (("ana\nbob", "more than the limit"), ("PK\0\0", "not text")):
        with pytest.raises(ToolError, match=message):
            IndicatorList(text)


def test_only_whole_values_match_and_duplicates_count_once(events):
    log = (
        LOGIN.format(9, "ana", "10.0.0.15")
        + LOGIN.format(2, "Ana", "10.0.0.1")
        + LOGIN.format(3, "anabel", "110.0.0.1")
    )
    events.add(log, "auth.log")
    events.add(log + LOGIN.format(4, "bob", "2001:db8:0:0:0:0:0:1"), "copy.log")
    notes = [
        "https://cdn.example.net/a.php?x",
        "notexample.org example.org.uk",
        f"MD5={MD5.upper()}",
        ["C:\\T\\Rclone.exe"],
    ]
    events.add("".join(json.dumps({"note": each}) + "\n" for each in notes), "notes.jsonl")
    counts = {"10.0.0.1": 1, "10.0.0.0/24": 2, "2001:db8::1": 1, "ana": 2, "example.net": 1, "example.org": 0, MD5: 1}
    counts |= {
        "http://cdn.example.net/a.php": 1,
        "http://cdn.example.net/a": 0,
        "rclone": 1,
        "clone.exe": 0,
        "C:\\T": 1,
    }
    loader = events.loader
    lines = loader.run_on_events(loader.case_events(), partial(sweep_events, "\n".join(counts), "all"), lambda _: None)

    assert {line.indicator: line.events for line in lines} == counts
    assert [line.seen for line in lines] == [True] * 9 + [False] * 3
    subnet = lines[0]
    assert (subnet.first, subnet.last, subnet.refs) == (
        "2026-03-09T06:20:02Z",
        "2026-03-09T06:20:09Z",
        ("S1:2", "S1:1"),
    )
    assert (subnet.addresses, subnet.hosts, subnet.sources) == (("10.0.0.1", "10.0.0.15"), ("gate",), ("auth.log",))
    assert lines[-1].searched == "all"


@pytest.fixture
async def listed(desk):
    Path("auth.log").write_text(LOGIN.format(1, "ana", "203.0.113.5"))
    Path("iocs.txt").write_text("203.0.113[.]5\n198.51.100.7\n192.0.2.300\n", "utf-16")
    for name in ("auth.log", "iocs.txt"):
        await desk.attach(Path(name))
    return desk


def said(desk):
    return desk.case.store.messages.last("author = 'command'").text


@pytest.mark.slow
@pytest.mark.parametrize("typed", ["iocs.txt", "203.0.113.5, 192.0.2.300 198.51.100.8"])
async def test_the_command_gives_a_cited_summary_that_passes_the_claim_check(listed, typed):
    await listed.ask(f"/sweep {typed}")

    assert said(listed).startswith("1 of 2 indicators seen [E1].")
    assert "- `203.0.113.5`: 1 event, at 2026-03-09 06:20:01 UTC." in said(listed)
    assert "- Not understood: `192.0.2.300` [E1:2]." in said(listed)
    assert listed.case.store.checks.last("1").result.unsupported == []


@pytest.mark.slow
async def test_an_indicator_that_was_only_listed_supports_no_sighting(listed):
    await listed.call("detect__sweep", path="iocs.txt")
    await listed.call("evidence__read", id="E1")
    await listed.call("logs__query", path="E1", sql="SELECT indicator FROM log")
    await listed.call("decode__indicators", id="E1")
    await listed.call("detect__sweep", indicators="203.0.113.5\n198.51.100.9")

    def unsupported(text):
        with closing(StoredEvidenceReader(listed.case.store.folder)) as reader:
            return bool(check(text, reader).unsupported)

    assert [unsupported(f"198.51.100.7 logged in [E{n}].") for n in (1, 2, 3, 4)] == [True] * 4
    assert unsupported("198.51.100.9 logged in [E5].")
    assert not unsupported("203.0.113.5 logged in [E1]. 203.0.113.5 was seen [E5]. 198.51.100.7 was not seen [E1].")


@pytest.mark.slow
async def test_with_no_list_the_suspicious_entities_are_swept(listed):
    assert "No entity of this case" in (await listed.call("detect__sweep")).error
    for value, verdict in (("203.0.113.5", "malicious"), ("ana", "benign")):
        await CaseMemory(listed.workspace, listed.case).add(Entity, MemoryEntry(text=value, verdict=verdict))
    call = await listed.call("detect__sweep")
    assert (call.status, call.counts[:2]) == (CallStatus.OK, (1, 1))


@pytest.mark.slow
async def test_rules_are_imported_and_listed_and_never_downloaded_unasked(desk, monkeypatch):
    monkeypatch.setattr("casework.workspace.rule_sets.download_release", lambda *_: pytest.fail("downloaded"))
    Path("my rules.yml").write_text("title: A\nlogsource: {product: okta}\ndetection: {s: {a: b}, condition: s}")
    await desk.ask('/rules add "my rules.yml"')
    await desk.ask("/rules")
    assert "has 1 rule" in said(desk)
    assert "`/rules update` downloads them" in said(desk)

    desk.person.agrees = False
    await desk.ask("/rules update")
    assert (said(desk), len(desk.person.questions)) == ("The rules were not downloaded.", 1)
    for text in ("/every 15m /rules update", "/every 15m /RULES update", "/rules remove x", "/rules add"):
        with pytest.raises(UsageError):
            await desk.ask(text)


@pytest.mark.slow
async def test_a_stored_schedule_cannot_download_rules_but_the_analyst_can(desk, monkeypatch):
    async def release(*_):
        with ZipFile(content := BytesIO(), "w") as archive:
            archive.writestr(
                "rules/a.yml", "title: A\nlogsource: {product: okta}\ndetection: {s: {a: b}, condition: s}"
            )
        return content.getvalue()

    monkeypatch.setattr("casework.workspace.rule_sets.download_release", release)
    await desk.ask("/every 15m /help")
    [schedule] = desk.case.schedules()
    await desk.case.run_schedule(replace(schedule, command="/rules update"), desk.frontend)
    assert (desk.person.questions, desk.workspace.rule_sets.has_sigmahq()) == ([], False)

    await desk.ask("/rules update")
    assert said(desk).startswith("`sigmahq` has 1 rule")

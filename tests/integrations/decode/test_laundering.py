import base64

import pytest

from tests.claims.scene import staged, verdicts


def _command(address):
    return "powershell -enc " + base64.b64encode(f"ping {address}".encode("utf-16-le")).decode()


LOG = f'{{"time": 134175108000000000, "from": "203.0.113.5", "command": "{_command("203.0.113.6")}"}}\n'
CALLS = [
    ("files__read", {"path": "events.json"}),
    ("decode__indicators", {"id": "E1"}),
    ("decode__indicators", {"path": "events.json"}),
    ("decode__text", {"text": _command("203.0.113.6")}),
    ("decode__time", {"text": "134175108000000000"}),
    ("decode__address", {"addresses": "203.0.113.5, 192.0.2.6"}),
    ("decode__indicators", {"text": "seen at 192[.]0[.]2[.]7"}),
    ("decode__text", {"text": _command("192.0.2.8")}),
    ("decode__text", {"text": b"192.0.2.9".hex(" ")}),
    ("decode__indicators", {"id": "E6"}),
    ("decode__indicators", {"id": "E8"}),
    ("decode__time", {"text": "1600000000"}),
    ("decode__windows", {"code": "4720"}),
    ("files__write", {"path": "draft.txt", "content": "192.0.2.15\n"}),
    ("decode__indicators", {"path": "draft.txt"}),
    ("decode__text", {"text": _command("192.0.2.8")}),
    ("decode__indicators", {"id": "E4"}),
]


@pytest.fixture(scope="module")
def scene():
    with staged({"events.json": LOG.encode()}, CALLS) as made:
        yield made


@pytest.mark.parametrize(
    ("value", "evidence"),
    [
        *[("192.0.2.6", each) for each in ("E6", "E10")],
        ("192.0.2.7", "E7"),
        *[("192.0.2.8", each) for each in ("E8", "E11", "E16")],
        ("192.0.2.9", "E9"),
        ("2020-09-13 12:26:40", "E12"),
        ("192.0.2.15", "E15"),
    ],
)
def test_an_invented_value_is_no_evidence_for_having_passed_through_a_tool(scene, value, evidence):
    assert value in scene.outputs[evidence].decode().replace("T", " ")
    for citation in (f" [{evidence}]", ""):
        assert list(verdicts(scene.check(f"The log has event {value}{citation}.")).values()) == ["unsupported"]


@pytest.mark.parametrize(
    ("value", "evidence", "verdict"),
    [
        ("203.0.113.5", "E2", "supported"),
        ("203.0.113.5", "E3", "supported"),
        ("203.0.113.6", "E4", "supported"),
        ("203.0.113.6", "E17", "supported"),
        ("2026-03-09 06:20:00", "E5", "supported"),
        ("203.0.113.5", "E6", "uncited"),
    ],
)
def test_what_is_worked_out_from_evidence_stands(scene, value, evidence, verdict):
    assert list(verdicts(scene.check(f"The log has {value} [{evidence}].")).values()) == [verdict]


def test_an_event_that_was_only_explained_was_not_seen(scene):
    assert b"account was created" in scene.outputs["E13"]
    assert verdicts(scene.check("The log has event 4720 [E13].")) == {"4720": "unsupported"}


def test_what_the_analyst_asked_to_have_decoded_stands(scene):
    found = scene.check("It pings 192.0.2.8 [E8].", given=[f"What is {_command('192.0.2.8')}?"])
    assert verdicts(found) == {"192.0.2.8": "supported"}

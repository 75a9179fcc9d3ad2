"""What the doctor calls a fault, what it only notes, and whom it leaves alone."""

import keyring.backends.fail
import pytest

from casework.records.settings import ModelProfile, ServiceSettings, SiemSettings
from casework.workspace.doctor import examine
from tests.support.api import KEY, Answer, api_fixture  # noqa: F401
from tests.support.sealed import tamper
from tests.support.servers import configure, older


async def found(workspace):
    return {each.subject: f"{each.state}: {each.text}" for each in await examine(workspace)}


def test_a_new_computer_with_no_keyring_has_no_fault_and_is_left_as_it_was(cli, home):
    keyring.set_keyring(keyring.backends.fail.Keyring())

    result = cli("doctor", "--json")

    assert (result.status, result.json["ok"], home.exists()) == (0, True, False)
    assert [each["state"] for each in result.json["checks"]] == ["ok", *["note"] * 5]


def test_each_broken_file_is_named_with_what_to_do(cli, home):
    home.mkdir()
    (home / "settings.toml").write_text("them = 'dark'")
    (home / "mcp.json").write_text("{")

    result = cli("doctor")

    settings, servers, _, total = result.out.decode().splitlines()
    assert (result.status, total) == (1, "Found 2 faults.")
    assert "`them`. Correct it" in settings and "line 1" in servers and servers.endswith("Correct the file.")


async def test_a_model_server_is_only_asked_for_its_list(workspace, model):
    assert (await found(workspace))["Model test"].startswith("note: The server answers, but lists no models")
    for name, expected in (("another", "note"), ("scripted", "ok")):
        model.pages["/v1/models"] = {"data": [{"id": name}]}
        assert (await found(workspace))["Model test"].startswith(expected)
    model.close()

    assert (await found(workspace))["Model test"].startswith("fault: Cannot reach the model")
    assert model.requests == []


async def test_the_embedded_model_must_be_a_model_file(workspace, home, work):
    workspace.preferences.update(model="embedded")
    (home / "models").mkdir()
    for content, expected in ((b"<html>", "Delete it"), (b"GGUF", "is on disk")):
        (home / "models/smollm2-1.7b.gguf").write_bytes(content)
        assert expected in (await found(workspace))["Model embedded"]

    workspace.preferences.update(models={"own": ModelProfile("embedded", model=str(work / "gone.gguf"))}, model="own")

    assert (await found(workspace))["Model own"].startswith("fault")


async def test_a_lookup_is_never_contacted_but_needs_its_key_and_the_keyring(workspace, api, vault):
    await workspace.services.save("virustotal", ServiceSettings(on=True, address=api.url), KEY)
    assert (await found(workspace))["VirusTotal"].startswith("ok")
    vault.stored.clear()
    assert (await found(workspace))["VirusTotal"].startswith("fault: Its key is not in the keyring")

    keyring.set_keyring(keyring.backends.fail.Keyring())

    assert (await found(workspace))["Keyring"].startswith("fault")
    assert api.requests == []


async def test_the_siem_must_answer(workspace, api):
    title = (
        await workspace.services.save("siem", SiemSettings(on=True, address=api.url, indices=("logs-*",)))
    ).kind.title
    api.answers["*"] = {"indices": [{"name": "logs-a"}]}
    assert (await found(workspace))[title] == "ok: It answers, with 1 index to search."

    api.answers["*"] = Answer(status=401)

    assert (await found(workspace))[title].startswith("fault")


async def test_a_server_on_the_internet_is_not_contacted(workspace, home, api, monkeypatch):
    monkeypatch.setattr("casework.system.http.is_private", lambda _: False)
    configure(home, far={"url": api.url})

    assert (await found(workspace))["MCP server far"].startswith("note: It is on the internet")
    assert api.requests == []


@pytest.mark.slow
async def test_each_server_has_its_own_line(workspace, home):
    configure(home, well=older(), dead=older("die"), off=older(disabled=True), wrong={"args": []})

    states = {name: text.partition(":")[0] for name, text in (await found(workspace)).items() if "MCP" in name}

    expected = {"well": "ok", "dead": "fault", "off": "note", "wrong": "fault"}
    assert states == {f"MCP server {name}": state for name, state in expected.items()}


@pytest.mark.slow
async def test_a_changed_or_unreadable_case_is_a_fault_and_the_others_are_still_checked(desk, home):
    await desk.workspace.create_case("Sound")
    tamper(desk.case.store, "UPDATE conversations SET title = 'Another'")
    (home / "cases/torn").mkdir()
    (home / "cases/torn/case.db").write_bytes(b"not a database" * 100)

    cases = await found(desk.workspace)

    assert cases["Case Sound"].startswith("ok") and cases["Case torn"].startswith("fault")
    assert cases["Case Test case"].startswith("fault: Conversation C1") and "backup" in cases["Case Test case"]

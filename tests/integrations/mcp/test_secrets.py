"""A server's secrets and tokens live in the keyring, as one credential, and nowhere else."""

import asyncio
import json

import httpx
import keyring
import keyring.backends.fail
import msgspec
import pytest

from casework.integrations.mcp import config, importing
from casework.records.errors import SettingsError
from casework.records.servers import ServerConfig
from casework.system.credentials import CredentialStore
from casework.workspace import Workspace
from tests.support.case_driver import CaseDriver
from tests.support.mcp_guarded import GuardedServer
from tests.support.servers import configure, connected, older, state

TOKEN = "tok-0123456789abcdef"


@pytest.fixture
def guarded():
    server = GuardedServer()
    yield server
    server.close()


async def browse(url):
    await asyncio.to_thread(httpx.get, url, follow_redirects=True, trust_env=False)


def on_disk(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


async def test_a_sign_in_lasts_and_two_processes_share_one_rotation(desk, guarded, vault, home):
    assert (await connected(desk, lab={"url": guarded.url}))["lab"].state == "needs sign-in"
    assert (await desk.workspace.servers.reconnect("lab", browse)).state == "ready"
    other = Workspace()
    beside = CaseDriver(other, other.open(desk.case.folder), desk.conversation)
    beside.person.approves = True
    await other.servers.ready()

    guarded.access = "expired"
    records = await asyncio.gather(desk.call("lab__echo"), beside.call("lab__echo"))
    await other.close()

    assert [(record.status, record.credential) for record in records] == [("ok", "server:lab")] * 2
    assert guarded.grants == ["authorization_code", "refresh_token"]
    assert max(len(value.encode("utf-16-le")) for value in vault.stored.values()) <= 2560
    assert guarded.refresh.encode() not in on_disk(home)
    assert guarded.refresh not in (await desk.call("lab__echo", said=guarded.refresh)).preview

    guarded.access = guarded.refresh = "revoked"
    assert "Sign in" in (await desk.call("lab__echo")).error
    await desk.workspace.servers.remove("lab")
    assert vault.stored == {}


@pytest.mark.slow
@pytest.mark.parametrize("refused_before", [True, False])
@pytest.mark.parametrize(
    ("challenge", "resource", "issuer", "asked"),
    [
        ("read", ["read", "write"], ["read", "write", "admin"], "read"),
        (None, ["read", "write"], ["read", "write", "admin"], "read write"),
        (None, [], ["admin", "offline_access"], None),
        ("read", [], ["admin", "offline_access"], "read offline_access"),
    ],
)
async def test_a_sign_in_asks_only_for_the_scope_that_the_server_names(
    desk, guarded, challenge, resource, issuer, asked, refused_before
):
    guarded.challenge_scope, guarded.resource_scopes, guarded.issuer_scopes = challenge, resource, issuer
    if refused_before:
        await connected(desk, lab={"url": guarded.url})
    else:
        configure(desk.workspace.home.root, lab={"url": guarded.url})
        desk.workspace.servers.read()

    assert (await desk.workspace.servers.reconnect("lab", browse)).state == "ready"
    assert guarded.asked_scopes == [asked]


async def test_with_no_keyring_a_sign_in_lasts_until_quitting(desk, guarded):
    keyring.set_keyring(keyring.backends.fail.Keyring())
    await connected(desk, lab={"url": guarded.url})

    await desk.workspace.servers.reconnect("lab", browse)

    assert (await desk.call("lab__echo")).status == "ok"


async def test_a_remote_servers_call_is_a_send_to_its_host(desk, guarded):
    guarded.access = TOKEN
    await desk.workspace.servers.save(
        "lab", ServerConfig(url=guarded.url, headers={"Authorization": f"Bearer {TOKEN}"})
    )
    await desk.workspace.servers.ready()
    desk.person.approves = True

    record = await desk.call("lab__echo")

    assert [(effect.kind, effect.host) for effect in record.effects] == [("server", ""), ("send", "127.0.0.1")]
    assert record.status == "ok"


def test_a_long_secret_is_replaced_whole_or_not_at_all(vault, monkeypatch):
    CredentialStore().set("name", "a" * 5000)
    store = vault.set_password

    def refuse_the_last_step(service, name, value):
        if name == "name":
            raise keyring.errors.PasswordSetError
        store(service, name, value)

    monkeypatch.setattr(vault, "set_password", refuse_the_last_step)
    with pytest.raises(Exception, match="keyring"):
        CredentialStore().set("name", "b" * 5000)

    assert CredentialStore().get("name") == "a" * 5000


async def test_importing_moves_secrets_into_the_keyring_and_the_server_still_gets_them(desk, work, home, vault):
    (work / ".vscode").mkdir()
    entry = older("${workspaceFolder}", type="stdio", env={"API_TOKEN": TOKEN, "LEVEL": "debug"})
    asking = older(env={"KEY": "${input:key}"})
    text = f'// Mine\n{{"servers": {{"lab": {json.dumps(entry)}, "asks": {json.dumps(asking)}, "bad": {{}},}}}}'
    (work / ".vscode/mcp.json").write_text(text, encoding="utf-16")

    lines = await desk.workspace.servers.import_from(work / ".vscode/mcp.json")
    await desk.workspace.servers.ready()
    desk.person.approves = True
    record = await desk.call("lab__environment")

    assert lines[0] == "lab: imported. In the keyring: API_TOKEN." and "bad: not imported" in lines[2]
    assert config.load(home / "mcp.json")["lab"].args[-1] == str(work)
    assert TOKEN not in (home / "mcp.json").read_text() and list(vault.stored) == [("casework", "server:lab")]
    assert json.loads(desk.output(record))["API_TOKEN"] == TOKEN and record.credential == "server:lab"
    assert TOKEN not in record.preview + desk.workspace.servers.log("lab")
    assert state(desk.workspace, "asks").state == "not set up"
    assert "here already" in (await desk.workspace.servers.import_from(work / ".vscode/mcp.json"))[0]


async def test_with_no_keyring_a_server_with_a_secret_is_not_imported(workspace, work, home):
    keyring.set_keyring(keyring.backends.fail.Keyring())
    configure(work, secret=older(env={"API_TOKEN": TOKEN}), plain=older())

    lines = await workspace.servers.import_from(work / "mcp.json")

    assert "no keyring" in lines[0] and list(config.load(home / "mcp.json")) == ["plain"]


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "x", "env": {"GITHUB_PERSONAL_ACCESS_TOKEN": TOKEN}},
        {"command": "x", "env": {"ANYTHING": TOKEN}},
        {"command": "x", "args": [f"--api-key={TOKEN}"]},
        {"command": "x", "args": ["--token", TOKEN]},
        {"command": "x", "args": ["-e", f"SLACK_BOT_TOKEN={TOKEN}"]},
        {"command": "x", "args": ["--header", f"Authorization: Bearer {TOKEN}"]},
        {"command": "x", "args": [f"postgresql://me:{TOKEN}@localhost/db"]},
        {"url": f"https://example.org/mcp?api_key={TOKEN}&v=2"},
        {"url": "https://example.org/mcp", "headers": {"X-Custom": TOKEN}},
        {"url": "https://example.org/mcp", "oauth": {"clientId": "me", "clientSecret": TOKEN}},
    ],
)
def test_a_secret_is_found_wherever_people_put_one(entry):
    cleaned, secrets = importing.without_secrets(msgspec.convert(entry, ServerConfig))

    assert TOKEN not in str(cleaned) and TOKEN in "".join(secrets.values())
    assert importing.without_secrets(cleaned) == (cleaned, {})


def test_paths_and_plain_words_stay_in_the_file():
    entry = ServerConfig(
        "npx", ("-y", "@scope/server", "--root", "/srv/logs"), {"TZ": "Europe/Berlin", "DIR": "/srv/x/y"}
    )

    assert importing.without_secrets(entry) == (entry, {})


async def test_saving_keeps_other_programs_keys_and_never_overwrites_a_broken_file(workspace, home):
    configure(home, lab={"command": "x", "alwaysAllow": ["a"]})
    await workspace.servers.save("lab", ServerConfig("y"))
    assert json.loads((home / "mcp.json").read_text())["mcpServers"]["lab"] == {"command": "y", "alwaysAllow": ["a"]}

    (home / "mcp.json").write_text("{ broken")
    with pytest.raises(SettingsError, match="line 1"):
        await workspace.servers.save("lab", ServerConfig("z"))
    assert (home / "mcp.json").read_text() == "{ broken"

"""`casework rules`. Downloads come from a server on loopback."""

import hashlib
import io
import zipfile
from pathlib import Path

import pytest

from casework.records.errors import DeclinedError
from casework.workspace import Workspace
from tests.support.site import Page, redirect, site_fixture  # noqa: F401

pytestmark = pytest.mark.slow
RULE = "title: One\nid: one\nlogsource: {product: casework}\ndetection: {s: {user: a}, condition: s}\n"


def release():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("rules/one.yml", RULE)
        archive.writestr("version.txt", "Release Date: 2026-01-05")
    return buffer.getvalue()


def serve(site, home, more=""):
    site.pages |= {"/latest.zip": redirect("/r1.zip"), "/r1.zip": Page(release())}
    home.mkdir(exist_ok=True)
    (home / "settings.toml").write_text(f'[detection]\nrelease_address = "{site.url}/latest.zip"\n{more}')
    return site.pages["/r1.zip"].body


def test_a_set_is_added_shown_switched_and_removed(cli):
    Path("mine").mkdir()
    Path("mine/one.yml").write_text(RULE)
    Path("mine/bad.yml").write_text('title: "\\e[2J"\ndetection: {}')
    added = cli("rules", "add", "mine")
    assert (added.status, "bad.yml: It has no logsource" in added.err) == (0, True)
    assert b"1 rule; on" in added.out
    shown = cli("rules", "show", "mine").out.decode()
    assert "invalid   bad.yml  ⟨U+001B⟩[2J" in shown
    assert "ready     one.yml  One" in shown

    def states(*arguments):
        return {each["name"]: each["on"] for each in cli(*arguments).json}

    assert states("rules", "off", "mine", "--json") == {"casework": True, "mine": False}
    assert states("--json", "rules") == {"casework": True, "mine": False}
    assert states("rules", "--json", "on", "mine") == {"casework": True, "mine": True}
    assert states("rules", "remove", "mine", "--json") == {"casework": True}
    assert "no rule set mine" in cli("rules", "off", "mine", "--json").json["error"]


def test_the_release_is_downloaded_and_its_hash_recorded(cli, site, home):
    content = serve(site, home)
    result = cli("rules", "update", "--json")
    assert site.url in result.err
    expected = {"name": "sigmahq", "version": "2026-01-05", "sha256": hashlib.sha256(content).hexdigest(), "rules": 1}
    assert expected.items() <= result.json.items()


@pytest.mark.parametrize(
    ("page", "setting", "message"),
    [
        (Page(b"", 404), "", "HTTP 404"),
        (Page(b"<html>Sign in</html>"), "", "ZIP cannot be read"),
        (Page(b"PK", headers={"Content-Length": 99}), "", "Cannot download"),
        (redirect("/r1.zip"), "", "redirects more"),
        (Page(release()), f'release_sha256 = "{"0" * 64}"', "discarded"),
    ],
)
def test_a_failed_download_keeps_the_earlier_rules(cli, site, home, page, setting, message):
    serve(site, home)
    before = cli("rules", "update", "--json").json
    serve(site, home, setting)
    site.pages["/r1.zip"] = page
    failed = cli("rules", "update")
    assert (failed.status, message in failed.err) == (1, True)
    assert cli("rules", "--json").json[-1] == before


async def test_nothing_is_requested_without_consent(site, home):
    async def refuse(_):
        return False

    serve(site, home)
    workspace = Workspace()
    with pytest.raises(DeclinedError):
        await workspace.rule_sets.update(refuse)
    await workspace.close()
    assert not site.visits

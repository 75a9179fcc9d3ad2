"""`settings.toml` as analysts write it."""

import pytest

from casework.records.errors import SettingsError, UsageError
from casework.records.settings import SavedRule, SettingsOverrides
from casework.workspace.preferences import Preferences
from casework.workspace.rules import add_rule, revoke_rule
from tests.support.case_driver import posix_only

WRITTEN = """\
# My settings
theme = "dark"  # at night

# No shell
[[rules]]
decision = "deny"
tool = "shell__run"

# Careful with the web
[[rules]]
decision = "ask"  # always
tool = "web__fetch"

# More steps
[limits]
max_steps = 20
"""
SHELL, WEB, NEW = (
    SavedRule("deny", tool="shell__run"),
    SavedRule("ask", tool="web__fetch"),
    SavedRule("allow", host="site.test"),
)


@pytest.fixture
def preferences(tmp_path):
    return Preferences(tmp_path / "settings.toml", SettingsOverrides())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_comments_survive_adding_and_revoking_rules(preferences, encoding, newline):
    preferences.path.write_text(WRITTEN, encoding, newline=newline)

    add_rule(preferences, NEW)
    revoke_rule(preferences, SHELL)

    assert preferences.read().rules == (WEB, NEW)
    assert "# always" in preferences.path.read_text()
    revoke_rule(preferences, WEB)
    revoke_rule(preferences, NEW)
    assert (preferences.read().rules, preferences.read().limits.max_steps) == ((), 20)
    comments = [line for line in preferences.path.read_text().splitlines() if line.startswith("#")]
    assert comments == ["# My settings", "# No shell", "# Careful with the web", "# More steps"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "rules = []",
        "[limits]\nmax_steps = 3",
        'rules = [{decision = "ask", tool = "web__fetch"}]',
        '[[rules]]\ndecision = "ask"\ntool = "web__fetch"',
        WRITTEN + '[[rules]]\ndecision = "ask"\nhost = "other.test"\n',
    ],
    ids=["empty", "empty list", "no rules", "inline", "no final newline", "scattered"],
)
def test_rules_can_be_added_and_revoked_however_the_file_is_laid_out(preferences, text):
    preferences.path.write_text(text)
    before = preferences.read()

    add_rule(preferences, NEW)
    assert preferences.read().rules == (*before.rules, NEW)
    revoke_rule(preferences, NEW)
    assert preferences.read() == before
    for rule in before.rules:
        revoke_rule(preferences, rule)
    assert (preferences.read().rules, preferences.read().limits) == ((), before.limits)


def test_a_rule_is_added_once_and_revoked_once(preferences):
    add_rule(preferences, SavedRule("allow", host=" site.test "))
    with pytest.raises(UsageError, match="already there"):
        add_rule(preferences, NEW)
    revoke_rule(preferences, NEW)
    with pytest.raises(UsageError, match="no longer"):
        revoke_rule(preferences, NEW)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("theme = ", "broken"), ("rule = []", "unknown field `rule`"), ('[[rules]]\ndecision = "allow"', "rule 1 is")],
)
def test_a_broken_file_is_named_and_never_overwritten(preferences, text, cause):
    preferences.path.write_text(text)

    with pytest.raises(SettingsError, match=cause):
        add_rule(preferences, NEW)

    assert preferences.path.read_text() == text


@posix_only
def test_a_linked_settings_file_stays_a_link(preferences, work):
    preferences.path.symlink_to(work / "mine.toml")

    add_rule(preferences, NEW)

    assert "site.test" in (work / "mine.toml").read_text()

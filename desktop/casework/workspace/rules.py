"""Add and revoke the analyst's saved rules."""

from msgspec.structs import replace

from casework.integrations.builtin import BUILT_IN
from casework.records.calls import Decision
from casework.records.errors import UsageError
from casework.records.settings import SavedRule
from casework.system.http import canonical_host
from casework.workspace.preferences import Preferences


def add_rule(preferences: Preferences, rule: SavedRule) -> None:
    """Save a rule, without the spaces around its values. Raises `UsageError` if it is wrong or already saved."""
    typed = {name: getattr(rule, name).strip() for name in ("tool", "path", "host", "command", "after")}
    rule = replace(rule, **typed)
    if fault := rule.fault or _misspelt(rule.tool) or _misspelt(rule.after):
        raise UsageError(fault)
    if rule.host:
        canonical_host(rule.host)
    rules = preferences.read().rules
    if rule in rules:
        raise UsageError("That rule is already there.")
    preferences.update(rules=(*rules, rule))


def mark_as_safe(preferences: Preferences, tool: str, definition: str) -> None:
    """Let a server's tool run unasked for as long as it keeps this definition. An earlier mark is replaced."""
    marked = SavedRule(Decision.ALLOW, tool, definition=definition)
    rules = [rule for rule in preferences.read().rules if replace(rule, definition=definition) != marked]
    preferences.update(rules=(*rules, marked))


def revoke_rule(preferences: Preferences, rule: SavedRule) -> None:
    rules = preferences.read().rules
    if rule not in rules:
        raise UsageError("That rule is no longer in the settings.")
    preferences.update(rules=tuple(other for other in rules if other != rule))


def _misspelt(name: str) -> str:
    """Return a message if the name is a wrong name of a built-in tool, or else "".

    Other tools cannot be checked, because their servers may not be connected now.
    """
    for integration in BUILT_IN:
        names = [tool.spec.name for tool in integration.tools]
        if name.lower().startswith(f"{integration.name}__") and name not in names:
            return f"There is no tool {name}. Did you mean one of {', '.join(names)}?"
    return ""

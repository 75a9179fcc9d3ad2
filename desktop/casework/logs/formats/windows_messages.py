"""Take a Windows event's data fields from its rendered English message, as `windows_messages.toml` describes."""

import re
from functools import cache
from typing import Any

from casework.logs.fields import Fields
from casework.system.home import resource_table

_TABLE = "logs/windows_messages.toml"
_SYSMON_LINE = re.compile(r"^([A-Z][A-Za-z0-9]{1,30}):(?: |$)", re.MULTILINE)
_BEFORE_A_LABEL = re.compile(r"(?<!\s)\s{2,}+(?=[A-Z][\w()/-]{1,30}+(?: [\w()/-]{1,30}+){0,6}+:(?:\s|$))")
_LABELLED = re.compile(r"([ \t]*)([A-Z][\w ()/-]{1,60}):(?:[ \t]+(.*))?")


def message_fields(provider: str, event_id: str, message: str) -> Fields:
    """Return the data fields that a message shows, under the names that the event itself gives them."""
    if provider.endswith("-Sysmon"):
        _, *parts = _SYSMON_LINE.split(_in_lines(message))
        fields: Fields = {}
        for name, value in zip(parts[::2], parts[1::2], strict=True):
            fields.setdefault(name, value.strip())
    elif pattern := _pattern(provider, event_id):
        found = pattern.match(message)
        fields = (
            {name: value.strip() for name, value in found.groupdict().items() if value is not None} if found else {}
        )
    elif labels := _labels(provider, event_id):
        fields = _labelled(_in_lines(message), labels)
    else:
        return {}
    codes = resource_table(_TABLE)["codes"]
    return {name: codes[name].get(value, value) if name in codes else value for name, value in fields.items()}


def _in_lines(message: str) -> str:
    """Return a message with each label on a line of its own again, if an agent put it all on one line."""
    return message if "\n" in message else _BEFORE_A_LABEL.sub("\n", message)


def ordered_fields(provider: str, event_id: str, values: list[Any]) -> Fields:
    """Return the data fields of an event whose values were exported in order, without their names."""
    names: list[str] = next((each["names"].split() for each in _entries("orders", provider, event_id)), [])
    return {
        name.removesuffix("#"): hex(value % (1 << 32) if value < 0 else value)
        if name.endswith("#") and type(value) is int
        else value
        for name, value in zip(names, values, strict=False)
    }


def _entries(kind: str, provider: str, event_id: str) -> list[dict[str, Any]]:
    entries = resource_table(_TABLE)[kind].get(provider, ())
    return [each for each in entries if "ids" not in each or int(event_id) in each["ids"]]


@cache
def _pattern(provider: str, event_id: str) -> re.Pattern[str] | None:
    return next((re.compile(each["pattern"], re.DOTALL) for each in _entries("patterns", provider, event_id)), None)


@cache
def _labels(provider: str, event_id: str) -> dict[str, str]:
    entries = _entries("labels", provider, event_id)
    return {label.lower(): name for each in reversed(entries) for label, name in each["names"].items()}


def _labelled(message: str, labels: dict[str, str]) -> Fields:
    """Return the values of lines such as "Account Name: anna", each of which may stand under a heading."""
    table = resource_table(_TABLE)
    values: dict[str, list[str]] = {}
    heading, lines, runs_on = "", list[str](), False
    for line in message.split("\n"):
        found = _LABELLED.fullmatch(line.rstrip())
        indent, label, value = (found[1], found[2].lower().strip(), found[3] or "") if found else ("", "", "")
        name = labels.get(f"{heading}/{label}") or labels.get(label)
        if name and (name not in values or name in table["last_counts"]):
            lines, runs_on = values.setdefault(name, []), name in table["several_lines"]
            lines[:] = [value]
        elif found and not indent and not value:
            heading, runs_on = label, False
        elif runs_on and line.strip():
            lines.append(line)
        else:
            runs_on = False
    return {name: "\n".join(lines).strip() for name, lines in values.items()}

"""Interpret cloud audit logs by `resources/logs/services.toml`: who did what, from where, and whether it worked."""

import re
from bisect import insort
from collections.abc import Collection
from datetime import UTC
from typing import Any

from casework.analysis.addresses import without_port
from casework.logs.parser import Fields, LogFormat
from casework.logs.timestamps import Time, TimestampParser
from casework.system.home import resource_table

_COPIED = ("user", "source_ip", "action", "target")
_COLUMNS = dict.fromkeys((*_COPIED, "outcome", "error"), "VARCHAR") | {"sign_in": "BOOLEAN"}


def key(name: str) -> str:
    """Return a field's name in a form that is the same for `eventName`, `event_name` and `Event name`."""
    return re.sub(r"[\W_]", "", name).lower()


def known_by(names: Collection[str], timestamps: TimestampParser) -> "CloudService | None":
    """Return the service whose records have these fields, or None."""
    keys = set(map(key, names))
    for name, rules in resource_table("logs/services.toml")["service"].items():
        if any(set(map(key, signs.split())) <= keys for signs in rules["known_by"]):
            return CloudService(name, rules, timestamps)
    return None


class CloudService:
    """Finds the time and the shared columns in the records of one cloud service."""

    def __init__(self, name: str, rules: dict[str, Any], timestamps: TimestampParser) -> None:
        self.format = LogFormat(name, rules["title"], _COLUMNS)
        self._rules, self._timestamps = rules, timestamps
        self._words = resource_table("logs/services.toml")["results"]
        self._seen: set[str] = set()
        # For each column, the rank and name of each field of this log that may hold its value.
        self._candidates: dict[str, list[tuple[int, str]]] = {column: [] for column in rules["fields"]}
        self._wanted = {column: list(map(key, names)) for column, names in rules["fields"].items()}

    def time(self, fields: Fields) -> Time:
        return self._timestamps.read(self._find(fields, "time"), UTC)

    def interpret(self, fields: Fields) -> Fields:
        shared = {column: self._find(fields, column) for column in _COPIED}
        if isinstance(shared["source_ip"], str):
            shared["source_ip"] = without_port(shared["source_ip"])
        action = shared["action"] = shared["action"] or self._rules.get("usual_action")
        outcome = "failure" if action in self._rules.get("failed_actions", ()) else self._outcome(action, fields)
        error = self._find(fields, "error") if outcome == "failure" else None
        return (
            fields | shared | {"outcome": outcome, "error": error, "sign_in": action in self._rules.get("sign_ins", ())}
        )

    def _outcome(self, action: object, fields: Fields) -> str | None:
        if not action:
            return None
        if (result := self._find(fields, "result")) is None:
            only_begun = self._find(fields, "begun") and not self._find(fields, "ended")
            unknown = only_begun or action in self._rules.get("never_silent", ())
            return "success" if self._rules.get("silence_is_success") and not unknown else None
        if (word := key(str(result))) in self._words["undecided"]:
            return None
        return "success" if word in self._words["success"] else "failure"

    def _find(self, fields: Fields, column: str) -> Any:
        if not self._seen.issuperset(fields):
            for name in fields.keys() - self._seen:
                self._register_field(name)
        values = (fields.get(name) for _, name in self._candidates.get(column, ()))
        return next((value for value in values if value not in (None, "")), None)

    def _register_field(self, name: str) -> None:
        self._seen.add(name)
        found = key(name)
        for column, wanted in self._wanted.items():
            if found in wanted:
                insort(self._candidates[column], (wanted.index(found), name))

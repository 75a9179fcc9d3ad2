"""Generate the files of the sample case from `resources/sample/`, with a fixed seed."""

import json
import random
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from string import Template
from typing import Any

from casework.system.home import resource_table

TITLE = "Sample: an invoice by mail"
# An empty file in the sample case's folder. It is not part of the record, so it is neither verified nor exported.
# A new story needs a new name, so that an earlier sample stays as it is, as an ordinary case.
MARKER = ".sample-invoice"
QUESTION = "Which account had the most failed logins?"

_SEED = 7
_Values = dict[str, Any]


def files() -> dict[str, bytes]:
    """Return the content of each file by its name: one intrusion, among the routine of a working day."""
    return log_files(_records(random.Random(_SEED)), resource_table("sample/records.toml"))


def log_files(records: Iterable[tuple[datetime, _Values]], kinds: Mapping[str, Any]) -> dict[str, bytes]:
    """Return the files that hold these records in order of time. `kinds` has the form of `sample/records.toml`."""
    lines: dict[str, list[str]] = {}
    for time, values in sorted(records, key=lambda each: each[0]):
        kind = kinds[values["kind"]]
        written = lines.setdefault(kind["file"], [])
        values = kind.get("defaults", {}) | values | _time_values(time) | {"line": len(written) + 1}
        if "text" in kind:
            written.append(_filled(kind["text"], values))
        else:
            fields = kinds["shared"][kind["file"]] | kind["fields"]
            written.append(json.dumps({name: _filled(each, values) for name, each in fields.items()}))
    return {name: "\n".join([*written, ""]).encode() for name, written in lines.items()}


def _records(rng: random.Random) -> Iterator[tuple[datetime, _Values]]:
    """Yield the time and the values of each record of each scene."""
    story, number = resource_table("sample/story.toml"), 0
    for scene in story["scenes"]:
        start = datetime.combine(story["day"], scene["at"], UTC)
        for repeat in range(scene.get("times", 1)):
            number += 1
            time = start + timedelta(seconds=repeat * scene.get("every", 0) + rng.random() * scene.get("within", 1))
            values = story["names"] | {"pid": 1000 + 4 * number, "uid": f"{rng.getrandbits(64):016x}"}
            values |= _chosen(story["varying"] | scene.get("values", {}), rng)
            for record in scene["records"]:
                time += timedelta(seconds=record.get("after", 0) + rng.random() / 10)
                yield time, values | record


def _chosen(options: Mapping[str, Any], rng: random.Random) -> _Values:
    """Return one value for each name. A chosen table gives several values that belong together."""
    values: _Values = {}
    for name, option in options.items():
        if isinstance(option, dict):
            values[name] = rng.randint(option["least"], option["most"])
        else:
            choice = rng.choice(option) if isinstance(option, list) else option
            values |= choice if isinstance(choice, dict) else {name: choice}
    return values


def _time_values(time: datetime) -> _Values:
    return {
        "iso_time": time.isoformat(timespec="microseconds"),
        "sysmon_time": f"{time:%Y-%m-%d %H:%M:%S.%f}"[:-3],
        "unix_time": time.timestamp(),
        "mail_time": format_datetime(time),
        "mbox_time": time.ctime(),
    }


def _filled(template: Any, values: _Values) -> Any:
    """Return a template with each `$name` replaced. A name that stands alone keeps the type of its value."""
    if not isinstance(template, str) or "$" not in template:
        return template
    if template[0] == "$" and template[1:] in values:
        return _filled(values[template[1:]], values)
    text = Template(template)
    return text.substitute({name: _filled(values[name], values) for name in text.get_identifiers()})

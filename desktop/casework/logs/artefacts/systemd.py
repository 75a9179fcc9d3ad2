"""Read a systemd unit: a record for each of its commands, or one for the whole unit if it has none."""

import re
from collections.abc import Iterator

from casework.logs.artefacts.unix_values import first_program, rooted_path, statements
from casework.logs.fields import Fields
from casework.logs.parser import LogFile, LogRecord, ParseResult

_FORMAT = "systemd"
_COMMENT = re.compile("[#;]")
_SECTION = re.compile(r"\[(?:Unit|Service|Timer|Socket|Path|Install|Mount|Automount|Swap|Slice)\]")
_SETTING = re.compile(r"([A-Z][\w-]*+)\s*+=\s*+(.*)")
_KNOWN_SETTING = re.compile(r"(?:Exec\w++|Description|On[A-Z]\w++|WantedBy|Listen\w++|Path[A-Z]\w++|Environment)\s*+=")
_UNIT_NAME = re.compile(r"([^/]+\.(?:service|timer|socket|path|target|mount|automount|swap|slice))(?:\.d/[^/]+)?$")
_COMMAND_KEY = re.compile(r"Exec(?:Start|Stop|Reload|Condition)(?:Pre|Post)?")
_TRIGGER_KEY = re.compile(
    r"On(?:Calendar|\w+Sec)|Listen\w+|Path(?:Exists|ExistsGlob|Changed|Modified)|DirectoryNotEmpty"
)
_PREFIXES = "@-:+!|"
# Every record repeats the unit's settings, so their size is limited.
_LONGEST_SHARED = 2000


def recognise(log_file: LogFile) -> ParseResult | None:
    """Return the records of a unit, or None. It must begin with one of a unit's sections."""
    texts = (text for _, _, text in statements(enumerate(log_file.head_text.split("\n")), _COMMENT))
    named = _UNIT_NAME.search("/".join(rooted_path(log_file).split("/")[-2:]))
    # systemd passes over any text that comes before the first section.
    if not (any(map(_SECTION.fullmatch, texts)) if named else _SECTION.fullmatch(next(texts, ""))):
        return None
    if not named and not any(map(_KNOWN_SETTING.match, texts)):
        return None
    unit = named[1] if named else rooted_path(log_file).rpartition("/")[2]
    return ParseResult(_FORMAT, _records(log_file, unit), by_line=True)


def _records(log_file: LogFile, unit: str) -> Iterator[LogRecord]:
    lines = list(log_file.lines())
    settings: dict[str, list[str]] = {}
    commands: list[tuple[int, str, str, str]] = []
    for number, raw, text in statements(lines, _COMMENT):
        if found := _SETTING.match(text):
            key, value = found.groups()
            if not value:
                settings.pop(key, None)
            elif _COMMAND_KEY.fullmatch(key):
                commands.append((number, raw, key, value))
            else:
                settings.setdefault(key, []).append(value)
    shared = _unit_fields(log_file, unit, settings)
    for number, raw, key, value in commands:
        command = value.lstrip(_PREFIXES)
        fields = shared | {"kind": "command", "setting": key, "command": command, "program": first_program(command)}
        # These prefixes run a command with the rights of systemd itself.
        if {"+", "!"} & set(value.removesuffix(command)):
            fields["user"] = _manager(log_file)
        yield LogRecord(number, raw, fields, _FORMAT)
    if not commands:
        fields = shared | {"kind": "trigger" if "trigger" in shared else "unit"}
        yield LogRecord(1, "\n".join(line for _, line in lines), fields, _FORMAT)


def _unit_fields(log_file: LogFile, unit: str, settings: dict[str, list[str]]) -> Fields:
    last = {key: values[-1] for key, values in settings.items()}
    triggers = [f"{key}={each}" for key, values in settings.items() if _TRIGGER_KEY.fullmatch(key) for each in values]
    fields = {
        "unit": unit,
        "description": last.get("Description"),
        "user": last.get("User") or (None if "DynamicUser" in last else _manager(log_file)),
        "wanted_by": " ".join(settings.get("WantedBy", []) + settings.get("RequiredBy", [])),
        "restart": last.get("Restart"),
        "environment": " ".join(settings.get("Environment", [])),
        "trigger": ", ".join(triggers),
        "starts": triggers and (last.get("Unit") or last.get("Service") or f"{unit.rsplit('.', 1)[0]}.service"),
    }
    return {name: value[:_LONGEST_SHARED] for name, value in fields.items() if isinstance(value, str) and value}


def _manager(log_file: LogFile) -> str | None:
    """Return whom a unit runs as if it does not say, or None if its path does not show that."""
    path = rooted_path(log_file)
    # A file that only adds to a unit may leave its user as it was.
    if path.endswith(".conf"):
        return None
    return log_file.owner if "/systemd/user" in path else "root" if "/systemd/system" in path else None

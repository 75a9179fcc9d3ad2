"""Give a Windows event the same fields, whichever program exported it. `windows_exports.toml` describes the exports."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Struct

from casework.logs.fields import Fields, json_value, key
from casework.logs.formats import windows_xml
from casework.logs.formats.windows_messages import message_fields, ordered_fields
from casework.logs.formats.windows_text import text_fields
from casework.logs.parser import LogFile
from casework.system.home import resource_table

_TABLE = "logs/windows_exports.toml"
_MOST_PLANS = 5000
_HEX = re.compile(r"0[xX]([\da-fA-F]{1,16})")
_GUID = re.compile(r"\{?([\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12})\}?")
# How Hayabusa's list of fields begins.
_LABEL = re.compile(r"[\w\[\]-]{1,40}: ")
_ZONED = re.compile(r"(?:Z|[+-]\d\d:?\d\d|\)/|^\d+)$")
_SYSTEM_NAMES = frozenset(windows_xml.SYSTEM_NAMES)
_PLAIN_NAMES = ("EventID", "Channel", "SystemTime", "LocalTime")
_SECONDS_OF_DELAY = 600
# Events that always have fields, by channel. Without them a search for logons or programs would wrongly find nothing.
_NEED_FIELDS: dict[Any, tuple[str, ...]] = {
    "Security": ("4624", "4625", "4634", "4672", "4688", "4720", "4732", "4768", "4769", "4771", "4776"),
    "Microsoft-Windows-Sysmon/Operational": ("1", "3", "10", "11", "13"),
}
_USUAL_FIELDS = frozenset(
    ("subjectusername", "targetusername", "ipaddress", "newprocessname", "commandline", "image", "sourceimage")
)
_NOT_READ_NOTE = (
    "Some events have none of Windows' own fields and no message in English, so their accounts, addresses and "
    "programs are in no column. Export the log as .evtx or XML."
)
_CLOCK_NOTE = (
    "The time of these events differs from Sysmon's own UtcTime by {:.1f} hours, so the export may hold local times. "
    "The events' own time is used, since it keeps all channels in order."
)


class _Export(Struct, forbid_unknown_fields=True):
    signs: list[str]
    system: dict[str, str] = {}
    data_under: list[str] = []
    data_in: list[str] = []
    not_data: str = ""
    kept: list[str] = []
    is_utc: bool = False
    escapes: bool = False
    moved: dict[str, dict[str, str]] = {}
    shadows: dict[str, list[int]] = {}
    is_wide: bool = False
    otherwise: dict[str, str] = {}
    channels: dict[str, str] = {}
    renamed: dict[str, dict[str, str]] = {}


class _ExportPlan:
    """Where the System values and the data are, in the records that have one set of field names."""

    def __init__(self, names: tuple[str, ...]) -> None:
        by_key = {key(name): name for name in reversed(names)}
        self.export = export = next(
            each for each in _exports() if any(by_key.keys() >= set(map(key, s.split())) for s in each.signs)
        )
        self._system = [
            (ours, theirs if theirs in names else by_key[key(theirs)])
            for ours, listed in export.system.items()
            for theirs in reversed(listed.split())
            # A flat export has data fields such as ProcessId beside its own ProcessID.
            if theirs in names or (key(theirs) in by_key and (ours in _PLAIN_NAMES or not export.not_data))
        ]
        self._payloads = [name for name in export.data_in if name in names]
        self._data = [(name, name) for name in export.kept if name in names]
        if export.not_data:
            others = {*export.not_data.split(), *self._payloads, *dict(self._system).values()}
            self._data += [(name, name) for name in names if name not in others and not name.startswith(("@", "_"))]
        for prefix in export.data_under:
            below = [(name.removeprefix(prefix), name) for name in names if name.startswith(prefix)]
            self._data += [(_capitalised(ours) if export.escapes else ours, theirs) for ours, theirs in below]

    def split(self, fields: Fields) -> tuple[Fields, Fields]:
        """Return a record's System values and its data fields. Raises `ValueError` if its data cannot be parsed."""
        system = {ours: value for ours, theirs in self._system if (value := fields[theirs]) not in (None, "")}
        data = {ours: fields[theirs] for ours, theirs in self._data}
        if self.export.is_wide:
            data = {name: value for name, value in data.items() if value not in (None, "")}
        for name in self._payloads:
            data |= _payload(fields[name])
        for name, ids in self.export.shadows.items():
            if (value := fields.get(name)) and str(system.get("EventID")) in map(str, ids):
                system["moved"] = {name: value}
            data.pop(name, None)
        if self.export.renamed:
            data = self._with_own_names(system, data)
        if self.export.otherwise:
            system = self.export.otherwise | system
        if self.export.moved and (moved := self.export.moved.get(str(system.get("Provider_Name")))):
            # The message has the fields as the event spelled them, so it comes before the exporter's own.
            system["moved"] = {ours: fields[theirs] for ours, theirs in moved.items() if theirs in fields}
        if self.export.escapes:
            data = {name: _unescaped(value) if type(value) is str else value for name, value in data.items()}
        if not self.export.is_utc and (time := system.get("SystemTime")) and not _ZONED.search(str(time)[-12:]):
            system["LocalTime"] = system.pop("SystemTime")
        return system, data

    def _with_own_names(self, system: Fields, data: Fields) -> Fields:
        """Return the data under Windows' own names, and give the channel its full name."""
        channel = str(system.get("Channel", ""))
        system["Channel"] = channel = self.export.channels.get(channel, channel)
        renamed = self.export.renamed
        names = renamed.get(channel, {}) | renamed.get(f"{channel} {system.get('EventID')}", {})
        data = {names.get(name, name): value for name, value in data.items() if value != "n/a"}
        if "LogonType" in data:
            # Its meaning follows the number, as in "3 - NETWORK".
            data["LogonType"] = str(data["LogonType"]).partition(" ")[0]
        return data


@lru_cache(maxsize=1)
def _exports() -> list[_Export]:
    return msgspec.convert(resource_table(_TABLE)["export"], list[_Export])


def _payload(value: Any) -> Fields:
    if type(value) is str and value.startswith("<"):
        return windows_xml.xml_data(value)
    if type(value) is str and value.startswith('{"') and (value := json_value(value)) is None:
        raise ValueError("its data is not valid JSON")
    if type(value) is str and _LABEL.match(value):
        labelled = (each.partition(": ") for each in reversed(value.split(" \u00a6 ")))
        return dict(reversed({name: text for name, _, text in labelled}.items()))
    if type(value) is not list:
        return windows_xml.tree_data(value)
    # PowerShell writes the name of an object's type when it leaves out the object.
    return {"Data": [_property(item) for item in value if item != "System.Diagnostics.Eventing.Reader.EventProperty"]}


def _property(item: Any) -> Any:
    while type(item) is dict and "Value" in item:
        item = item["Value"]
    return item


def _capitalised(name: str) -> str:
    return name if name.startswith("param") else name[:1].upper() + name[1:]


def _unescaped(text: str) -> str:
    """Return a value as Windows wrote it. Wazuh leaves it escaped for both JSON and XML."""
    text = re.sub(r'\\([\\"])', r"\1", text)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _text(value: Any) -> str:
    if type(value) is list:
        return "\n".join(each if type(each) is str else msgspec.json.encode(each).decode() for each in value)
    return value if type(value) is str else "" if value is None else msgspec.json.encode(value).decode()


@lru_cache(maxsize=1 << 14)
def _hex(text: str) -> str:
    return f"0x{int(found[1], 16):x}" if (found := _HEX.fullmatch(text)) else text


@lru_cache(maxsize=1 << 14)
def _guid(text: str) -> str:
    return f"{{{found[1].lower()}}}" if (found := _GUID.fullmatch(text)) else text


_SPELLINGS: dict[str, Callable[[str], str]] = {
    "hex": _hex,
    "guid": _guid,
    "boolean": lambda text: text.lower() if text in ("True", "False") else text,
    "lines": lambda text: text.replace("\r\n", "\n"),
}


@lru_cache(maxsize=_MOST_PLANS)
def _spellings(names: tuple[str, ...]) -> list[tuple[str, Callable[[str], str]]]:
    patterns = resource_table(_TABLE)["spellings"].items()
    return [(name, _SPELLINGS[kind]) for name in names for kind, pattern in patterns if re.search(pattern, name)]


@lru_cache(maxsize=1 << 12)
def _kind(event_id: str, provider: str, channel: str, level: str, keywords: str) -> Fields:
    """Return the System values that many events share, each in one spelling. Raises `ValueError` for a bad id."""
    # A spreadsheet may write 4625 as 4,625 or 4625.0.
    event_id = re.sub(r"[.,\s](?=\d{3}$)|\.00?$", "", event_id)
    if not (event_id.isascii() and event_id.isdecimal() and len(event_id) < 11):
        raise ValueError("not a Windows event: it has no numeric event id")
    table = resource_table(_TABLE)
    # The upper half holds the qualifiers of a classic event.
    event_id = str(int(event_id) & 0xFFFF)
    provider = table["providers"].get(provider.lower().removesuffix("."), provider)
    for known, its_channel in table["channels"].items():
        if (
            provider.lower() in (known.lower(), known.lower().removeprefix("microsoft-windows-"))
            and (channel.lower() in ("", its_channel.lower()))
        ) or (not provider and channel.lower() == its_channel.lower() and channel not in ("System", "Application")):
            provider, channel = known, its_channel
    if (own := table["event_log_events"].get(event_id)) and provider in own["providers"]:
        provider, channel = own["providers"][0], channel or own["channel"]
    words = f"{keywords} {level}".lower().replace("_", " ")
    if re.fullmatch(r"-?\d{1,20}", keywords):
        keywords = hex(int(keywords) % (1 << 64))
    elif not _HEX.fullmatch(keywords):
        keywords = next((bits for word, bits in table["keywords"].items() if word in words), "")
    level = level if level.isdecimal() else table["levels"].get(key(level), "")
    # Exports call the level of an audit event Information, although its number is 0.
    level = "0" if provider == "Microsoft-Windows-Security-Auditing" else level
    values = {"EventID": event_id, "Provider_Name": provider, "Channel": channel, "Level": level}
    return {name: value for name, value in (values | {"Keywords": _hex(keywords)}).items() if value}


def _nested(fields: Fields) -> Any:
    """Return the event in fields that were flattened from nested JSON."""
    tree: Fields = {}
    for name, value in fields.items():
        *path, last = name.split(".", 3)
        holder = tree
        for step in path:
            if type(holder := holder.setdefault(step, {})) is not dict:
                break
        else:
            holder[last] = value
    return tree.get("Event", tree)


class _EventPreparer:
    def __init__(self, log_file: LogFile) -> None:
        self._context = log_file.context
        self._plans: dict[tuple[str, ...], _ExportPlan | None] = {}
        self._clock_checked = False

    def __call__(self, fields: Fields) -> Fields:
        system, data = self._split(fields)
        get = system.get
        kind = _kind(
            str(get("EventID", "")),
            str(get("Provider_Name") or ""),
            str(get("Channel") or ""),
            "" if (level := get("Level")) is None else str(level),
            "" if (keywords := get("Keywords")) is None else str(keywords),
        )
        if len(data) < 2 or get("moved"):
            data = self._with_message(data, system, kind)
        if kind["EventID"] in _NEED_FIELDS.get(kind.get("Channel"), ()) and _USUAL_FIELDS.isdisjoint(map(key, data)):
            self._context.note(_NOT_READ_NOTE)
        data = _as_text(data)
        data |= kind
        if "param1" in data:
            # It repeats the numbered fields, so it goes after the part that a general summary lists.
            data["Data"] = data.pop("Data")
        for name in ("Computer", "EventRecordID", "SystemTime", "LocalTime", "Execution_ProcessID", "Security_UserID"):
            if value := get(name):
                data[name] = str(value)
        if not self._clock_checked and kind["EventID"] == "1" and "UtcTime" in data:
            self._check_clock(data)
        return data

    def _with_message(self, data: Fields, system: Fields, kind: Fields) -> Fields:
        """Return the data with what the rendered message adds, if the export left out the fields or their names."""
        message = _text(system.get("Message")).replace("\r\n", "\n").strip()
        named = message and message_fields(kind.get("Provider_Name", ""), kind["EventID"], message)
        moved: Fields | None = system.get("moved")
        if moved:
            return moved | (named or {}) | data
        if not named and type(values := data.get("Data")) is list:
            named = ordered_fields(kind.get("Provider_Name", ""), kind["EventID"], values)
        if named and data.keys() <= {"Data"} and not (data and named.keys() & {"Data", "param1"}):
            return named | ({"Message": message} if message else {})
        return data if any(data.values()) or not message else data | {"Message": message}

    def _split(self, fields: Fields) -> tuple[Fields, Fields]:
        if text := fields.get("EventXml"):
            return windows_xml.xml_event(str(text))
        if text := fields.get("EventText"):
            return self._split(text_fields(str(text)))
        if (names := tuple(fields)) not in self._plans:
            if len(self._plans) > _MOST_PLANS:
                self._plans.clear()
            is_nested = names == ("Event",) or any(name.startswith(("Event.System.", "System.")) for name in names)
            self._plans[names] = None if is_nested else _ExportPlan(names)
        plan = self._plans[names]
        return plan.split(fields) if plan else windows_xml.tree_event(fields.get("Event") or _nested(fields))

    def _check_clock(self, fields: Fields) -> None:
        self._clock_checked = True
        with suppress(ValueError, KeyError):
            own, sysmon = (datetime.fromisoformat(fields[name]) for name in ("SystemTime", "UtcTime"))
            apart = abs((own.replace(tzinfo=None) - sysmon.replace(tzinfo=None)).total_seconds())
            if apart > _SECONDS_OF_DELAY and not own.utcoffset():
                self._context.note(_CLOCK_NOTE.format(apart / 3600))


def _as_text(data: Fields) -> Fields:
    """Return data fields as text in one spelling. Unnamed ones become param1, param2 and so on, and together `Data`."""
    if type(unnamed := data.get("Data")) is list:
        data = {f"param{number}": value for number, value in enumerate(data.pop("Data"), 1) if any(unnamed)} | data
    if not data.get("Binary", True):
        del data["Binary"]
    for name in [name for name, value in data.items() if type(value) is not str]:
        data[name] = _text(data[name])
    if "param1" in data and "Data" not in data:
        numbered = sorted((len(name), name) for name in data if name.startswith("param") and name[5:].isdecimal())
        data["Data"] = "\n".join(data[name] for _, name in numbered)
    for name, spell in _spellings(tuple(data)):
        data[name] = spell(data[name])
    if not _SYSTEM_NAMES.isdisjoint(data):
        data = {f"EventData_{name}" if name in _SYSTEM_NAMES else name: value for name, value in data.items()}
    return data


def preparer(log_file: LogFile) -> Callable[[Fields], Fields]:
    """Return the function that gives an event its data fields as text, followed by its System values."""
    return _EventPreparer(log_file)

"""Read registry hives. The keys that a hive holds decide what is read from it, and its name does not matter."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from zoneinfo import ZoneInfo

from casework.logs.artefacts import amcache, registry_autostart, registry_use, sam, shimcache, usb_devices
from casework.logs.artefacts.entries import counting_damage, result_of, whole_file
from casework.logs.artefacts.hive import BASE_BLOCK, Hive, RegistryKey, current_control_set
from casework.logs.artefacts.hive_logs import LARGEST_HIVE, is_dirty, replay
from casework.logs.artefacts.windows_values import number_at, wide_text
from casework.logs.collections.host import HostFacts, profile_owner
from casework.logs.fields import Fields
from casework.logs.parser import LoadContext, LogFile, ParseResult
from casework.logs.time_zones import zone_named
from casework.records.errors import FileError
from casework.records.formatting import counted
from casework.records.logs import ParseOptions

# A transaction log begins alike, but has another type of file in the last of these bytes.
_SIGNATURE = re.compile(rb"regf.{24}[^\1\2\6]", re.DOTALL)
_READERS = (
    registry_autostart.listed_keys,
    registry_autostart.services,
    registry_use.user_assist,
    registry_use.background_activity,
    shimcache.entries,
    amcache.entries,
    registry_use.recent_documents,
    usb_devices.entries,
    sam.accounts,
    sam.memberships,
)
_SHELL_FOLDERS = r"Software\Microsoft\Windows\CurrentVersion\Explorer\Shell Folders"
_PROFILES = r"Microsoft\Windows NT\CurrentVersion\ProfileList\*"

_NOTHING_NOTE = "The hive holds none of the keys that Casework reads."
_NOT_APPLIED = "The hive's transaction logs were not applied, so its latest changes may be missing"


def recognise(log_file: LogFile) -> ParseResult | None:
    """Return a hive's entries, or None. Raises `FileError` if it is too large or its first key is damaged."""
    if not _SIGNATURE.match(log_file.head):
        return None
    return result_of(log_file, "registry", _entries(log_file, _root(log_file)))


def host_facts(path: Path) -> HostFacts:
    """Return the computer's name and time zone from a SYSTEM hive, or the accounts from a SOFTWARE or SAM hive.

    The values are empty for any other file, and for what is damaged.
    """
    log_file = LogFile(path.name, path, date.min, LoadContext(ParseOptions()))
    with suppress(FileError):
        if _SIGNATURE.match(log_file.head):
            return _facts(_root(log_file))
    return HostFacts()


def _facts(root: RegistryKey) -> HostFacts:
    control = current_control_set(root) or root
    computer = control.first(r"Control\ComputerName\ComputerName")
    clock = control.first(r"Control\TimeZoneInformation")
    named = clock and (clock.text("TimeZoneKeyName") or clock.text("StandardName"))
    zone = named and zone_named(named, 2000, ())
    # A profile's folder is named after its account, and is all that a host keeps of an account of its domain.
    folders = {key.name.upper(): key.text("ProfileImagePath").rpartition("\\")[2] for key in root.find(_PROFILES)}
    accounts = {sid: name for sid, name in folders.items() if name and sid.startswith(("S-1-5-21-", "S-1-12-"))}
    return HostFacts(
        host=computer.text("ComputerName") if computer else "",
        time_zone=zone.key if isinstance(zone, ZoneInfo) else "UTC" if named == "UTC" else "",
        accounts=accounts | sam.names_by_sid(root),
    )


def _root(log_file: LogFile) -> RegistryKey:
    data, context = bytearray(whole_file(log_file, LARGEST_HIVE)), log_file.context
    if is_dirty(data):
        paths = [path for suffix, path in log_file.siblings.items() if suffix.startswith(".log")]
        done = replay(data, [path.read_bytes() for path in paths if path.stat().st_size <= LARGEST_HIVE])
        context.damaged += done.is_cut_short
        if done.applied:
            rest = ", and the later ones are damaged or missing" if done.is_cut_short else ""
            context.note(f"Applied from the hive's transaction logs: {counted(done.applied, 'change')}{rest}.")
        elif paths:
            context.note(f"{_NOT_APPLIED}. The logs are empty, damaged, out of date or from before Windows 8.1.")
        else:
            context.note(f"{_NOT_APPLIED}. Attach it in one folder or archive with its .LOG1 and .LOG2 files.")
    try:
        context.damaged += len(data) < BASE_BLOCK + number_at(bytes(data[40:44]), 0)
        return Hive(data, context).root()
    except ValueError as error:
        raise FileError("a registry hive whose first key is damaged or missing") from error


def _entries(log_file: LogFile, root: RegistryKey) -> Iterator[Fields]:
    owner, is_empty = _owner(log_file, root), True
    for read in _READERS:
        with counting_damage(log_file.context):
            for entry in read(root):
                is_empty = False
                if entry["key"].startswith("HKCU\\"):
                    entry["user"] = owner
                elif (sid := entry.get("sid")) and not entry.get("user"):
                    entry["user"] = log_file.collection.account(sid) or sid
                yield entry
    if is_empty and not log_file.context.damaged:
        log_file.context.note(_NOTHING_NOTE)


def _owner(log_file: LogFile, root: RegistryKey) -> str | None:
    """Return whose hive it is. Outside a collection, the paths in the hive say more than where the file lies now."""
    folders = root.first(_SHELL_FOLDERS)
    paths = (log_file.original_path, folders.text("AppData") if folders else "", wide_text(log_file.head[48:112]))
    return next(filter(None, (profile_owner(path.replace("\\", "/")) for path in paths)), log_file.owner)

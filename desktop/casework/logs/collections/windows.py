"""Read a Windows host's name, time zone and accounts from its registry hives and its event logs."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Any

import msgspec

from casework.logs.collections.host import HostFacts

_EVTX_HEADER, _EVTX_CHUNK = 4096, 65536
# A chunk's signature, and the id of its last record.
_CHUNK_START = struct.Struct("<8s24xQ")
_ACCOUNT_SIDS = ("S-1-5-21-", "S-1-12-")
# In a user's V value, the offset and length of its name follow 12 bytes, and offsets count from the 204th.
_NAME_PLACE, _V_DATA = struct.Struct("<12xII"), 204


def system_facts(path: Path) -> HostFacts:
    """Return the name and the time zone in a SYSTEM hive."""
    from babel.core import get_global

    with _hive(path) as root:
        control = f"ControlSet{int.from_bytes(_data(root, 'Select', 'Current'), 'little') or 1:03}\\Control"
        host = _text(root, f"{control}\\ComputerName\\ComputerName", "ComputerName")
        names = [_text(root, f"{control}\\TimeZoneInformation", each) for each in ("TimeZoneKeyName", "StandardName")]
    zones = map(get_global("windows_zone_mapping").get, names)
    return HostFacts(host=host, time_zone=str(next(filter(None, zones), "")))


def profile_facts(path: Path) -> HostFacts:
    """Return the accounts that have a profile in a SOFTWARE hive, each named after its folder."""
    with _hive(path) as root:
        profiles = _keys(root, "Microsoft\\Windows NT\\CurrentVersion\\ProfileList")
        folders = {each.name.upper(): _text(each, "", "ProfileImagePath") for each in profiles}
    named = {sid: PureWindowsPath(folder).name for sid, folder in folders.items() if sid.startswith(_ACCOUNT_SIDS)}
    return HostFacts(accounts={sid: name for sid, name in named.items() if name})


def account_facts(path: Path) -> HostFacts:
    """Return the local accounts in a SAM hive. Only their names and numbers are read."""
    accounts = {}
    with _hive(path) as root:
        machine = struct.unpack("<3I", _data(root, "SAM\\Domains\\Account", "V")[-12:])
        for user in _keys(root, "SAM\\Domains\\Account\\Users"):
            if value := _data(user, "", "V"):
                offset, size = _NAME_PLACE.unpack_from(value)
                sid = "S-1-5-21-{}-{}-{}-{}".format(*machine, int(user.name, 16))
                accounts[sid] = value[_V_DATA + offset :][: min(size, 512)].decode("utf-16-le", "replace")
    return HostFacts(accounts=accounts)


def event_log_facts(path: Path) -> HostFacts:
    """Return the computer of an event log's newest record, since a host is often renamed after it is installed."""
    from evtx import PyEvtxParser

    with path.open("rb") as stream:
        header, chunks = stream.read(_EVTX_HEADER), []
        for offset in range(_EVTX_HEADER, path.stat().st_size - _EVTX_CHUNK + 1, _EVTX_CHUNK):
            stream.seek(offset)
            signature, last = _CHUNK_START.unpack(stream.read(_CHUNK_START.size))
            # A chunk with no record has the highest possible id.
            if signature == b"ElfChnk\0" and last < 2**63:
                chunks.append((last, offset))
        stream.seek(max(chunks)[1])
        records: list[Any] = list(PyEvtxParser(io.BytesIO(header + stream.read(_EVTX_CHUNK))).records_json())
    return HostFacts(host=msgspec.json.decode(records[-1]["data"])["Event"]["System"]["Computer"])


@contextmanager
def _hive(path: Path) -> Iterator[Any]:
    import pyregf

    with path.open("rb") as stream:
        hive = pyregf.open_file_object(stream)
        try:
            yield hive.get_root_key()
        finally:
            hive.close()


def _keys(root: Any, path: str) -> list[Any]:
    key = root.get_sub_key_by_path(path)
    return list(key.sub_keys) if key else []


def _data(root: Any, path: str, name: str) -> bytes:
    key = root.get_sub_key_by_path(path) if path else root
    value = key and key.get_value_by_name(name)
    return (value and value.data) or b""


def _text(root: Any, path: str, name: str) -> str:
    return _data(root, path, name).decode("utf-16-le", "replace").partition("\0")[0]

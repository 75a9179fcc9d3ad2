"""Read the local accounts and groups of a SAM hive. The parts that hold password hashes are never decoded."""

from collections.abc import Iterator
from struct import unpack_from

from casework.logs.artefacts.entries import counting_damage
from casework.logs.artefacts.hive import RegistryKey
from casework.logs.artefacts.windows_values import filetime_at, number_at, wide_text
from casework.logs.fields import Fields

_DOMAIN = "SAM\\Domains\\Account"
_LOADED_AS = "HKLM\\SAM"
# Where the data begins that the table at the start of an account's V, or of a group's C, refers to.
_ACCOUNT_DATA, _GROUP_DATA = 204, 52
_MACHINE_SID = 24
_DISABLED, _NO_PASSWORD_NEEDED, _NEVER_EXPIRES = 0x1, 0x4, 0x200
_WELL_KNOWN = {"S-1-1-0": "Everyone", "S-1-5-4": "INTERACTIVE", "S-1-5-11": "Authenticated Users", "S-1-5-17": "IUSR"}


def accounts(root: RegistryKey) -> Iterator[Fields]:
    """Yield each account, at the time when the key of its name was written. That is when it was made or renamed."""
    named = {key.name: key.written for key in root.find(_DOMAIN + "\\Users\\Names\\*")}
    domain = root.first(_DOMAIN)
    machine = domain.data("V")[-_MACHINE_SID:] if domain else b""
    for key in (each for each in root.find(_DOMAIN + "\\Users\\*") if each.name.lower() != "names"):
        with counting_damage(root.hive.context):
            texts, fixed, rid = key.data("V"), key.data("F"), int(key.name, 16)
            name, full_name, comment = (_text(texts, at, _ACCOUNT_DATA) for at in (12, 24, 36))
            flags = number_at(fixed, 56)
            yield (
                {"artefact": "account", "time": named.get(name)}
                | key.position(_LOADED_AS)
                | {
                    "user": name,
                    "rid": rid,
                    "sid": f"{_sid(machine, 0)}-{rid}" if machine.startswith(b"\x01\x04") else None,
                    "full_name": full_name,
                    "comment": comment,
                    "disabled": bool(flags & _DISABLED),
                    "password_not_required": bool(flags & _NO_PASSWORD_NEEDED),
                    "password_never_expires": bool(flags & _NEVER_EXPIRES),
                    "last_logon": filetime_at(fixed, 8),
                    "password_changed": filetime_at(fixed, 24),
                    "last_failed_logon": filetime_at(fixed, 40),
                    "failed_logons": number_at(fixed, 64, 2),
                    "logons": number_at(fixed, 66, 2),
                }
            )


def names_by_sid(root: RegistryKey) -> dict[str, str]:
    return {account["sid"]: account["user"] for account in accounts(root) if account["sid"]}


def memberships(root: RegistryKey) -> Iterator[Fields]:
    """Yield each member of each local group, at the time when the group's key was last written."""
    names = _WELL_KNOWN | names_by_sid(root)
    for key in root.find("SAM\\Domains\\*\\Aliases\\*"):
        if data := key.data("C"):
            with counting_damage(root.hive.context):
                group, at = _text(data, 16, _GROUP_DATA), _GROUP_DATA + number_at(data, 40)
                for _ in range(number_at(data, 48)):
                    member = {"group": group, "sid": (sid := _sid(data, at)), "user": names.get(sid)}
                    yield {"artefact": "group_member", "time": key.written} | key.position(_LOADED_AS) | member
                    at += 8 + 4 * data[at + 1]


def _text(data: bytes, at: int, base: int) -> str:
    start = base + number_at(data, at)
    return wide_text(data[start : start + min(number_at(data, at + 4), 1024)])


def _sid(data: bytes, at: int) -> str:
    parts = unpack_from(f"<{data[at + 1]}I", data, at + 8)
    return "-".join(map(str, ("S", data[at], int.from_bytes(data[at + 2 : at + 8]), *parts)))

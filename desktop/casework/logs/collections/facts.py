"""Read a host's name, time zone and accounts from one of the files that `clues.py` chose. This runs in a worker."""

import io
import re
from collections.abc import Callable, Set
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

from msgspec.structs import replace

from casework.logs.artefacts import registry
from casework.logs.collections import windows
from casework.logs.collections.host import HostFacts

_READ_BYTES = 4 << 20
_NAME = r"[\w][\w.-]{0,252}"
_HOST = re.compile(_NAME)
_UNSET_HOSTS = ("localhost", "localhost.localdomain", "unknown")
_HOST_SETTING = re.compile(rf'(?i)\bhostname"? ?[:=] ?"?({_NAME})')
_ZONE_SETTING = re.compile(r'(?im)^ {0,30}(?:time ?zone|zone) ?[:=] ?"?([\w/+-]+)')
# With any other source, KAPE ran on the examiner's computer and read a mounted image.
_KAPE_HOST = re.compile(rf'(?is)--tsource "?C:?\\?"? .{{0,4000}}?Machine name: "?({_NAME})')
_SYSLOG_HOST = re.compile(rf"(?m)^(?:\w{{3}} [ \d]\d [\d:]{{8}}|\d{{4}}-[\d-]{{5}}T\S{{8,30}}) ({_NAME}) ")
_ACCOUNT = re.compile(r"(?m)^([^:#\s]+):[^:\n]*:(\d+):")
_LOGS = ("event_log", "syslog")
_COMPARED = [datetime(1970, 1, 15, tzinfo=UTC) + timedelta(days=61 * step) for step in range(400)]


def is_needed(kind: str, naming: Set[str]) -> bool:
    """Return whether a file of this kind could add anything, after files of the kinds in `naming` named the host."""
    return not (kind in _LOGS and kind in naming)


def facts_in(kind: str, path: Path) -> HostFacts:
    """Return what one file shows, which is nothing if it is damaged. Its own reader reports the damage."""
    try:
        found = _READERS[kind](path)
        usable = _HOST.fullmatch(found.host) and found.host.lower() not in _UNSET_HOSTS
    # Each parser has its own errors.
    except Exception:
        return HostFacts()
    zone = found.time_zone if found.time_zone and found.time_zone in _zones() else ""
    return replace(found, host=found.host if usable else "", time_zone=zone)


def combined(known: HostFacts, found: HostFacts, kind: str) -> HostFacts:
    """Return what is known, completed by what a less trusted file shows."""
    # A log may spell the name with or without its domain, and the host must have one name in all its events.
    is_spelling = kind in _LOGS and _short(found.host) == _short(known.host)
    host = found.host if is_spelling or not known.host else known.host
    return HostFacts("", host, known.time_zone or found.time_zone, {**found.accounts, **known.accounts})


def _short(host: str) -> str:
    """Return a host's NetBIOS name."""
    return host.partition(".")[0][:15].upper()


def _zones() -> set[str]:
    return available_timezones() - {"localtime"}


def _text(path: Path) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.read(_READ_BYTES)


def _first_word(path: Path) -> str:
    return next((line.split()[0] for line in _text(path).splitlines() if line.strip()[:1] not in ("", "#")), "")


def _settings(host_pattern: re.Pattern[str], path: Path) -> HostFacts:
    host, zone = host_pattern.search(text := _text(path)), _ZONE_SETTING.search(text)
    return HostFacts(host=host[1] if host else "", time_zone=zone[1] if zone else "")


def _syslog(path: Path) -> HostFacts:
    """Return the host of a syslog, unless it has lines of several, as on a server that collects them."""
    hosts = set(_SYSLOG_HOST.findall(_text(path)))
    return HostFacts(host=hosts.pop() if len(hosts) == 1 else "")


def _passwd(path: Path) -> HostFacts:
    # Of two accounts with one uid, the system shows the first.
    return HostFacts(accounts={uid: name for name, uid in reversed(_ACCOUNT.findall(_text(path)))})


def _zone_file(path: Path) -> HostFacts:
    """Return the zone of /etc/localtime, which is either the target of a link or a zone's rules with no name."""
    with path.open("rb") as stream:
        content = stream.read(_READ_BYTES)
    if not content.startswith(b"TZif"):
        return HostFacts(time_zone=re.split("zoneinfo/(?:posix/)?", _first_word(path))[-1])
    own = ZoneInfo.from_file(io.BytesIO(content))
    wanted = [(local.utcoffset(), local.tzname()) for local in (each.astimezone(own) for each in _COMPARED)]

    def agreement(name: str) -> int:
        found = map(datetime.astimezone, _COMPARED, [ZoneInfo(name)] * len(_COMPARED))
        return sum((local.utcoffset(), local.tzname()) == each for local, each in zip(found, wanted, strict=True))

    from babel.core import get_global

    # Of zones with the same rules, the best known is the one that stands for a zone of Windows.
    usual = set(get_global("windows_zone_mapping").values())
    best = max(sorted(_zones()), key=lambda name: (agreement(name), name in usual))
    return HostFacts(time_zone=best if agreement(best) > 0.7 * len(_COMPARED) else "")


_READERS: dict[str, Callable[[Path], HostFacts]] = {
    "system": registry.host_facts,
    "software": registry.host_facts,
    "sam": registry.host_facts,
    "event_log": windows.event_log_facts,
    "hostname": lambda path: HostFacts(host=_first_word(path)),
    "zone_name": lambda path: HostFacts(time_zone=_first_word(path)),
    "zone_file": _zone_file,
    "settings": partial(_settings, _HOST_SETTING),
    "kape_log": partial(_settings, _KAPE_HOST),
    "passwd": _passwd,
    "syslog": _syslog,
}

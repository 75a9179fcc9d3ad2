"""Work out what can join an alert to others: its processes, logon, files, addresses, accounts and host.

An alert offers some clues and seeks others. It is linked to an earlier alert that offered a clue which it seeks.
`resources/detection/incidents.toml` has each kind's wording and how long it holds.
"""

import re
from bisect import bisect_right
from collections.abc import Hashable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import islice, takewhile
from typing import TYPE_CHECKING, Literal, NamedTuple

from casework.analysis.identities import Account, account_of
from casework.detection.incidents.alerts import Alert
from casework.detection.incidents.host_files import LONGEST_TEXT, command_words, own_files
from casework.detection.incidents.hosts import HostMap, is_outside_address
from casework.logs.event_rows import EventRow, event_rows, program_name
from casework.logs.mapping.addresses import valid_address
from casework.logs.processes import IS_START, ProcessTrees
from casework.records.coverage import ARTEFACT_FORMATS
from casework.records.detection import LEVELS
from casework.system.home import resource_table, resource_text

if TYPE_CHECKING:
    from casework.logs.index.connection import Connection

# How long before an alert its account may have logged in, and how long before it any account's logon is worth naming.
_OWN_LOGON = timedelta(hours=12)
_ANY_LOGON = timedelta(minutes=2)
_FEW_LOGONS, _FEW_SITES = 2, 3
_ROWS_SEARCHED, _WORDS_SEARCHED = 100, 12
_LOGONS_SEARCHED = 2000
_ATTACHMENTS = "SELECT ref, fields->>'$.attachment_names[*]' FROM events WHERE format = 'mail'"
_ACCOUNT_CHANGES = ("add_user", "add_to_group", "change_user", "change_password", "delete_user")
_OF_AN_ACCOUNT = ("account_present", "access_granted")
_ADDRESS = re.compile(r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?![\w.])")
_SITE = re.compile(r"(?:^|://)([a-z\d][\w-]*+(?:\.[\w-]++)++)(?=[:/\s'\"]|$)", re.IGNORECASE)
_HASH = re.compile(r"(?<!IMPHASH=)\b(?:[\da-f]{64}|[\da-f]{40}|[\da-f]{32})\b", re.IGNORECASE)


class Clue(NamedTuple):
    """Something that two alerts can have in common."""

    role: Literal["offers", "seeks", "both"]
    kind: str
    value: Hashable
    # Fills the kind's wording.
    shown: str = ""
    # An account's domain, or a file's folder. Two alerts are not linked if both know it and it differs.
    domain: str = ""


class RemoteLogon(NamedTuple):
    """A successful logon from another machine."""

    time: datetime
    account: str
    address: str
    id: str | None
    ref: str


class ClueFinder:
    """Gives the clues of some alerts, for which it looks up their processes, logons and connections."""

    def __init__(self, connection: "Connection", alerts: Sequence[Alert], hosts: HostMap) -> None:
        starts = partial(event_rows, connection, "process_id", condition=IS_START)
        self._hosts, self._trees = hosts, ProcessTrees(((a.host, a.event) for a in alerts), starts, hosts.logger_of)
        self._data = data = resource_table("detection/incidents.toml")
        self._roots = set(data["starts_everything"].split())
        self._system_file = re.compile(data["system_file"], re.IGNORECASE)
        self._system_account, self._shared_account = (
            re.compile(data["system_account"]),
            re.compile(data["shared_account"]),
        )
        self._logons: dict[str, list[RemoteLogon]] = {}
        self._by_logon_id: dict[tuple[str, str | None], list[RemoteLogon]] = {}
        places = {alert.host for alert in alerts}
        logons = connection.execute(resource_text("detection/logons.sql")).fetchall()
        for host, time, user, address, logon_id, ref in logons:
            if (name := hosts.names.name(host)) in places and hosts.at(address) != name:
                self._logons.setdefault(name, []).append(
                    logon := RemoteLogon(time, account_of(user).name, address, logon_id, ref)
                )
                self._by_logon_id.setdefault((name, logon_id), []).append(logon)
        has_mail = any(alert.event.format == "mail" for alert in alerts)
        self._attachments: dict[str, list[str]] = dict(connection.execute(_ATTACHMENTS).fetchall() if has_mail else ())
        self._connections: dict[tuple[str | None, int | None], list[EventRow]] = {}
        ids = (alert.event.process_id for alert in alerts if alert.is_serious and alert.event.process_id)
        for row in event_rows(connection, "process_id", ids, "action = 'connection' AND dest_ip IS NOT NULL"):
            self._connections.setdefault((hosts.logger_of(row), row.process_id), []).append(row)

    def clues(self, alert: Alert) -> Iterator[Clue]:
        event, lineage = alert.event, list(self._trees.lineage(alert.host, alert.event, self._roots))
        if lineage:
            (own, _), *ancestors = lineage
            yield Clue("both", "process", own)
            yield Clue("offers", "child", own)
            yield from (Clue("seeks", "child", ancestor) for ancestor, _ in ancestors)
            yield Clue("both", "tree", lineage[-1][0], lineage[-1][0].name)
        if (logon_id := self._logon_id(alert)) and alert.host:
            yield Clue("both", "logon", (alert.host, logon_id))
        if alert.is_routine:
            return
        yield from self._files(event, alert.host)
        yield from self._origins(alert)
        yield from self._destinations(alert, bool(lineage))
        is_undated = not alert.start and event.format in ARTEFACT_FORMATS
        if alert.host and alert.is_high:
            yield Clue("both" if is_undated else "offers", "untimed_on_host", alert.host)
        if not is_undated:
            yield from self._surroundings(alert, self._accounts(event))
        if event.action in _OF_AN_ACCOUNT or alert.is_serious:
            yield from self._owners(alert, is_undated)

    def _owners(self, alert: Alert, is_undated: bool) -> Iterator[Clue]:
        """Join an account that was found on a host to what it did there. Whom a task runs as says too little."""
        if is_undated and alert.event.action not in _OF_AN_ACCOUNT:
            return
        for account, spelling in self._accounts(alert.event).items():
            if account.name != "root" and not self._system_account.fullmatch(account.name):
                yield Clue("both" if is_undated else "offers", "own_account", (alert.host, account.name), spelling)

    def logon_of(self, alert: Alert) -> tuple[RemoteLogon, bool] | None:
        """Return the logon of an alert's session and True, or else the last logon of its account and False."""
        if not (alert.host and alert.start):
            return None
        by_id = self._by_logon_id.get((alert.host, logon_id), ()) if (logon_id := self._logon_id(alert)) else ()
        if exact := next((each for each in by_id if abs(alert.start - each.time) <= 2 * _OWN_LOGON), None):
            return exact, True
        names = {account.name for account in self._accounts(alert.event)}
        return next(((each, False) for each in self._recent(alert, _OWN_LOGON) if each.account in names), None)

    def _logon_id(self, alert: Alert) -> str | None:
        starts = (row for _, row in islice(self._trees.lineage(alert.host, alert.event, self._roots), 1) if row)
        found = alert.event.logon_id or next((row.logon_id for row in starts), None)
        return None if found in self._data["system_logons"] else found

    def _recent(self, alert: Alert, age: timedelta) -> Iterator[RemoteLogon]:
        """Yield the logons to an alert's host that are no older than this, the latest first."""
        if alert.host and (start := alert.start):
            logons = self._logons.get(alert.host, [])
            end = bisect_right(logons, start + timedelta(seconds=5), key=lambda each: each.time)
            latest = reversed(logons[max(0, end - _LOGONS_SEARCHED) : end])
            yield from takewhile(lambda each: start - each.time <= age, latest)

    def _accounts(self, event: EventRow) -> dict[Account, str]:
        """Return the accounts that acted or were acted on. Anyone can fail to log in under any name."""
        user = None if event.action == "login" and event.outcome == "failure" else event.user
        spellings = ((user, event.domain), (event.actor, None))
        return {account_of(spelling, domain): spelling for spelling, domain in spellings if spelling}

    def _files(self, event: EventRow, host: str | None) -> Iterator[Clue]:
        if not self._system_file.search(event.process or "") or event.action != "process_start":
            yield from (
                Clue("both", "hash", each.lower()) for each in _HASH.findall(event.hashes or "") if each.strip("0")
            )
        is_artefact = event.format in ARTEFACT_FORMATS
        for name, folder in own_files(event, self._attachments.get(event.ref, ())):
            # A host keeps a file for years, so an artefact's is joined at any distance in time, but only on its host.
            yield Clue("both" if is_artefact else "seeks", "same_file", (host, name, "artefact"), name, folder)
            yield Clue("seeks" if is_artefact else "offers", "same_file", (host, name, "log"), name, folder)
            if not is_artefact:
                yield Clue("both", "file", name, name)

    def _origins(self, alert: Alert) -> Iterator[Clue]:
        """Yield where the activity came from: by its own address, by its logon, or by a logon just before it."""
        if address := alert.event.source_ip:
            yield from self._origin(alert, address, "came_from")
        if not (alert.host and alert.start and alert.is_serious):
            return
        if found := self.logon_of(alert):
            yield from self._origin(alert, found[0].address, "logged_in_from")
        # On a busy server, some host has always just logged in.
        elif len(addresses := {each.address for each in self._recent(alert, _ANY_LOGON)}) <= _FEW_LOGONS:
            for host in sorted(filter(None, map(self._hosts.at, addresses))):
                yield Clue("seeks", "after_logon", host, host)

    def _origin(self, alert: Alert, address: str, kind: str) -> Iterator[Clue]:
        if (host := self._hosts.at(address)) and host != alert.host:
            yield Clue("seeks", kind, host, host)
            yield Clue("both", "same_origin", host, host)
        elif not host and is_outside_address(address):
            yield from _outside(address)

    def _destinations(self, alert: Alert, has_process: bool) -> Iterator[Clue]:
        event = alert.event
        text = " ".join(filter(None, (event.command, event.target)))[:LONGEST_TEXT]
        # A lookup goes to a resolver, which has no part in it.
        own = [] if event.action == "dns_query" or event.dest_port == 53 else [event.dest_ip]
        for address in filter(None, [*own, *map(valid_address, _ADDRESS.findall(text))]):
            if (host := self._hosts.at(address)) and host != alert.host:
                yield Clue("offers", "reached", host, alert.host or "another host")
            elif not host and is_outside_address(address):
                yield from _outside(address)
        sites = {site.lower() for row in alert.rows[:_ROWS_SEARCHED] for site in _sites(row)}
        # A burst of lookups or requests is about a site only if it keeps to a few.
        for site in sorted(sites) if len(sites) <= _FEW_SITES or len(alert.rows) == 1 else ():
            if not valid_address(site) and not self._hosts.names.knows(site):
                yield Clue("both", "site", site, site)
        rows = self._connections.get((alert.host, event.process_id), ()) if has_process and alert.is_serious else ()
        for address, port in {(row.dest_ip or "", row.dest_port) for row in rows if _is_near(row, alert)}:
            if is_outside_address(address) and not self._hosts.at(address):
                yield Clue("offers", "contacted", address, address)
                yield Clue("seeks", "address", address, address)
            elif (
                (host := self._hosts.at(address)) and host != alert.host and port in self._data["remote_control_ports"]
            ):
                yield Clue("offers", "reached", host, alert.host or "another host")

    def _surroundings(self, alert: Alert, accounts: dict[Account, str]) -> Iterator[Clue]:
        for account, spelling in accounts.items():
            if self._system_account.fullmatch(account.name):
                continue
            if alert.host:
                yield Clue("both", "local_account", (alert.host, account.name), spelling)
            if not self._shared_account.fullmatch(account.name) or not alert.host:
                yield Clue("both", "account", account.name, spelling, account.domain)
        yield from (
            Clue("offers", "named", (alert.host, word.casefold()))
            for word in command_words(alert.event)[1:_WORDS_SEARCHED]
        )
        if alert.event.action in _ACCOUNT_CHANGES and (user := alert.event.user):
            yield Clue("seeks", "named", (alert.host, account_of(user).name), user)
        if alert.host and alert.is_serious:
            yield Clue("seeks", "reached", alert.host)
            yield from (Clue("offers", kind, alert.host) for kind in ("logged_in_from", "came_from", "after_logon"))
        # Many strangers attack a server at once, so their attacks are not joined by time alone.
        from_outside = is_outside_address(alert.event.source_ip) and not self._hosts.at(alert.event.source_ip)
        if alert.host and alert.start and alert.is_serious:
            yield Clue("offers" if from_outside else "both", "host", alert.host)
            if alert.rank >= LEVELS.index("high"):
                yield Clue("offers" if from_outside else "both", "high_on_host", alert.host)
        elif not alert.start and not from_outside:
            yield Clue("both", "file_of_records", alert.event.source)


def _sites(row: EventRow) -> list[str]:
    """Return the names of sites in a record: in a URL, or as the whole target of a lookup or a request."""
    is_named = row.action in ("dns_query", "http_request", "tls_session")
    return _SITE.findall(f"{row.target if is_named and row.target else ''} {row.command or ''}"[:LONGEST_TEXT])


def _outside(address: str) -> Iterator[Clue]:
    yield Clue("both", "address", address, address)
    yield Clue("seeks", "contacted", address, address)


def _is_near(row: EventRow, alert: Alert) -> bool:
    """Return whether a connection can be by the alert's process, and not by another that had its id."""
    same_name = not row.process or program_name(row.process) == program_name(alert.event.process)
    return bool(same_name and row.timestamp and alert.start and abs(row.timestamp - alert.start) <= _OWN_LOGON)

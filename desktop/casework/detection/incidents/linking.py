"""Link alerts by their clues, and split them into groups that belong together."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from typing import NamedTuple

from casework.detection.incidents.alerts import Alert
from casework.detection.incidents.clues import Clue
from casework.logs.event_rows import NO_TIME
from casework.system.home import resource_table


class LinkKind(NamedTuple):
    """One entry of `[links]` in `resources/detection/incidents.toml`. The lower its position, the stronger it is."""

    position: int
    reason: str
    reason_from_earlier: str
    holds_for: timedelta
    minor: bool
    only_time: bool


class AlertLink(NamedTuple):
    """The reason why two alerts belong together."""

    kind: LinkKind
    shown: str
    earlier: Alert
    later: Alert


@cache
def link_kinds() -> dict[str, LinkKind]:
    table = resource_table("detection/incidents.toml")["links"]
    return {
        name: LinkKind(
            position,
            each["reason"],
            each.get("reason_from_earlier", each["reason"]),
            timedelta(minutes=each.get("minutes", 0)),
            each.get("minor", False),
            each.get("only_time", False),
        )
        for position, (name, each) in enumerate(table.items())
    }


@dataclass
class _Offers:
    """The alerts that have offered one clue: the serious one that lasted longest, and the minor ones since."""

    serious: tuple[Alert, Clue] | None = None
    minor: list[tuple[Alert, Clue]] = field(default_factory=list)


def find_links(alerts: Sequence[Alert], clues_of: Callable[[Alert], Iterable[Clue]]) -> Iterator[AlertLink]:
    """Yield the links among alerts in time order. Two minor alerts are never linked, so noise joins nothing."""
    offers: dict[tuple[str, Hashable], _Offers] = {}
    suspect = _suspect_hosts(alerts)
    for alert in alerts:
        clues = [each for each in dict.fromkeys(clues_of(alert)) if alert.is_serious or link_kinds()[each.kind].minor]
        for clue in clues:
            if clue.role != "offers" and (found := offers.get((clue.kind, clue.value))):
                for link in _links_to(alert, clue, found):
                    # Every workstation logs on to the servers, so time alone must not draw an innocent one in.
                    if not link.kind.only_time or link.earlier.host == alert.host or link.earlier.host in suspect:
                        yield link
        for clue in (each for each in clues if each.role != "seeks"):
            found = offers.setdefault((clue.kind, clue.value), _Offers())
            if not alert.is_serious:
                found.minor.append((alert, clue))
            elif not found.serious or (found.serious[0].end or NO_TIME) <= (alert.end or NO_TIME):
                found.serious = alert, clue


def _suspect_hosts(alerts: Iterable[Alert]) -> set[str | None]:
    """Return the hosts that have a high alert, or medium alerts of more than one rule."""
    rules: dict[str | None, str] = {}
    return {
        alert.host
        for alert in alerts
        if alert.is_serious
        and (alert.is_high or rules.setdefault(alert.host, alert.matches[0].rule_id) != alert.matches[0].rule_id)
    }


def _links_to(alert: Alert, clue: Clue, offers: _Offers) -> Iterator[AlertLink]:
    kind, candidates = link_kinds()[clue.kind], [offers.serious] if offers.serious else []
    if alert.is_serious:
        candidates, offers.minor = candidates + offers.minor, []
    for earlier, offered in candidates:
        needs_time = kind.only_time and kind.holds_for
        in_time = alert.start - earlier.end <= kind.holds_for if alert.start and earlier.end else not needs_time
        if in_time and not (clue.domain and offered.domain and clue.domain != offered.domain):
            yield AlertLink(kind, clue.shown or offered.shown, earlier, alert)


def grouped(alerts: Sequence[Alert], links: list[AlertLink]) -> list[list[Alert]]:
    """Return the groups that have a serious alert, each in time order.

    Groups in which the same rules matched on the same hosts become one, so that a daily job is told once. The links for
    that are added to `links`.
    """
    parents = {alert: alert for alert in alerts}

    def root(alert: Alert) -> Alert:
        while (parent := parents[alert]) is not alert:
            parents[alert] = parents[parent]
            alert = parents[alert]
        return alert

    def groups() -> list[list[Alert]]:
        by_root: dict[Alert, list[Alert]] = {}
        for alert in alerts:
            by_root.setdefault(root(alert), []).append(alert)
        return [group for group in by_root.values() if any(alert.is_serious for alert in group)]

    for link in links:
        parents[root(link.later)] = root(link.earlier)
    first_alike: dict[frozenset[object], Alert] = {}
    for group in groups():
        serious = [alert for alert in group if alert.is_serious]
        routine = all(alert.is_routine for alert in serious)
        pattern = frozenset(
            (None if routine else alert.host or alert.event.actor or alert.event.source, alert.matches[0].rule_id)
            for alert in serious
        )
        if (earlier := first_alike.setdefault(pattern, serious[0])) is not serious[0]:
            links.append(AlertLink(link_kinds()["routine" if routine else "again"], "", earlier, serious[0]))
            parents[root(serious[0])] = root(earlier)
    return groups()

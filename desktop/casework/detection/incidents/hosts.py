"""Learn from the events which address is which host, and on which host an event happened."""

from functools import lru_cache
from ipaddress import ip_address
from typing import TYPE_CHECKING

from casework.analysis.addresses import classify, is_outside
from casework.analysis.identities import HostNames
from casework.logs.event_rows import EventRow, logger_of
from casework.system.home import resource_table, resource_text

if TYPE_CHECKING:
    from casework.logs.index.connection import Connection


@lru_cache(maxsize=1 << 14)
def is_outside_address(address: str | None) -> bool:
    try:
        return is_outside(ip_address(address or ""))
    except ValueError:
        return False


class HostMap:
    """The hosts of a case, and their addresses."""

    def __init__(self, connection: "Connection") -> None:
        spellings = connection.execute("SELECT DISTINCT host FROM events WHERE host IS NOT NULL").fetchall()
        self.names = HostNames(host for (host,) in spellings)
        self._sensors = set(resource_table("detection/incidents.toml")["sensor_formats"])
        self._owners: dict[str, str] = {}
        # The host with the most votes comes last.
        for address, host in connection.execute(resource_text("detection/host_addresses.sql")).fetchall():
            if classify(ip_address(address)) not in ("loopback", "unspecified", "multicast", "broadcast"):
                self._owners[address] = self.names.name(host)

    def at(self, address: str | None) -> str | None:
        """Return the host that has an address. An inside address whose host is not known stands for that host."""
        if not address or address in self._owners:
            return self._owners.get(address or "")
        return address if classify(ip_address(address)) in ("private", "carrier-grade NAT") else None

    def logger_of(self, event: EventRow) -> str | None:
        return logger_of(event, self.names)

    def place_of(self, event: EventRow) -> str | None:
        """Return the host that an event is about. A sensor, a firewall or a proxy logs what other hosts do."""
        proxied = event.action == "http_request" and not (event.target or "/").startswith("/")
        if proxied or (
            event.format in self._sensors and (event.source_ip or event.dest_ip) and event.action != "login"
        ):
            return (
                self.at(event.source_ip) or self.at(event.dest_ip) or (None if event.dest_ip else self.logger_of(event))
            )
        return self.logger_of(event)

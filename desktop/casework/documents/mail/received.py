"""Read the route of a message from its Received headers."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from ipaddress import ip_address

from msgspec import Struct

from casework.analysis.addresses import Address, is_outside, unmapped
from casework.documents.mail.message import MailMessage, moment, without_comments

_CLAUSE = re.compile(r"(?i)(?<!\S)(from|by|via|with|id|for)(?=\s)")
# What the client called itself, which may be an address and need not be its own.
_GREETING = re.compile(r"(?i)\b(?:helo|ehlo)[= ]\S+")
_CHECKED_CLIENT = re.compile(r"(?i)\b(?:client-ip=|sender ip is |smtp\.remote-ip=)\"?([0-9a-f:.]+)")


class ReceivedHop(Struct, frozen=True):
    """One step of a message's route, from one Received header."""

    from_host: str | None
    from_ip: Address | None
    by: str | None
    protocol: str | None
    time: datetime | None


def hops(mail: MailMessage) -> list[ReceivedHop]:
    """Return the hops from first to last. Each server adds its header above the others."""
    return [_hop(header) for header in reversed(mail.all("received"))]


def sending_ip(mail: MailMessage, route: list[ReceivedHop]) -> tuple[str | None, str | None]:
    """Return the sender's IP address and where it was found, or two Nones.

    An address that a receiver checked is preferred, since a sender can forge early hops.
    """
    for name, value in mail.headers:
        if name.lower() in ("received-spf", "authentication-results") and (client := _CHECKED_CLIENT.search(value)):
            for address in filter(is_outside, addresses_in(client[1])):
                return str(address), "the receiver's SPF check"
    for hop in route:
        if hop.from_ip and is_outside(hop.from_ip):
            return str(hop.from_ip), "the first hop from outside, which a sender can forge"
    return None, None


def addresses_in(text: str) -> Iterator[Address]:
    for word in re.findall(r"[\w:.%-]+", text):
        with suppress(ValueError):
            yield unmapped(ip_address(re.sub(r"(?i)^ipv6:|%.*|(?<=\.)(\d+):\d+$", r"\1", word)))


def _hop(header: str) -> ReceivedHop:
    plain = without_comments(header)
    end = plain.rfind(";") if ";" in plain else len(plain)
    marks = list(_CLAUSE.finditer(plain, 0, end))
    clauses: dict[str, slice] = {}
    for mark, stop in zip(marks, [*(each.start() for each in marks[1:]), end], strict=False):
        clauses.setdefault(mark[1].lower(), slice(mark.end(), stop))
    words = {name: " ".join(plain[span].split()) or None for name, span in clauses.items()}
    seen = list(addresses_in(_GREETING.sub("", header[clauses.get("from", slice(0))])))
    time = moment(plain[end + 1 :].strip())
    return ReceivedHop(words.get("from"), seen[-1] if seen else None, words.get("by"), words.get("with"), time)

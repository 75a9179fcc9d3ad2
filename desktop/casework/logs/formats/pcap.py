"""Parse packet captures into rows of flows, DNS messages and HTTP requests. A row's `record` is a packet's number."""

import re
import struct
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from ipaddress import ip_address
from typing import Any

from casework.logs.fields import Fields
from casework.logs.parser import LogFile, LogRecord, ParseResult, unparsed

_MAGIC = (b"\xd4\xc3\xb2\xa1", b"\xa1\xb2\xc3\xd4", b"\x4d\x3c\xb2\xa1", b"\xa1\xb2\x3c\x4d", b"\n\r\r\n")
# Past this many, the oldest flow is written out, and becomes a new row if it goes on.
_OPEN_FLOWS = 200_000
_PROTOCOLS = {1: "icmp", 6: "tcp", 17: "udp", 58: "icmpv6"}
_REQUEST = re.compile(rb"([A-Z]{3,10}) (\S+) HTTP/1\.[01]\r\n")
_RESPONSE = re.compile(rb"HTTP/1\.[01] ([2-5]\d\d)")
_SYN, _RESET, _ACK = 0x02, 0x04, 0x10

End = tuple[str, int | None]


def recognise(log_file: LogFile) -> ParseResult | None:
    return ParseResult("pcap", _rows(log_file)) if log_file.head.startswith(_MAGIC) else None


@dataclass
class _Flow:
    record: int
    began: float
    ends: Fields
    client: End
    last: float = 0
    packets: int = 0
    sent: int = 0
    received: int = 0
    answered: bool = False
    # Requests that have no response yet, and the stream positions already seen, so that retransmissions are ignored.
    waiting: deque[LogRecord] = field(default_factory=deque)
    seen: set[tuple[bool, int]] = field(default_factory=set)

    def rows(self) -> Iterator[LogRecord]:
        sizes = {"bytes": self.sent + self.received, "bytes_sent": self.sent, "bytes_received": self.received}
        facts = {
            "packets": self.packets,
            **sizes,
            "seconds": round(self.last - self.began, 6),
            "answered": self.answered,
        }
        yield _row(self.record, self.began, {"kind": "flow"} | self.ends | facts)
        yield from self.waiting


def _rows(log_file: LogFile) -> Iterator[LogRecord]:
    flows: dict[object, _Flow] = {}
    for number, time, frame, packet in _packets(log_file):
        if packet is None:
            yield unparsed(number, frame[:200].hex(), "a packet that cannot be decoded")
            continue
        protocol, source, dest, segment = _ends(packet)
        if (flow := flows.get(key := (protocol, frozenset((source, dest))))) is None:
            flow = flows[key] = _begin(number, time, protocol, source, dest, segment)
            if len(flows) > _OPEN_FLOWS:
                yield from flows.pop(next(iter(flows))).rows()
        outward = source == flow.client
        flow.packets, flow.last = flow.packets + 1, time
        flow.sent += len(frame) if outward else 0
        flow.received += 0 if outward else len(frame)
        flow.answered |= not outward and not (protocol == "tcp" and segment and segment.flags & _RESET)
        if segment and segment.data and 53 in (source[1], dest[1]):
            yield from _dns(number, time, flow, bytes(segment.data)[2 if protocol == "tcp" else 0 :])
        elif segment and protocol == "tcp":
            yield from _http(number, time, flow, (outward, segment.seq), bytes(segment.data))
    for flow in flows.values():
        yield from flow.rows()


def _packets(log_file: LogFile) -> Iterator[tuple[int, float, bytes, Any]]:
    """Yield each packet's number, time, frame and payload. The payload is None if the frame cannot be decoded."""
    import dpkt

    def raw(frame: bytes) -> Any:
        return dpkt.ip6.IP6(frame) if frame[0] >> 4 == 6 else dpkt.ip.IP(frame)

    links = {0: dpkt.loopback.Loopback, 1: dpkt.ethernet.Ethernet, 113: dpkt.sll.SLL, 276: dpkt.sll2.SLL2}
    with log_file.path.open("rb") as stream:
        try:
            reader = dpkt.pcap.UniversalReader(stream)
            for number, (time, frame) in enumerate(reader, 1):
                log_file.context.bytes_read = stream.tell()
                packet = None
                with suppress(*_undecodable()):
                    link = reader.datalink()
                    packet = raw(frame) if link in (12, 101, 228, 229) else links[link](frame).data
                yield number, float(time), frame, packet
        except _undecodable():
            log_file.context.damaged += 1


def _undecodable() -> tuple[type[Exception], ...]:
    import dpkt

    return dpkt.Error, struct.error, LookupError, ValueError, AttributeError


def _ends(packet: Any) -> tuple[str, End, End, Any]:
    """Return the protocol, both ends, and the TCP or UDP segment if there is one."""
    if type(packet).__name__ not in ("IP", "IP6"):
        return "arp" if type(packet).__name__ == "ARP" else "other", ("", None), ("", None), None
    number = getattr(packet, "p", None)
    segment = packet.data if number in (6, 17) and hasattr(packet.data, "sport") else None
    source = (str(ip_address(packet.src)), segment.sport if segment else None)
    dest = (str(ip_address(packet.dst)), segment.dport if segment else None)
    return _PROTOCOLS.get(number or 0, f"ip-{number}"), source, dest, segment


def _begin(number: int, time: float, protocol: str, source: End, dest: End, segment: Any) -> _Flow:
    """Return a new flow. A capture can start with a packet from the server, so the client is inferred."""
    flags = segment.flags & (_SYN | _ACK) if segment and protocol == "tcp" else 0
    if flags == _SYN | _ACK or (flags != _SYN and segment and segment.sport < 1024 <= segment.dport):
        source, dest = dest, source
    ends = {"source_ip": source[0] or None, "source_port": source[1], "dest_ip": dest[0] or None, "dest_port": dest[1]}
    return _Flow(number, time, {"protocol": protocol} | ends, source)


def _dns(number: int, time: float, flow: _Flow, payload: bytes) -> Iterator[LogRecord]:
    import dns.exception
    import dns.flags
    import dns.message

    try:
        message = dns.message.from_wire(payload, ignore_trailing=True)
    except (dns.exception.DNSException, ValueError):
        yield unparsed(number, payload[:200].hex(), "not a whole DNS message")
        return
    fields: Fields = {"kind": "dns"} | flow.ends
    for question in message.question[:1]:
        fields |= {"query": question.name.to_text(omit_final_dot=True), "query_type": question.rdtype.name}
    if message.flags & dns.flags.QR:
        answers = ",".join(item.to_text().removesuffix(".") for each in message.answer for item in each)
        fields |= {"response_code": message.rcode().name, "answers": answers or None}
    yield _row(number, time, fields)


def _http(number: int, time: float, flow: _Flow, position: tuple[bool, int], payload: bytes) -> Iterator[LogRecord]:
    """Keep an HTTP request, and yield it when its response comes.

    Streams are not reassembled, so only the headers in a request's first packet are seen.
    """
    if position in flow.seen:
        return
    if request := _REQUEST.match(payload):
        flow.seen.add(position)
        head = payload.partition(b"\r\n\r\n")[0].decode(errors="replace")
        headers = {
            name.lower(): value.strip() for name, _, value in (line.partition(":") for line in head.split("\r\n"))
        }
        fields = {
            "method": request[1].decode(),
            "host": headers.get("host"),
            "path": request[2].decode(errors="replace"),
        }
        row = _row(number, time, {"kind": "http"} | flow.ends | fields | {"user_agent": headers.get("user-agent")})
        row.raw = head
        flow.waiting.append(row)
    elif (response := _RESPONSE.match(payload)) and flow.waiting:
        flow.seen.add(position)
        row = flow.waiting.popleft()
        row.fields["status"] = int(response[1])
        yield row


def _row(number: int, time: float, fields: Fields) -> LogRecord:
    raw = " ".join(f"{name}={value}" for name, value in fields.items() if value is not None)
    written = (datetime.fromtimestamp(time, UTC).isoformat(), UTC) if 0 <= time < 2**33 else None
    return LogRecord(number, raw, fields, "pcap", time=written)

"""Build the output of `mail__read`."""

from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import asdict

from casework.documents.mail.analysis import MailAnalysis, examine_file
from casework.documents.mail.authentication import signers, verdicts
from casework.documents.mail.mailboxes import author, mailboxes
from casework.documents.mail.message import BODY_SHOWN, MOST_ARCHIVE_NAMES, decoded, moment, stamp
from casework.documents.mail.received import addresses_in, sending_ip
from casework.documents.mail.signals import signals
from casework.documents.output import format_report, passages
from casework.records.calls import ToolOutcome
from casework.records.formatting import counted, shortened

Row = dict[str, object]

_LONGEST_TARGET = 4000
_LONGEST_TEXT = 300


def describe(data: bytes) -> tuple[bytes, ToolOutcome]:
    """Return the report on a saved message, and the call's outcome. Raises `FileError` if it cannot be read."""
    messages = examine_file(data)

    def listed(rows: Callable[[MailAnalysis], Iterable[Row]]) -> list[Row]:
        return [{"message": message.number} | row for message in messages for row in rows(message)]

    # What matters most comes first, since a model is shown only the start.
    lists = {
        "signals": sorted(listed(_signals), key=lambda row: row["weight"] != "alarm"),
        "attached_messages": listed(lambda each: [facts(each)])[1:],
        "attachments": listed(_attachments),
        "hops": listed(_hops),
        "authentication": listed(lambda each: map(asdict, each.checks)),
        "links": listed(_links),
        "body": listed(lambda each: ({"text": piece} for piece in passages(each.body[:BODY_SHOWN]))),
    }
    return format_report(facts(messages[0]) | lists), _outcome(messages, lists)


def _outcome(messages: list[MailAnalysis], lists: dict[str, list[Row]]) -> ToolOutcome:
    alarms = sum(row["weight"] == "alarm" for row in lists["signals"])
    counts = {"alarm": alarms, "note": len(lists["signals"]) - alarms}
    counts |= {noun: len(lists[f"{noun}s"]) for noun in ("hop", "link", "attachment")}
    counts["attached message"] = len(messages) - 1
    gaps = []
    if any(len(message.body) > BODY_SHOWN for message in messages):
        gaps.append(f"A body is cut after {BODY_SHOWN:,} characters.")
    if unread := sum(bool(each.unread) for message in messages for each in message.attachments):
        gaps.append(f"{counted(unread, 'attachment was', 'attachments were')} not examined in full.")
    gaps += dict.fromkeys(sentence for message in messages for sentence in message.left_out)
    totals = ", ".join(counted(count, noun) for noun, count in counts.items())
    summary = " ".join([f"{totals}. Nothing was opened or visited.", *gaps])
    if any((each.type or "").startswith("image/") for message in messages for each in message.attachments):
        summary += " Pictures were not searched for QR codes or text."
    return ToolOutcome(summary, partial=bool(gaps), counts=tuple(counts.values()))


def facts(message: MailAnalysis) -> Row:
    """Return what the headers of a message say about its sender, its recipients and its authentication."""
    mail, sender = message.mail, author(message.mail)

    def addresses(header: str) -> str | None:
        return ", ".join(dict.fromkeys(each.address for each in mailboxes(mail, header) if each.address)) or None

    address, source = sending_ip(mail, message.hops)
    return {
        "format": mail.format,
        "subject": decoded(mail.first("subject")) or None,
        "from": sender.address or None,
        "from_name": sender.name or None,
        "from_domain": sender.domain or None,
        "reply_to": addresses("reply-to"),
        "return_path": addresses("return-path"),
        "sender": addresses("sender"),
        "to": addresses("to"),
        "cc": addresses("cc"),
        "date": stamp(moment(mail.first("date"))),
        "date_as_written": mail.first("date") or None,
        "message_id": mail.first("message-id").strip("<>") or None,
        "sending_ip": address,
        "sending_ip_from": source,
        "originating_ip": next(map(str, addresses_in(mail.first("x-originating-ip"))), None),
        **{method: check and check.result for method, check in verdicts(message.checks).items()},
        "dkim_signed_by": ", ".join(signers(mail)) or None,
        "body_cut": len(message.body) > BODY_SHOWN,
    }


def _attachments(message: MailAnalysis) -> Iterator[Row]:
    for each in message.attachments:
        part = each.part
        row: Row = {
            "name": part.name,
            "sha256": each.sha256,
            "size": None if part.data is None else len(part.data),
            "type": each.type,
            "declared_type": part.declared_type,
            "inline": part.inline,
        }
        if each.contains:
            row |= {"entries": len(each.contains), "contains": each.contains[:MOST_ARCHIVE_NAMES]}
        yield row


def _hops(message: MailAnalysis) -> Iterator[Row]:
    for number, hop in enumerate(message.hops, 1):
        yield {
            "hop": number,
            "from": hop.from_host,
            "ip": hop.from_ip and str(hop.from_ip),
            "by": hop.by,
            "with": hop.protocol,
            "time": stamp(hop.time),
        }


def _links(message: MailAnalysis) -> Iterator[Row]:
    for link in message.links:
        row: Row = {
            "text": shortened(link.text, _LONGEST_TEXT) or None,
            "target": shortened(link.target, _LONGEST_TARGET),
            "host": link.host,
            "kind": link.kind,
            "found_in": link.found_in,
        }
        yield row | ({"wrapped_by": ", ".join(link.wrapped_by)} if link.wrapped_by else {})


def _signals(message: MailAnalysis) -> Iterable[Row]:
    """Return the rows of a message's signals.

    Each says if it is about an attached message, since it may be read alone.
    """
    lead = "In an attached message: " if message.number != "1" else ""
    return (asdict(signal) | {"text": lead + signal.text} for signal in signals(message))

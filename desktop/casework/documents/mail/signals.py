"""Find the signs of phishing in a message. An alarm is rare in honest mail, and a note is common."""

import re
from collections.abc import Iterator
from string import Template

from msgspec import Struct

from casework.analysis import indicators
from casework.analysis.addresses import is_outside
from casework.analysis.indicators import IndicatorKind, registered_domain
from casework.documents.mail import links, rules
from casework.documents.mail.analysis import MailAnalysis
from casework.documents.mail.attachments import Attachment
from casework.documents.mail.authentication import verdicts
from casework.documents.mail.links import MailLink
from casework.documents.mail.mailboxes import author, mailboxes
from casework.documents.mail.message import MailMessage, decoded
from casework.documents.mail.received import addresses_in
from casework.documents.pdf.actions import RUNNING, ActiveKind
from casework.records.formatting import shortened, visible
from casework.system.home import resource_table

_LONGEST_VALUE = 300
_NOTICE_WITHIN = 20_000
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")


class PhishingSignal(Struct, frozen=True):
    """One sign of phishing. Its weight is "alarm" or "note", and its text comes from `resources/mail/signals.toml`."""

    kind: str
    weight: str
    text: str


def signals(message: MailAnalysis) -> list[PhishingSignal]:
    found = [*_of_sender(message.mail), *_of_authentication(message)]
    # Whoever forges a sender can add a newsletter's headers too.
    mailers = set() if any(each.weight == "alarm" for each in found) else _mailers(message.mail)
    owner = author(message.mail).owner
    found += [each for link in message.links for each in _of_link(link, mailers, owner)]
    found += [each for attachment in message.attachments for each in (*_of_file(attachment), *_of_content(attachment))]
    found += _removals([*message.texts, *(attachment.text for attachment in message.attachments)])
    found += [_signal("password_form", place="The body") for page in message.pages if page.asks_for_password]
    found += [_signal("malformed", fault=fault) for fault in message.mail.faults]
    found += [_signal("left_out", sentence=sentence) for sentence in message.left_out]
    return list(dict.fromkeys(found))


def _signal(kind: str, **values: object) -> PhishingSignal:
    entry = resource_table("mail/signals.toml")[kind]
    shown = {name: visible(shortened(str(value), _LONGEST_VALUE)) for name, value in values.items()}
    return PhishingSignal(kind, entry["weight"], Template(entry["text"]).substitute(shown))


def _of_sender(mail: MailMessage) -> Iterator[PhishingSignal]:
    sender = author(mail)
    for found in indicators.find(sender.name):
        if found.kind is IndicatorKind.EMAIL and registered_domain(found.value.rpartition("@")[2]) != sender.owner:
            yield _signal("address_in_name", shown=found.value, sender=sender.address or "missing")
    if len(authors := dict.fromkeys(each.address.lower() for each in mailboxes(mail, "from") if each.domain)) > 1:
        yield _signal("several_senders", senders=", ".join(authors))
    if not sender.domain:
        yield _signal("no_sender")
        return
    for header in ("reply-to", "return-path", "sender"):
        for other in mailboxes(mail, header):
            if other.domain and other.owner != sender.owner:
                yield _signal(f"{header.replace('-', '_')}_elsewhere", other=other.address, sender=sender.address)
            elif other.domain and header == "reply-to" and other.address.lower() != sender.address.lower():
                yield _signal("reply_to_differs", other=other.address, sender=sender.address)


def _of_authentication(message: MailAnalysis) -> Iterator[PhishingSignal]:
    recorded = verdicts(message.checks)
    if missing := [method.upper() for method, check in recorded.items() if check is None]:
        yield _signal("authentication_not_recorded", methods=" or ".join(", ".join(missing).rsplit(", ", 1)))
    # Forwarding breaks SPF, and DMARC then passes on the signature.
    dmarc_passed = recorded["dmarc"] is not None and recorded["dmarc"].result == "pass"
    for check in recorded.values():
        if check and check.result != "pass":
            failed = check.result in ("fail", "hardfail") and check.method != "dkim" and not dmarc_passed
            kind = f"{check.method}_failed" if failed else "authentication_not_passed"
            about = f" for {check.domain}" if check.domain else ""
            yield _signal(kind, method=check.method.upper(), result=check.result, about=about)


def _mailers(mail: MailMessage) -> set[str]:
    """Return the domains at which bulk mail takes requests to unsubscribe. The same service tracks its clicks."""
    found = links.in_text(decoded(mail.first("list-unsubscribe")), "")
    return {registered_domain(link.host) for link in found if link.host}


def _of_link(link: MailLink, mailers: set[str], sender_domain: str | None) -> Iterator[PhishingSignal]:
    place = "the body" if link.found_in == "body" else link.found_in
    if (scheme := link.target.partition(":")[0].lower()) in rules.listed("running_schemes") and ":" in link.target:
        yield _signal("link_runs", place=place, scheme=scheme)
    if link.kind == "image" or not (host := link.host):
        return
    if (shown := link.shown_host) and registered_domain(shown) != registered_domain(host):
        # Anyone can give their own site for unsubscribing, so the link must also show the sender's own domain.
        tracked = registered_domain(host) in mailers and registered_domain(shown) == sender_domain
        kind = "link_tracked" if tracked else "link_text_mismatch"
        yield _signal(kind, place=place, shown=shown, host=host)
    if link.user and "." in link.user.partition(":")[0]:
        yield _signal("link_hides_host", place=place, shown=link.user, host=host)
    if any(map(is_outside, addresses_in(host))):
        yield _signal("link_to_ip", place=place, host=host)
    if "xn--" in host:
        yield _signal("link_international", place=place, host=host)


def _of_file(attachment: Attachment) -> Iterator[PhishingSignal]:
    name, types = attachment.label, rules.table("types")
    ending, facts = rules.ending(attachment.part.name), types.get(attachment.type, {})
    if ending in rules.listed("running"):
        yield _signal("attachment_runs", name=name, why=f"its ending .{ending}")
    elif facts.get("runs"):
        yield _signal("attachment_runs", name=name, why=f"its content, {attachment.type}")
    if _REORDERING.search(name):
        yield _signal("attachment_name_reversed", name=name)
    expected = [kind for kind, each in types.items() if ending in each.get("endings", "").split()]
    if expected and attachment.type and attachment.type not in expected:
        yield _signal("attachment_type_mismatch", name=name, ending=ending, type=attachment.type)
    if attachment.has_macros or ending in rules.listed("with_macros"):
        yield _signal("attachment_macros", name=name)


def _of_content(attachment: Attachment) -> Iterator[PhishingSignal]:
    name = attachment.label
    embedded = [each.detail for each in attachment.active if each.kind is ActiveKind.EMBEDDED_FILE]
    risky = rules.listed("running") | rules.listed("with_macros")
    if held := [each for each in (*attachment.contains, *embedded) if rules.ending(each) in risky]:
        yield _signal("attachment_holds_program", name=name, held=", ".join(held))
    for active in attachment.active:
        yield _signal("pdf_runs" if active.kind in RUNNING else "pdf_active", name=name, content=active.kind)
    if page := attachment.page:
        yield _signal("web_page_with_script" if page.has_script else "web_page_attached", name=name)
        if page.asks_for_password:
            yield _signal("password_form", place=f"The attachment {name}")
    if attachment.unread:
        yield _signal("attachment_not_examined", name=name, why=attachment.unread)


def _removals(texts: list[str]) -> Iterator[PhishingSignal]:
    notice = rules.table("notice")
    endings = "|".join(sorted({*rules.listed("running"), *rules.listed("with_macros"), *notice["endings"].split()}))
    # A sentence that ends in `.com` names a site more often than a program.
    removal = "|".join(notice["removal"]).replace("$endings", endings.replace("|com|", "|"))
    for text in (text[:_NOTICE_WITHIN] for text in texts):
        if re.search(notice["protection"], text, re.I) and (found := re.search(removal, text, re.I)):
            before, after = text[: found.start()].rpartition("\n")[2], text[found.end() :].partition("\n")[0]
            line = f"{before.rpartition('. ')[2]}{found[0]}{after.partition('. ')[0]}"
            yield _signal("attachment_removed", notice=" ".join(line.split()).rstrip("."))
            return

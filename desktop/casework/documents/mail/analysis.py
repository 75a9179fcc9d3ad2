"""Analyse the message in a file, and every message attached to it."""

from collections.abc import Iterator

from msgspec import Struct

from casework.documents.mail import authentication, links, received
from casework.documents.mail.attachments import EML, MSG, Attachment, examine
from casework.documents.mail.authentication import AuthenticationResult
from casework.documents.mail.eml import is_eml, read_eml
from casework.documents.mail.links import MailLink
from casework.documents.mail.markup import HtmlBody
from casework.documents.mail.message import (
    DEEPEST_MESSAGE,
    MOST_LINKS,
    TEXT_SEARCHED,
    MailLimitError,
    MailMessage,
    PartCounter,
    check_limit,
)
from casework.documents.mail.msg import is_msg, read_msg
from casework.documents.mail.received import ReceivedHop
from casework.records.errors import FileError


class MailAnalysis(Struct, frozen=True):
    """One message with its route, authentication results, bodies, links and attachments."""

    # "1" for the outer message, "1.2" for the second one attached to it.
    number: str
    mail: MailMessage
    hops: list[ReceivedHop]
    checks: list[AuthenticationResult]
    # The plain texts, and then the texts of the pages.
    texts: list[str]
    pages: list[HtmlBody]
    links: list[MailLink]
    attachments: list[Attachment]
    # What was left out of the body and the links, each as a sentence.
    left_out: list[str]

    @property
    def body(self) -> str:
        """Return the text that the reader saw.

        That is the HTML if there is any, since the plain text can say something else.
        """
        return "\n\n".join([page.text for page in self.pages if page.text] or self.mail.texts).strip()


def examine_file(data: bytes) -> list[MailAnalysis]:
    """Return the analysis of the outer message, and then of each attached one.

    Raises `FileError` if the file is not mail or is over a limit.
    """
    part_counter = PartCounter()
    return list(_with_attached(_open(data, part_counter), "1", part_counter))


def _open(data: bytes, part_counter: PartCounter) -> MailMessage:
    if is_msg(data):
        return read_msg(data, part_counter)
    if is_eml(data):
        return read_eml(data, part_counter)
    if not data:
        raise FileError("The file is empty.")
    raise FileError("This is not a saved message: it neither begins with mail headers nor is an Outlook .msg file.")


def _with_attached(mail: MailMessage, number: str, part_counter: PartCounter) -> Iterator[MailAnalysis]:
    check_limit(number.count("."), DEEPEST_MESSAGE, "levels of messages within messages")
    yield (outer := _analyse(mail, number))
    inner = [found for each in outer.attachments if (found := _mail_in(each, part_counter))]
    for position, found in enumerate(inner, 1):
        yield from _with_attached(found, f"{number}.{position}", part_counter)


def _mail_in(attachment: Attachment, part_counter: PartCounter) -> MailMessage | None:
    part = attachment.part
    try:
        if part.data and attachment.type in (EML, MSG):
            return _open(part.data, part_counter)
        # A mail program shows it as a message, however few headers it has.
        return read_eml(part.data, part_counter) if part.data and part.declared_type == EML else part.attached_message
    except MailLimitError:
        raise
    except FileError as error:
        attachment.unread = f"it could not be read as a message ({error})"
        return None


def _analyse(mail: MailMessage, number: str) -> MailAnalysis:
    pages = [HtmlBody(markup[:TEXT_SEARCHED]) for markup in mail.pages]
    texts = [*(text[:TEXT_SEARCHED] for text in mail.texts), *(page.text for page in pages)]
    attachments = [examine(part) for part in mail.parts]
    found = [link for page in pages for link in links.in_page(page, "body")]
    # An address that is only an anchor's text is not somewhere that the message leads.
    shown = {each.target for anchor in found for each in links.in_text(anchor.text, "body")}
    known = shown | {link.target for link in found}
    found += [link for text in texts for link in links.in_text(text, "body") if link.target not in known]
    found += [link for attachment in attachments for link in attachment.links]
    found = sorted(dict.fromkeys(found), key=lambda link: link.kind == "image")
    left_out = []
    if any(len(text) > TEXT_SEARCHED for text in (*mail.texts, *mail.pages)):
        left_out.append(f"Only the first {TEXT_SEARCHED:,} characters of the body were searched for links.")
    if len(found) > MOST_LINKS:
        left_out.append(f"Only the first {MOST_LINKS:,} of {len(found):,} links are listed and judged.")
    hops, checks = received.hops(mail), authentication.checks(mail)
    return MailAnalysis(number, mail, hops, checks, texts, pages, found[:MOST_LINKS], attachments, left_out)

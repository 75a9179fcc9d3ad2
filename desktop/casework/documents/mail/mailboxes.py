"""Read the names and addresses in a header as a mail program shows them.

The standard library rejects or splits exactly the headers that matter here, such as `boss@a.example <x@b.example>`.
"""

import re

from msgspec import Struct

from casework.analysis.indicators import registered_domain
from casework.documents.mail.message import MailMessage, decoded

_TOKEN = re.compile(r'(?<!\\)"(?:[^"\\]|\\.)*+"|\([^()]*\)|<[^<>]*>|=\?[^?\s]+\?[bqBQ]\?[^?\s]*\?=|[^\s"()<>,;]+|.')


class Mailbox(Struct, frozen=True):
    """A display name and an address. Its `owner` is the registered domain of the address."""

    name: str
    address: str

    @property
    def domain(self) -> str:
        return self.address.rpartition("@")[2].lower() if "@" in self.address else ""

    @property
    def owner(self) -> str:
        return registered_domain(self.domain)


NOBODY = Mailbox("", "")


def mailboxes(mail: MailMessage, header: str) -> list[Mailbox]:
    return [mailbox for value in mail.all(header) for mailbox in _split(value)]


def author(mail: MailMessage) -> Mailbox:
    return next(iter(mailboxes(mail, "from")), NOBODY)


def _split(value: str) -> list[Mailbox]:
    found: list[Mailbox] = []
    tokens: list[str] = []
    addressed = False
    for token in _TOKEN.findall(value):
        # A comma before any address belongs to a name, as in `Doe, J <j@a.example>`.
        if token in (",", ";") and addressed:
            found.append(_mailbox(tokens))
            tokens, addressed = [], False
        else:
            tokens.append(token)
            addressed |= _is_angled(token) or _is_bare_address(token)
    return [each for each in [*found, _mailbox(tokens)] if each != NOBODY]


def _mailbox(tokens: list[str]) -> Mailbox:
    positions = [n for n, token in enumerate(tokens) if _is_angled(token)]
    positions = positions or [n for n, token in enumerate(tokens) if _is_bare_address(token)]
    address = tokens.pop(positions[-1]).strip("<> ") if positions else ""
    words = (re.sub(r"\\(.)", r"\1", token[1:-1]) if token[0] in '"(' else token for token in tokens)
    return Mailbox(decoded("".join(words)).strip(",; "), address)


def _is_angled(token: str) -> bool:
    return token[0] == "<" and token[-1] == ">"


def _is_bare_address(token: str) -> bool:
    return "@" in token and not token.startswith(('"', "(", "=?"))

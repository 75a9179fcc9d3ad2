"""Split a mailbox (mbox) into its messages, without holding more than one of them."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise
from typing import BinaryIO

from casework.documents.mail.message import LARGEST

# Not every program escapes "From " in a body, so a border also needs a date, and a header on the next line.
_BORDER = re.compile(rb"From \S* +\w{3},? (?:\w{3} +\d|\d\d? \w{3})|From (?:- ?)?\r?\n")
_HEADER = re.compile(rb"[!-9;-~]+:")


def split_mailbox(stream: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Yield the number of each message's first line, and its bytes. A file that is no mailbox is one message.

    A message that is over the limit on size is cut soon after the limit.
    """
    first, message, is_mailbox = 1, bytearray(), None
    lines = chain(iter(partial(stream.readline, LARGEST), b""), [b""])
    for number, (line, following) in enumerate(pairwise(lines), 1):
        if is_mailbox and _BORDER.match(line) and _HEADER.match(following):
            yield first, bytes(message)
            first, message = number, bytearray()
        elif is_mailbox is None and line.strip():
            is_mailbox = line.removeprefix(BOM_UTF8).startswith(b"From ")
        if len(message) <= LARGEST:
            message += line
    yield first, bytes(message)

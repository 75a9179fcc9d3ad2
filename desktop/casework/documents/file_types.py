"""Tell mail and PDF files from logs by their first bytes."""

from typing import Literal

HEAD = 1 << 18
COMPOUND_FILE = b"\xd0\xcf\x11\xe0"

FileKind = Literal["mail", "pdf", "log"]


def is_pdf(head: bytes) -> bool:
    return head.lstrip().startswith(b"%PDF-")


def kind_of(head: bytes) -> FileKind:
    """Return the kind of a file that begins with `head`. Anything that is not mail or a PDF counts as a log."""
    from casework.documents.mail.eml import is_eml

    if is_pdf(head):
        return "pdf"
    # The names of a large .msg file's streams can lie beyond its head, but no log is a compound file either.
    return "mail" if head.startswith(COMPOUND_FILE) or is_eml(head) else "log"

"""A case, its sources, and what is noted about the case as a whole."""

from enum import StrEnum
from pathlib import Path

from msgspec import Struct


class Tlp(StrEnum):
    """How far a case's data may travel."""

    CLEAR = "CLEAR"
    GREEN = "GREEN"
    AMBER = "AMBER"
    RED = "RED"


class CaseInfo(Struct, frozen=True, kw_only=True):
    id: str = ""
    # Names this case to the computer that it is on: its outside head and its grants hang on it.
    uid: str
    title: str
    tlp: Tlp = Tlp.AMBER
    created_at: str
    archived: bool = False
    generation: int = 0


class CaseEntry(Struct, frozen=True):
    """A case as a list shows it. One that cannot be read is still listed, with its problem."""

    folder: Path
    title: str
    created_at: str = ""
    archived: bool = False
    problem: str = ""


class Source(Struct, frozen=True, kw_only=True):
    id: str = ""
    name: str
    version: int = 1
    path: str
    size: int
    lines: int
    sha256: str
    preserved: bool
    # When the original was last changed, by its file system.
    modified_at: str
    attached_at: str


class Grant(Struct, frozen=True, kw_only=True):
    """The analyst's consent that data of this case may go to a destination."""

    id: str = ""
    case_uid: str
    destination: str
    conversation: str | None = None
    approver: str
    granted_at: str


class NoticeKind(StrEnum):
    ROLLBACK = "rollback"
    REDACTION = "redaction"
    IMPORT = "import"


class Notice(Struct, frozen=True, kw_only=True):
    """Something that happened to the record itself."""

    id: str = ""
    kind: NoticeKind
    text: str
    details: dict[str, str] = {}
    created_at: str


class Note(Struct, frozen=True, kw_only=True):
    """An analyst's remark on a piece of evidence."""

    id: str = ""
    evidence: str
    text: str
    author: str
    created_at: str


class LedgerHead(Struct, frozen=True):
    """The newest entry of a ledger, which vouches for all before it."""

    seq: int
    hash: str

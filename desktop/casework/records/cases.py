"""A case, its sources, and the other records that belong to the case as a whole."""

from enum import StrEnum
from pathlib import Path

from msgspec import Struct


class Tlp(StrEnum):
    """A Traffic Light Protocol level, which limits where a case's data may be sent."""

    CLEAR = "CLEAR"
    GREEN = "GREEN"
    AMBER = "AMBER"
    RED = "RED"


class CaseInfo(Struct, frozen=True, kw_only=True):
    """The title, TLP level and identity of a case."""

    id: str = ""
    # Identifies the case on this computer. Its ledger checkpoint and its grants are tied to this value.
    uid: str
    title: str
    tlp: Tlp = Tlp.AMBER
    created_at: str
    archived: bool = False
    generation: int = 0


class CaseEntry(Struct, frozen=True):
    """One row in the list of cases. A case that cannot be read is still listed, with its problem."""

    folder: Path
    title: str
    created_at: str = ""
    archived: bool = False
    problem: str = ""


class Source(Struct, frozen=True, kw_only=True):
    """One version of a file that is attached to a case. If `preserved` is set, the case holds a copy."""

    id: str = ""
    name: str
    version: int = 1
    path: str
    size: int
    lines: int
    sha256: str
    preserved: bool
    # When the original file was last changed, according to its file system.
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
    """The kinds of event that a `Notice` reports."""

    ROLLBACK = "rollback"
    REDACTION = "redaction"
    IMPORT = "import"


class Notice(Struct, frozen=True, kw_only=True):
    """A stored statement that the case itself was rolled back, redacted or imported."""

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
    """The newest entry of a ledger. Its hash depends on every earlier entry."""

    seq: int
    hash: str

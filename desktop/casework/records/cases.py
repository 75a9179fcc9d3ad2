"""A case, its sources, and the other records that belong to the case as a whole."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from casework.records.formatting import counted, shortened
from casework.records.logs import ParseOptions, source_of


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
    # For a saved result: the call that gave it, whether it is incomplete, and whether it came from a secret file.
    evidence: str | None = None
    partial: bool = False
    secret: bool = False


class SourceOptions(Struct, frozen=True, kw_only=True):
    """The parse options that the analyst gave for a source, for a path inside one, or for an attached folder."""

    id: str = ""
    # None for a folder. Its row is kept for the files that are attached to it later.
    source: str | None
    # The folder's name, or the path inside the source without the source's name. It is empty for a whole source.
    path: str = ""
    year: int = 0
    time_zone: str = ""
    date_order: str = ""
    encoding: str = ""
    author: str
    changed_at: str

    @property
    def options(self) -> ParseOptions:
        return ParseOptions(self.year, self.time_zone, self.date_order, self.encoding)


class OptionsChange(Struct, frozen=True):
    """What a change of parse options did. Each field holds ids."""

    sources: tuple[str, ...] = ()
    # The memory items that were withdrawn, and those that were kept and marked as affected.
    withdrawn: tuple[str, ...] = ()
    affected: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        """Return sentences that tell the analyst what happened."""
        if not self.sources:
            return "The options were already so. Nothing was changed."
        text = f"Changed the options of {counted(len(self.sources), 'source')}."
        if self.withdrawn:
            text += f" Withdrew {counted(len(self.withdrawn), 'item')} made under the old reading, for triage to redo."
        if self.affected:
            text += f" Kept and marked as affected: {shortened(', '.join(self.affected), 200)}."
        return text


class Dismissal(Struct, frozen=True, kw_only=True):
    """The analyst's statement that one alert is harmless, or that a rule is harmless for a program."""

    id: str = ""
    rule_id: str
    # For one alert: its record, and the hash of that record's source.
    ref: str = ""
    source_sha256: str = ""
    # Where there is no `ref`: the program's name or whole path, or empty for every program.
    program: str = ""
    reason: str
    author: str
    created_at: str
    withdrawn_by: str | None = None
    withdrawn_at: str | None = None


class DismissalIndex:
    """The dismissals that are in force, indexed so that the cost of a lookup does not grow with their number."""

    def __init__(self, marks: Iterable[Dismissal], source_hashes: Mapping[str, str]) -> None:
        self._by_ref: dict[tuple[str, str], Dismissal] = {}
        self._by_program: dict[tuple[str, str], Dismissal] = {}
        for mark in (each for each in marks if not each.withdrawn_at):
            if not mark.ref:
                self._by_program.setdefault((mark.rule_id, mark.program.casefold()), mark)
            elif source_hashes.get(source_of(mark.ref)) == mark.source_sha256:
                self._by_ref.setdefault((mark.rule_id, mark.ref), mark)
        self._rules = {rule_id for rule_id, _ in (*self._by_ref, *self._by_program)}

    def covering(self, rule_id: str, refs: Iterable[str], program: str | None) -> Dismissal | None:
        """Return a dismissal that marks an alert as harmless. Programs are compared in any letter case."""
        if rule_id not in self._rules:
            return None
        path = (program or "").casefold()
        found = [self._by_program.get((rule_id, each)) for each in ("", path, path.replace("\\", "/").split("/")[-1])]
        return next(filter(None, found + [self._by_ref.get((rule_id, ref)) for ref in refs]), None)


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

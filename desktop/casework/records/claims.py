"""What the claim check finds. It says where values were found, never that a conclusion is true."""

from collections.abc import Iterator
from enum import StrEnum
from typing import BinaryIO, Protocol

from msgspec import Struct

from casework.records.calls import Call


class Verdict(StrEnum):
    SUPPORTED = "supported"
    DERIVED = "derived"
    SEPARATE = "separate"
    UNCITED = "uncited"
    GIVEN = "given"
    UNSUPPORTED = "unsupported"

    @property
    def warns(self) -> bool:
        return self in (Verdict.SEPARATE, Verdict.UNSUPPORTED)


class Claim(Struct, frozen=True, kw_only=True):
    """One checkable value. `value` is exactly `text[start:end]` of the text that was checked."""

    value: str
    kind: str
    verdict: Verdict
    evidence: tuple[str, ...] = ()
    start: int
    end: int
    # Where it is in the raw output of the first of `evidence`, if it is on a line.
    line: int | None = None
    # What completes "<value> …" for a reader, such as "is in no evidence of this case".
    note: str = ""


class Caveat(Struct, frozen=True):
    """A cited call that was partial or did not succeed. `text` is a whole sentence."""

    evidence: str
    text: str


class Assessment(Struct, frozen=True):
    claims: tuple[Claim, ...] = ()
    caveats: tuple[Caveat, ...] = ()
    # The ids that the text cites and that exist.
    cited: tuple[str, ...] = ()

    @property
    def unsupported(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.verdict is Verdict.UNSUPPORTED]


class Check(Struct, frozen=True, kw_only=True):
    """The claim check of one answer."""

    id: str = ""
    turn: str
    message: str
    result: Assessment
    checked_at: str


class Docket(Protocol):
    """A case's evidence, as the claim check reads it."""

    def find(self, evidence: str) -> Call | None: ...

    def newest_first(self) -> Iterator[Call]:
        """Every call of the case, fetched as it is needed."""

    def open(self, call: Call) -> BinaryIO:
        """The raw output of a call whose `sha256` is set."""

"""What checking a case or a bundle finds."""

from msgspec import Struct

from casework.records.cases import Head


class Verification(Struct, frozen=True, kw_only=True):
    # Whole sentences, each naming an item that is changed, missing, added or out of order.
    problems: tuple[str, ...] = ()
    # What a reader should know even if nothing is wrong: redactions, linked sources, a missing signature.
    notes: tuple[str, ...] = ()
    entries: int = 0
    # None if the ledger could not be read.
    head: Head | None = None
    # Of the key whose signature on the seal holds. None for a case folder and for an unsigned bundle.
    fingerprint: str | None = None

    @property
    def ok(self) -> bool:
        return not self.problems

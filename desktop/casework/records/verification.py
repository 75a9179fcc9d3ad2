"""What checking a case or a bundle finds."""

from msgspec import Struct

from casework.records.cases import LedgerHead

# Stands in the place of a fingerprint where there is no signature.
UNSIGNED = "none"
INTACT_BUT_UNSIGNED = "Intact, but not signed"


class ExpectedSeal(Struct, frozen=True):
    """What the analyst knows of a case or a bundle from elsewhere. A field that is None is not compared."""

    # A fingerprint, or `UNSIGNED`.
    signer: str | None = None
    # The hash of the last ledger entry.
    head: str | None = None


class Verification(Struct, frozen=True, kw_only=True):
    # Whole sentences, each naming an item that is changed, missing, added or out of order.
    problems: tuple[str, ...] = ()
    # What a reader should know even if nothing is wrong: redactions, linked sources, a missing signature.
    notes: tuple[str, ...] = ()
    entries: int = 0
    # None if the ledger could not be read.
    head: LedgerHead | None = None
    # Of the key whose signature on the seal holds. None for a case folder and for an unsigned bundle.
    fingerprint: str | None = None
    # Whether a bundle has a signature that holds. None for a case folder, which is never signed.
    signed: bool | None = None

    @property
    def ok(self) -> bool:
        return not self.problems

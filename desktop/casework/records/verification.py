"""The input and the result of verifying a case or a bundle."""

from msgspec import Struct

from casework.records.cases import LedgerHead

# Used in place of a fingerprint when there is no signature.
UNSIGNED = "none"
INTACT_BUT_UNSIGNED = "Intact, but not signed"


class ExpectedSeal(Struct, frozen=True):
    """The signer and ledger head that the analyst expects, from another source. None is not compared."""

    # A fingerprint, or `UNSIGNED`.
    signer: str | None = None
    # The hash of the last ledger entry.
    head: str | None = None


class Verification(Struct, frozen=True, kw_only=True):
    """The result of verifying a case or a bundle."""

    # Whole sentences, each naming an item that is changed, missing, added or out of order.
    problems: tuple[str, ...] = ()
    # What a reader should know even if nothing is wrong: redactions, linked sources, a missing signature.
    notes: tuple[str, ...] = ()
    entries: int = 0
    # None if the ledger could not be read.
    head: LedgerHead | None = None
    # The fingerprint of the key that validly signed the seal. None for a case folder and for an unsigned bundle.
    fingerprint: str | None = None
    # Whether a bundle has a valid signature. None for a case folder, which is never signed.
    signed: bool | None = None

    @property
    def ok(self) -> bool:
        return not self.problems

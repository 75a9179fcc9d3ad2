"""Compare a verified case or bundle with the signer and the ledger head that the analyst expects."""

from casework.records.verification import UNSIGNED, ExpectedSeal
from casework.store.ledger import Ledger
from casework.store.verification_log import VerificationLog


def check_expected(expected: ExpectedSeal, ledger: Ledger, log: VerificationLog) -> None:
    """Add a problem to the log for each difference from what is expected."""
    if expected.signer not in (None, log.fingerprint or UNSIGNED):
        found = f"it is signed by {log.fingerprint}" if log.fingerprint else "it has no signature that holds"
        log.problems.add(f"The expected signer is {expected.signer}, but {found}.")
    if expected.head not in (None, (head := ledger.head()).hash):
        seq = ledger.seq_of(expected.head or "")
        position = "is not in the ledger" if seq is None else f"is entry {seq}, and more entries follow it"
        log.problems.add(
            f"The expected head {expected.head} {position}. The ledger ends with entry {head.seq}, hash {head.hash}."
        )

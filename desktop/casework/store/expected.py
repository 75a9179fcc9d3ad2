"""Comparing a verified case or bundle with the signer and the head that the analyst expects."""

from casework.records.verification import UNSIGNED, ExpectedSeal
from casework.store.ledger import Ledger
from casework.store.verification_log import VerificationLog


def check_expected(expected: ExpectedSeal, ledger: Ledger, findings: VerificationLog) -> None:
    """Add a problem for each difference."""
    if expected.signer not in (None, findings.fingerprint or UNSIGNED):
        found = f"it is signed by {findings.fingerprint}" if findings.fingerprint else "it has no signature that holds"
        findings.problems.add(f"The expected signer is {expected.signer}, but {found}.")
    if expected.head not in (None, (head := ledger.head()).hash):
        seq = ledger.place_of(expected.head or "")
        place = "is not in the ledger" if seq is None else f"is entry {seq}, and more entries follow it"
        findings.problems.add(
            f"The expected head {expected.head} {place}. The ledger ends with entry {head.seq}, hash {head.hash}."
        )

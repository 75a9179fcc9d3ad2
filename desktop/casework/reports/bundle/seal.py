"""Define the entries of a bundle, and create and check the proof of its seal."""

import hashlib
import re
from typing import Annotated, Literal

import msgspec

from casework.records.cases import LedgerHead
from casework.records.errors import StoreError
from casework.store.verification_log import VerificationLog
from casework.system import signing

SEAL = "seal.json"
PROOF = "seal.proof"
LEDGER = "ledger.jsonl"


class Seal(msgspec.Struct, forbid_unknown_fields=True):
    """The content of `seal.json`: the ledger's head and hash, and the signer's public key if the bundle is signed."""

    format: Literal["casework-bundle-1"]
    sealed_at: str
    head: LedgerHead
    ledger_sha256: str
    public_key: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")] | None


class LedgerLine(msgspec.Struct, forbid_unknown_fields=True):
    """One line of `ledger.jsonl`, which is one row of the ledger."""

    seq: Annotated[int, msgspec.Meta(ge=1, le=2**53)]
    body: str
    texts: str
    hash: str


def proof(seal: bytes, key: bytes | None) -> bytes:
    """Return the seal's signature in hex. With no key, return its hash, which still shows accidental damage."""
    return (signing.sign(key, seal) if key else hashlib.sha256(seal).digest()).hex().encode()


def open_seal(sealed: bytes, given: bytes, log: VerificationLog) -> Seal:
    """Parse a seal, check its proof, and return it.

    Raises `StoreError` if it cannot be parsed. A wrong proof is added to the log as a problem.
    """
    log.signed = False
    try:
        seal = msgspec.json.decode(sealed, type=Seal)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise StoreError(f"{SEAL} was changed, or is from a newer release of Casework: {error}.") from error
    if seal.public_key is None:
        log.notes.add("The bundle is unsigned: anyone who changed it could also have sealed it again.")
        if given != proof(sealed, None):
            log.problems.add(f"{SEAL} or {PROOF} was changed: the one is not the hash of the other.")
        return seal
    public = bytes.fromhex(seal.public_key)
    if re.fullmatch(b"[0-9a-f]{128}", given) and signing.is_signed(public, sealed, bytes.fromhex(given.decode())):
        log.fingerprint, log.signed = signing.fingerprint(public), True
    else:
        log.problems.add(f"{SEAL} or {PROOF} was changed: the signature does not hold.")
    return seal

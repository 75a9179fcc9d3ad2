"""A bundle's entries, and the seal that vouches for them."""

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
    format: Literal["casework-bundle-1"]
    sealed_at: str
    head: LedgerHead
    ledger_sha256: str
    public_key: Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")] | None


class LedgerLine(msgspec.Struct, forbid_unknown_fields=True):
    seq: Annotated[int, msgspec.Meta(ge=1, le=2**53)]
    body: str
    texts: str
    hash: str


def proof(seal: bytes, key: bytes | None) -> bytes:
    """The seal's signature. With no key it is the seal's hash, which still shows accidental damage."""
    return (signing.sign(key, seal) if key else hashlib.sha256(seal).digest()).hex().encode()


def open_seal(sealed: bytes, given: bytes, findings: VerificationLog) -> Seal:
    findings.signed = False
    try:
        seal = msgspec.json.decode(sealed, type=Seal)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise StoreError(f"{SEAL} was changed, or is from a newer release of Casework: {error}.") from error
    if seal.public_key is None:
        findings.notes.add("The bundle is unsigned: anyone who changed it could also have sealed it again.")
        if given != proof(sealed, None):
            findings.problems.add(f"{SEAL} or {PROOF} was changed: the one is not the hash of the other.")
        return seal
    public = bytes.fromhex(seal.public_key)
    if re.fullmatch(b"[0-9a-f]{128}", given) and signing.is_signed(public, sealed, bytes.fromhex(given.decode())):
        findings.fingerprint, findings.signed = signing.fingerprint(public), True
    else:
        findings.problems.add(f"{SEAL} or {PROOF} was changed: the signature does not hold.")
    return seal

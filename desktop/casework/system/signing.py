"""This computer's Ed25519 key for sealing bundles. Its private half is kept in the keyring and nowhere else."""

import hashlib
import os
import re
from contextlib import suppress

from casework.records.errors import SecretsError, StoreError
from casework.system.credentials import CredentialStore

KEY_NAME = "seal-key"


def private_key(secrets: CredentialStore) -> bytes:
    """The key, made on first use. Raises `SecretsError` if no keyring can keep it."""
    if secrets.get(KEY_NAME) is None:
        # Stored through a `CredentialStore` that is then dropped: one that holds on to a key which the keyring
        # refused would sign with an identity that is gone when the app quits.
        CredentialStore().set(KEY_NAME, os.urandom(32).hex())
    if (stored := secrets.get(KEY_NAME)) is None:
        raise SecretsError("The keyring did not keep the key that it was given.")
    if not re.fullmatch("[0-9a-f]{64}", stored):
        raise StoreError(f"The keyring's entry {KEY_NAME} is not a key. Restore it, or delete it to get a new one.")
    return bytes.fromhex(stored)


def own_fingerprint(secrets: CredentialStore) -> str | None:
    """Return the fingerprint of this computer's key, or None if it has none within reach. No key is made."""
    with suppress(SecretsError, StoreError):
        if secrets.get(KEY_NAME) is not None:
            return fingerprint(public_key(private_key(secrets)))
    return None


def public_key(private: bytes) -> bytes:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    return Ed25519PrivateKey.from_private_bytes(private).public_key().public_bytes_raw()


def sign(private: bytes, message: bytes) -> bytes:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

    return Ed25519PrivateKey.from_private_bytes(private).sign(message)


def is_signed(public: bytes, message: bytes, signature: bytes) -> bool:
    from cryptography.exceptions import InvalidSignature
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    try:
        Ed25519PublicKey.from_public_bytes(public).verify(signature, message)
    except (InvalidSignature, ValueError):
        return False
    return True


def fingerprint(public: bytes) -> str:
    return hashlib.sha256(public).hexdigest()

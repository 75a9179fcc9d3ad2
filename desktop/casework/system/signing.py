"""Sign bundles with this computer's Ed25519 key, and check signatures. The private key is kept only in the keyring."""

import hashlib
import os
import re
from contextlib import suppress

from casework.records.errors import SecretsError, StoreError
from casework.system.credentials import CredentialStore

KEY_NAME = "seal-key"


def private_key(secrets: CredentialStore) -> bytes:
    """Return the private key, which is created on first use.

    Raises `SecretsError` if no keyring can store it, and `StoreError` if the keyring's entry is not a key.
    """
    if secrets.get(KEY_NAME) is None:
        # A separate `CredentialStore` is used, because a store caches a key even if the keyring refuses it.
        # Casework would then sign with a key that is lost when the app quits.
        CredentialStore().set(KEY_NAME, os.urandom(32).hex())
    if (stored := secrets.get(KEY_NAME)) is None:
        raise SecretsError("The keyring did not keep the key that it was given.")
    if not re.fullmatch("[0-9a-f]{64}", stored):
        raise StoreError(f"The keyring's entry {KEY_NAME} is not a key. Restore it, or delete it to get a new one.")
    return bytes.fromhex(stored)


def own_fingerprint(secrets: CredentialStore) -> str | None:
    """Return the fingerprint of this computer's key, or None if no key can be read. No key is created."""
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

"""Keep a server's secrets and OAuth tokens in the keyring, together in one entry."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from casework.records.errors import SecretsError
from casework.records.servers import Scalar, as_text
from casework.system.credentials import CredentialStore
from casework.system.files import make_private_folder

REFERENCE = re.compile(r"\$\{(?:(keyring|env):)?([\w.-]+)\}")
_TOKEN = re.compile(r'"(?:access_token|refresh_token|id_token|client_secret)": ?"([^"]+)"')


class ServerCredentials:
    """The keyring entry of one server. Every method may block, so call it from a thread."""

    def __init__(self, secrets: CredentialStore, locks: Path, credential: str) -> None:
        self.credential = credential
        # Every secret that has passed through, for masking. A token that was rotated out stays among them.
        self.seen: frozenset[str] = frozenset()
        self._secrets = secrets
        self._lock_path = locks / f"{hashlib.sha256(credential.encode(errors='replace')).hexdigest()[:32]}.lock"

    def expand(self, value: Scalar) -> str:
        """Return a value with `${keyring:NAME}` and `${env:NAME}` filled in.

        Raises `SecretsError` if one is missing.
        """

        def fill(reference: re.Match[str]) -> str:
            origin, name = reference.groups()
            found = self._read()["values"].get(name) if origin == "keyring" else os.environ.get(name)
            if found is None and origin:
                where = "the keyring. Enter it in the settings" if origin == "keyring" else "the environment"
                raise SecretsError(f"Its value {name} is not in {where}.")
            return reference[0] if found is None else found

        return REFERENCE.sub(fill, as_text(value))

    def note(self, *values: str) -> None:
        """Remember secrets, so that they are masked wherever they appear."""
        # In "Bearer abc", the word "abc" alone is the secret too.
        self.seen |= {*values, *(word for value in values for word in value.split()[1:][-1:])}

    def keep(self, values: Mapping[str, str]) -> None:
        """Store named secrets. Raises `SecretsError` if the keyring cannot be used."""
        with self._changing() as entry:
            entry["values"] |= values

    def token(self, key: str) -> str | None:
        with suppress(SecretsError), self._locked():
            found: str | None = self._read()["oauth"].get(key)
            return found
        return None

    def swap_token(self, key: str, expected: str | None, value: str | None) -> bool:
        """Store a token if the stored one is `expected`, and return whether it was.

        This is atomic across processes, so that a new refresh token is never overwritten by the one before it.
        """
        # With no keyring, a sign-in lasts until the app quits.
        with suppress(SecretsError), self._changing() as entry:
            if entry["oauth"].get(key) != expected:
                return False
            entry["oauth"][key] = value
            self.note(*_TOKEN.findall(value or ""))
        return True

    def forget(self) -> None:
        self._secrets.delete(self.credential)

    def _read(self) -> dict[str, Any]:
        try:
            entry: dict[str, Any] = json.loads(self._secrets.get(self.credential, fresh=True) or "{}")
        except ValueError as error:
            raise SecretsError(f"The keyring's entry {self.credential} is damaged. Remove the server.") from error
        entry = {"values": {}, "oauth": {}} | entry
        self.note(*entry["values"].values(), *_TOKEN.findall(" ".join(filter(None, entry["oauth"].values()))))
        return entry

    @contextmanager
    def _changing(self) -> Iterator[dict[str, Any]]:
        with self._locked():
            try:
                entry, unreachable = self._read(), None
            except SecretsError as error:
                entry, unreachable = {"values": {}, "oauth": {}}, error
            before = json.dumps(entry)
            yield entry
            if unreachable:
                # Storing would replace what could not be read.
                self._secrets.hold(self.credential, json.dumps(entry))
                raise unreachable
            if json.dumps(entry) != before:
                self._secrets.set(self.credential, json.dumps(entry))

    def _locked(self) -> FileLock:
        make_private_folder(self._lock_path.parent)
        return FileLock(self._lock_path)

"""Credentials, kept in the operating system's keyring and nowhere else. Every call here may block."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from secrets import token_hex

from casework.records.errors import SecretsError

SERVICE = "casework"
# Windows takes 2,560 bytes of UTF-16 in one entry. A longer value goes in parts, which its own entry lists.
_PART = 600
_IN_PARTS = re.compile(r"casework-parts:([0-9a-f]+):([0-9]+)")


class CredentialStore:
    def __init__(self) -> None:
        self._held: dict[str, str] = {}
        self._unsaved: set[str] = set()

    def get(self, name: str, *, fresh: bool = False) -> str | None:
        """`fresh` asks the keyring again, for a value that another process may have replaced."""
        if name not in self._held or (fresh and name not in self._unsaved):
            import keyring

            with _keyring_errors():
                value = keyring.get_password(SERVICE, name)
                if parts := _parts(name, value):
                    value = "".join(keyring.get_password(SERVICE, part) or "" for part in parts)
            if value is None:
                self._held.pop(name, None)
                return None
            self._held[name] = value
        return self._held[name]

    def hold(self, name: str, value: str) -> None:
        """Use a credential until the app quits, without storing it."""
        self._held[name] = value
        self._unsaved.add(name)

    def set(self, name: str, value: str) -> None:
        """Store a credential, whole or not at all. If the keyring fails, it is still held until the app quits."""
        import keyring

        self.hold(name, value)
        with _keyring_errors():
            outdated, entry = _parts(name, keyring.get_password(SERVICE, name)), value
            if len(value) > _PART or _IN_PARTS.fullmatch(value):
                pieces = [value[at : at + _PART] for at in range(0, len(value), _PART)]
                entry = f"casework-parts:{token_hex(4)}:{len(pieces)}"
                for part, piece in zip(_parts(name, entry), pieces, strict=True):
                    keyring.set_password(SERVICE, part, piece)
            keyring.set_password(SERVICE, name, entry)
            self._unsaved.discard(name)
            _delete(outdated)

    def delete(self, name: str) -> None:
        import keyring

        self._held.pop(name, None)
        with _keyring_errors():
            _delete([name, *_parts(name, keyring.get_password(SERVICE, name))])


def _parts(name: str, entry: str | None) -> list[str]:
    listed = _IN_PARTS.fullmatch(entry or "")
    return [f"{name}#{listed[1]}-{number}" for number in range(int(listed[2]))] if listed else []


def _delete(names: list[str]) -> None:
    import keyring.errors

    for name in names:
        with suppress(keyring.errors.PasswordDeleteError):
            keyring.delete_password(SERVICE, name)


@contextmanager
def _keyring_errors() -> Iterator[None]:
    import keyring.errors

    try:
        yield
    except keyring.errors.NoKeyringError as error:
        raise SecretsError(
            "This computer has no keyring to keep keys in. On Linux, start GNOME Keyring or KWallet."
        ) from error
    except keyring.errors.KeyringError as error:
        raise SecretsError(f"The keyring is locked or not answering: {error}") from error

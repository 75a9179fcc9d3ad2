"""Keep credentials in the operating system's keyring, and nowhere else on disk."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from secrets import token_hex

from casework.records.errors import SecretsError

SERVICE = "casework"
# Windows allows 2,560 bytes of UTF-16 in one entry. A longer value is split into parts, which its main entry lists.
_PART_LENGTH = 600
_IN_PARTS = re.compile(r"casework-parts:([0-9a-f]+):([0-9]+)")


class CredentialStore:
    """Reads and writes credentials in the keyring, and caches them in memory.

    Blocking: call it from a thread. Its methods raise `SecretsError` if the keyring is missing or locked.
    """

    def __init__(self) -> None:
        self._cache: dict[str, str] = {}
        self._unsaved: set[str] = set()

    def get(self, name: str, *, fresh: bool = False) -> str | None:
        """Return a credential, or None. `fresh` reads the keyring again, in case another process has replaced it."""
        if name not in self._cache or (fresh and name not in self._unsaved):
            import keyring

            with _keyring_errors():
                value = keyring.get_password(SERVICE, name)
                if parts := _part_names(name, value):
                    value = "".join(keyring.get_password(SERVICE, part) or "" for part in parts)
            if value is None:
                self._cache.pop(name, None)
                return None
            self._cache[name] = value
        return self._cache[name]

    def hold(self, name: str, value: str) -> None:
        """Use a credential until the app quits, without storing it."""
        self._cache[name] = value
        self._unsaved.add(name)

    def set(self, name: str, value: str) -> None:
        """Store a credential, completely or not at all. If the keyring fails, it is still used until the app quits."""
        import keyring

        self.hold(name, value)
        with _keyring_errors():
            outdated, entry = _part_names(name, keyring.get_password(SERVICE, name)), value
            if len(value) > _PART_LENGTH or _IN_PARTS.fullmatch(value):
                pieces = [value[at : at + _PART_LENGTH] for at in range(0, len(value), _PART_LENGTH)]
                entry = f"casework-parts:{token_hex(4)}:{len(pieces)}"
                for part, piece in zip(_part_names(name, entry), pieces, strict=True):
                    keyring.set_password(SERVICE, part, piece)
            keyring.set_password(SERVICE, name, entry)
            self._unsaved.discard(name)
            _delete(outdated)

    def delete(self, name: str) -> None:
        import keyring

        self._cache.pop(name, None)
        with _keyring_errors():
            _delete([name, *_part_names(name, keyring.get_password(SERVICE, name))])


def _part_names(name: str, entry: str | None) -> list[str]:
    """Return the names of the keyring entries that hold a long value. The list is empty for a value in one entry."""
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

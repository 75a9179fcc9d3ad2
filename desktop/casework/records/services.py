"""The lookups and the SIEM: outside systems that are off until the analyst sets them up."""

from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from casework.records.errors import CaseworkError
from casework.records.settings import ServiceSettings, SiemSettings


class OutOfBoundsError(CaseworkError):
    """A call names something that its tool may never touch. It is denied, and no approval can change that."""

    def __init__(self, rule: str, reason: str) -> None:
        super().__init__(reason)
        self.rule = rule


class KeyNeed(StrEnum):
    """Whether a service needs an API key."""

    NONE = "none"
    OPTIONAL = "optional"
    REQUIRED = "required"


class ServiceKind(Struct, frozen=True):
    """The fixed description of a lookup service or of the SIEM."""

    # As `settings.toml` and the command line name it.
    name: str
    title: str
    about: str
    key: KeyNeed
    default_address: str = ""


class ServiceInfo(Struct, frozen=True):
    """A service together with the analyst's settings for it."""

    kind: ServiceKind
    saved: ServiceSettings

    @property
    def address(self) -> str:
        return self.saved.address.rstrip("/") or self.kind.default_address

    @property
    def credential(self) -> str | None:
        """Return the key's name in the keyring, or None if no key is used.

        The name includes the address, so that the old key is never sent to a changed address.
        """
        wanted = self.saved.has_key and self.kind.key is not KeyNeed.NONE
        return f"{self.kind.name}:{self.address}" if wanted else None

    @property
    def lacks(self) -> str:
        """Return a phrase for what the service needs before it can be switched on, or ""."""
        saved = self.saved
        needs = {"a key": self.kind.key is KeyNeed.REQUIRED and not saved.has_key}
        if isinstance(saved, SiemSettings):
            needs = {
                "an address": not saved.address,
                "a list of allowed indices": not saved.indices,
                "the user's password": bool(saved.user) and not saved.has_key,
            }
        return " and ".join(need for need, missing in needs.items() if missing)

    @property
    def ready(self) -> bool:
        return self.saved.on and not self.lacks

    @property
    def without_key(self) -> ServiceSettings:
        """Return the settings with the key removed. The service is switched off if it needs the key."""
        bare = ServiceInfo(self.kind, replace(self.saved, has_key=False))
        return replace(bare.saved, on=bare.ready)

    @property
    def problem(self) -> str:
        if self.ready:
            return ""
        step = f"Give it {self.lacks}" if self.lacks else "Switch it on"
        return f"{step} in Settings, under Lookups and SIEM, or with `casework setup {self.kind.name}`."

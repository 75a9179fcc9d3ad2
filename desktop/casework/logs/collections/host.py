"""What is known about the host that a file was collected from."""

import re
from collections.abc import Mapping

from msgspec import Struct

_PROFILE = re.compile(r"(?i)(?:^|/)(?:users|documents and settings|home|serviceprofiles)/([^/]+)/")
_SERVICE_PROFILES = {"/config/systemprofile/": "SYSTEM", "/var/root/": "root"}
_SHARED_PROFILES = ("public", "default", "default user", "all users", "shared")
_BUILT_IN_ACCOUNTS = {"S-1-5-18": "SYSTEM", "S-1-5-19": "LOCAL SERVICE", "S-1-5-20": "NETWORK SERVICE", "0": "root"}


class HostFacts(Struct, frozen=True, omit_defaults=True):
    """What a collection shows about its host. A value is empty if it is not known, as all are for a loose file."""

    # The tool that made the collection, such as "KAPE".
    collector: str = ""
    host: str = ""
    # A name such as Europe/Berlin.
    time_zone: str = ""
    # The names of accounts, by SID or by uid.
    accounts: Mapping[str, str] = {}
    # False if no file names the host, so that `host` is the name of the collection's folder.
    is_named: bool = True

    def account(self, identifier: str | int) -> str | None:
        """Return the name of the account with this SID or uid, or None if it is not known."""
        key = str(identifier).upper()
        return self.accounts.get(key) or _BUILT_IN_ACCOUNTS.get(key)


def profile_owner(path: str) -> str | None:
    """Return the user in whose home folder a path lies, or None. Its separators must be forward slashes."""
    if path.startswith("/root/"):
        return "root"
    if service := next((user for folder, user in _SERVICE_PROFILES.items() if folder in path.lower()), None):
        return service
    found = _PROFILE.search(path)
    return found[1] if found and found[1].lower() not in _SHARED_PROFILES else None

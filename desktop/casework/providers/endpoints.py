"""Parse the address of a model server, in the forms that people type."""

import re
from urllib.parse import urlsplit

from msgspec import Struct

from casework.records.errors import UsageError
from casework.system.http import is_loopback

# People paste the address of a request as often as that of the server.
_ROUTE = re.compile(r"(/chat/completions|/responses|/messages|/api/chat)?/*$")


class Endpoint(Struct, frozen=True):
    """The parts of a model server's address."""

    host: str
    origin: str
    path: str
    query: str

    @classmethod
    def parse(cls, base_url: str) -> "Endpoint":
        """Parse a base URL. Raises `UsageError` if it is not an HTTP address, or if it holds a name or password."""
        try:
            parts = urlsplit(base_url.strip())
            valid = parts.scheme in ("http", "https") and parts.port != 0 and base_url.strip().isprintable()
        except ValueError:
            valid = False
        if not valid or not parts.hostname:
            raise UsageError("The server's address must look like http://localhost:1234/v1 or https://host/v1.")
        if parts.username or parts.password:
            raise UsageError("The server's address must not hold a name or password. Give a key instead.")
        path = _ROUTE.sub("", parts.path) if parts.path.strip("/") else "/v1"
        return cls(parts.hostname, f"{parts.scheme}://{parts.netloc.lower()}", path, parts.query)

    @property
    def destination(self) -> str:
        """Return the host, or "" if it is this computer."""
        return "" if is_loopback(self.host) else self.host

    @property
    def root(self) -> str:
        """Return the base address of the server's own routes, which are not part of the protocol."""
        return self.origin + self.path.removesuffix("/v1")

    @property
    def credential(self) -> str:
        """Return the key's name in the keyring.

        The name includes the origin, so that the old key is never sent to a changed address.
        """
        return f"model:{self.origin}"

    def own_url(self, route: str) -> str:
        """Return the address of one of the server's own routes."""
        return f"{self.root}/{route}" + (f"?{self.query}" if self.query else "")

    def url(self, route: str) -> str:
        return f"{self.origin}{self.path}/{route}" + (f"?{self.query}" if self.query else "")

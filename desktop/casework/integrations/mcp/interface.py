"""The types and errors that pass between a server's session and the code that uses it."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from msgspec import Struct

from casework.records.errors import ToolError

# A JSON object, as the protocol sends it.
Document = dict[str, Any]
# Opens an address in the analyst's browser.
OpenUrl = Callable[[str], Awaitable[object]]


class ServerRefusedError(ToolError):
    """The server answered a request with an error."""


class SignInError(ToolError):
    """The server wants the analyst to sign in."""


class ServerListing(Struct, frozen=True):
    """The tools, prompts and resources that a server offers, and the version of the protocol that it speaks."""

    protocol: str = ""
    tools: Sequence[Document] = ()
    prompts: Sequence[Document] = ()
    has_resources: bool = False

"""The configuration and the current state of MCP servers."""

from typing import Annotated

from msgspec import Meta, Struct, field

from casework.records.tools import Readiness, ToolSpec

# People write ports and switches without quotes.
Scalar = str | bool | int | float


class OAuthClient(Struct, frozen=True, rename="camel", omit_defaults=True):
    """The OAuth client details for an authorization server that does not register clients automatically."""

    issuer: str = ""
    client_id: str = ""
    client_secret: str = ""
    client_metadata_url: str = ""
    redirect_uri: str = ""


class ServerConfig(Struct, frozen=True, rename="camel", omit_defaults=True):
    """One server's entry in `mcp.json`. Unknown keys are ignored, since other programs add their own."""

    command: str = ""
    args: tuple[Scalar, ...] = ()
    env: dict[str, Scalar] = field(default_factory=dict)
    cwd: str = ""
    url: str = ""
    headers: dict[str, Scalar] = field(default_factory=dict)
    type: str = ""
    oauth: OAuthClient = OAuthClient()
    disabled: bool = False
    connect_timeout: Annotated[float, Meta(gt=0)] = 30

    def __post_init__(self) -> None:
        if bool(self.command.strip()) == bool(self.url.strip()):
            raise ValueError("A server needs either a `command` or a `url`")


class ServerInfo(Struct, frozen=True):
    """The configuration, current state and tools of one MCP server."""

    name: str
    # The name that its tools are published under.
    integration: str
    # None if its entry has never been valid.
    config: ServerConfig | None
    state: Readiness
    problem: str
    protocol: str
    tools: tuple[ToolSpec, ...]


def as_text(value: Scalar) -> str:
    """Return a value as text, with booleans in lower case as in JSON."""
    return str(value).lower() if isinstance(value, bool) else str(value)

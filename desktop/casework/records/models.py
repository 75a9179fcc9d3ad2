"""What crosses the provider port."""

from enum import Enum, auto

from msgspec import Struct

from casework.records.calls import CallRequest
from casework.records.settings import ProviderName
from casework.records.tools import ToolSpec

# Stands in for a host while a server has not said whether it passes requests on. It is treated as a hosted model.
UNKNOWN_DESTINATION = "(unknown)"


def describe_destination(destination: str) -> str:
    """Say where a model runs, with no full stop."""
    if destination == UNKNOWN_DESTINATION:
        return "The server has not said where the model runs"
    return f"Model runs at {destination}" if destination else "Model runs on this computer"


class UserPart(Struct, frozen=True):
    text: str


class ImagePart(Struct, frozen=True):
    media_type: str
    data: bytes


class ToolExchange(Struct, frozen=True):
    """A call with its result. They travel as one, so that no edit of history can part them."""

    evidence: str
    request: CallRequest
    result: str
    failed: bool
    # Only for a model that takes them.
    images: tuple[ImagePart, ...] = ()


class ModelPart(Struct, frozen=True):
    text: str
    exchanges: tuple[ToolExchange, ...] = ()
    # As it came in `ReplyEnd`, perhaps from another provider.
    opaque: str = ""


class ModelRequest(Struct, frozen=True):
    instructions: str
    history: tuple[UserPart | ModelPart, ...]
    tools: tuple[ToolSpec, ...] = ()
    # For a small model: the reply must be one line of text that begins so.
    opening: str = ""


class StopSignal(Enum):
    """Why the provider says that a reply ended."""

    FINISHED = auto()
    LENGTH = auto()
    REFUSED = auto()
    # The provider wants the same conversation sent again, to go on.
    PAUSED = auto()
    # The stream failed, or ended with no stop signal.
    BROKEN = auto()


class TokenUsage(Struct, frozen=True):
    input_tokens: int = 0
    output_tokens: int = 0
    # The part of `input_tokens` that came from the provider's cache.
    cached_tokens: int = 0


class ReplyEnd(Struct, frozen=True):
    """The last item of every stream. Text and reasoning came before it, as deltas."""

    signal: StopSignal
    calls: tuple[CallRequest, ...] = ()
    usage: TokenUsage = TokenUsage()
    problem: str = ""
    # What the provider must be sent back with this reply, such as signed reasoning.
    opaque: str = ""


class ModelFacts(Struct, frozen=True):
    name: str
    # The host that requests go to, or "" when they stay on this computer.
    destination: str
    window: int
    window_assumed: bool = False
    slow: bool = False
    # It gets lost among tools and in long wording, so it is coached.
    small: bool = False
    # Where `window` came from, as in "your setting" or "reported by the server".
    window_source: str = ""
    # The most that the provider will ask for in one reply, if it asks. It counts against the window.
    reply_tokens: int = 0
    takes_images: bool = False
    # The profile's own instructions, in place of the bundled ones.
    instructions: str = ""


class ProviderPreset(Struct, frozen=True):
    """A service that models are known to be found at, and its quirks."""

    id: str = ""
    title: str = ""
    provider: ProviderName = "openai"
    base_url: str = ""
    # The end of the host names that are this service, with or without its id in a profile.
    host: str = ""
    needs_key: bool = False
    key_header: str = ""
    reply_field: str = "max_tokens"
    # The window to assume when the server gives none. Nearly all of the service's models have at least this.
    window: int = 0
    takes_images: bool = False
    # It refuses an earlier reply that comes back with no `reasoning_content`, even an empty one.
    wants_reasoning: bool = False
    # What it takes in place of its own signature, on a call that another model made.
    foreign_signature: str = ""
    # Models with this in their name cache a prompt only when the request asks for it.
    cache_on_request: str = ""
    # A request names a deployment, and the service's list of models does not hold those names.
    takes_deployments: bool = False

    def hosts(self, host: str) -> bool:
        """Tell whether a host name is this service's own."""
        return bool(self.host) and f".{host}".endswith(f".{self.host}")


class ModelFile(Struct, frozen=True):
    name: str
    size: int
    sha256: str


class CatalogueEntry(Struct, frozen=True):
    """A model that can be downloaded: one GGUF file, or the publisher's weights to make one from."""

    id: str
    title: str
    description: str
    licence: str
    repository: str
    revision: str
    files: tuple[ModelFile, ...]
    memory_gb: int
    window: int
    own_template: bool = True

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

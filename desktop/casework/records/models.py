"""The requests, replies and model descriptions that pass between the engine and a provider."""

from enum import Enum, auto
from typing import Any

from msgspec import Struct

from casework.records.calls import CallRequest
from casework.records.settings import ProviderName
from casework.records.tools import ToolSpec

# Used as the host while a server has not said whether it forwards requests. It is treated as a hosted model.
UNKNOWN_DESTINATION = "(unknown)"
_SMALL_PARAMETERS = 3_500_000_000


def is_small(parameters: object) -> bool:
    """Tell whether a model with this many parameters must be led. Anything but a positive number means unknown."""
    return isinstance(parameters, int | float) and 0 < parameters < _SMALL_PARAMETERS


def describe_destination(destination: str) -> str:
    """Say where a model runs, with no full stop."""
    if destination == UNKNOWN_DESTINATION:
        return "The server has not said where the model runs"
    return f"Model runs at {destination}" if destination else "Model runs on this computer"


class UserPart(Struct, frozen=True):
    """A message in the user role of a model request."""

    text: str


class ImagePart(Struct, frozen=True):
    """An image from a call's output, to be sent to the model."""

    media_type: str
    data: bytes


class ToolExchange(Struct, frozen=True):
    """A call together with its result. They are one record, so that no change to the history can separate them."""

    evidence: str
    request: CallRequest
    result: str
    failed: bool
    # Empty unless the model accepts images.
    images: tuple[ImagePart, ...] = ()


class ModelPart(Struct, frozen=True):
    """An earlier reply of the model, with the calls that it made."""

    text: str
    exchanges: tuple[ToolExchange, ...] = ()
    # As it came in `ReplyEnd`, perhaps from another provider.
    opaque: str = ""


class ModelRequest(Struct, frozen=True):
    """Everything that one request sends to a model, independent of the protocol."""

    instructions: str
    history: tuple[UserPart | ModelPart, ...]
    tools: tuple[ToolSpec, ...] = ()
    # A JSON schema that the text of the reply must fit. Only the servers that run small models are sent it.
    reply_schema: dict[str, Any] | None = None
    # The instructions are the same for every case and hold nothing of this one, so they may be cached outside it.
    shared_instructions: bool = False


class StopSignal(Enum):
    """The provider's reason for the end of a reply."""

    FINISHED = auto()
    LENGTH = auto()
    REFUSED = auto()
    # The provider wants the same conversation sent again, to go on.
    PAUSED = auto()
    # The stream failed, or ended with no stop signal.
    BROKEN = auto()


class TokenUsage(Struct, frozen=True):
    """The tokens that the provider counted for a request and its reply."""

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
    # Data that must be sent back to the provider with this reply, such as signed reasoning.
    opaque: str = ""


class ModelFacts(Struct, frozen=True):
    """What the engine needs to know about a model. `window` is the size of its context window in tokens."""

    name: str
    # The host that requests go to, or "" when they stay on this computer.
    destination: str
    window: int
    window_assumed: bool = False
    slow: bool = False
    # Many tools and long instructions confuse a small model, so the engine guides it step by step.
    small: bool = False
    # Where `window` came from, as in "your setting" or "reported by the server".
    window_source: str = ""
    # The token limit that the provider sets for one reply, or 0 for none. It uses part of the context window.
    reply_tokens: int = 0
    takes_images: bool = False
    # The profile's own instructions, in place of the bundled ones.
    instructions: str = ""


class ProviderPreset(Struct, frozen=True):
    """A known model service, with its address and the ways in which it differs from the protocol."""

    id: str = ""
    title: str = ""
    provider: ProviderName = "openai"
    base_url: str = ""
    # The domain of the service. A host in this domain gets the preset even if the profile does not name it.
    host: str = ""
    needs_key: bool = False
    key_header: str = ""
    reply_field: str = "max_tokens"
    # The context window to assume when the server gives none. Nearly all of the service's models have at least this.
    window: int = 0
    takes_images: bool = False
    # Whether each earlier reply must be sent back with `reasoning_content`, even if that is empty.
    wants_reasoning: bool = False
    # The value that the service accepts in place of its own signature, on a call that another model made.
    foreign_signature: str = ""
    # Models with this in their name cache a prompt only when the request asks for it.
    cache_on_request: str = ""
    # A request names a deployment, and the service's list of models does not hold those names.
    takes_deployments: bool = False

    def hosts(self, host: str) -> bool:
        """Tell whether a host name is this service's own."""
        return bool(self.host) and f".{host}".endswith(f".{self.host}")


class ModelFile(Struct, frozen=True):
    """One downloadable file of a catalogue entry."""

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
    # The processor speed that it needs if there is no GPU.
    gflops: int = 0
    # The bundled chat template, in resources/models, to use in place of the model's own.
    template: str = ""
    # As in `ModelFacts`.
    small: bool = False
    # llama.cpp's name for the precision to which the publisher's weights are converted.
    quantisation: str = "Q8_0"
    # The branch to ask for when a mirror does not know `revision`. The files' hashes are checked all the same.
    branch: str = ""

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

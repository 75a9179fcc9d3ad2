"""What crosses the provider port."""

from dataclasses import dataclass
from enum import Enum, auto

from casework.records.calls import CallRequest
from casework.records.settings import ProviderName
from casework.records.tools import ToolSpec


@dataclass(frozen=True)
class UserPart:
    text: str


@dataclass(frozen=True)
class Image:
    media_type: str
    data: bytes


@dataclass(frozen=True)
class Exchange:
    """A call with its result. They travel as one, so that no edit of history can part them."""

    evidence: str
    request: CallRequest
    result: str
    failed: bool
    # Only for a model that takes them.
    images: tuple[Image, ...] = ()


@dataclass(frozen=True)
class ModelPart:
    text: str
    exchanges: tuple[Exchange, ...] = ()
    # As it came in `ReplyEnd`, perhaps from another provider.
    opaque: str = ""


@dataclass(frozen=True)
class ModelRequest:
    instructions: str
    history: tuple[UserPart | ModelPart, ...]
    tools: tuple[ToolSpec, ...] = ()
    # For a small model: the reply must be one line of text that begins so.
    opening: str = ""


class Signal(Enum):
    """Why the provider says that a reply ended."""

    FINISHED = auto()
    LENGTH = auto()
    REFUSED = auto()
    # The provider wants the same conversation sent again, to go on.
    PAUSED = auto()
    # The stream failed, or ended with no stop signal.
    BROKEN = auto()


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    # The part of `input_tokens` that came from the provider's cache.
    cached_tokens: int = 0


@dataclass(frozen=True)
class ReplyEnd:
    """The last item of every stream. Text and reasoning came before it, as deltas."""

    signal: Signal
    calls: tuple[CallRequest, ...] = ()
    usage: Usage = Usage()
    problem: str = ""
    # What the provider must be sent back with this reply, such as signed reasoning.
    opaque: str = ""


@dataclass(frozen=True)
class ModelFacts:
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


@dataclass(frozen=True)
class Preset:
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
    takes_images: bool = False
    # It refuses an earlier reply that comes back with no `reasoning_content`, even an empty one.
    wants_reasoning: bool = False
    # What it takes in place of its own signature, on a call that another model made.
    foreign_signature: str = ""


@dataclass(frozen=True)
class ModelFile:
    name: str
    size: int
    sha256: str


@dataclass(frozen=True)
class CatalogueEntry:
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

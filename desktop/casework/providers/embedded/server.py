"""Run llama.cpp's server as a child process. It listens on loopback, needs a random key, and exits with Casework."""

import os
import secrets
import tempfile
import threading
from pathlib import Path

import msgspec
from msgspec import Struct

from casework.providers.embedded import hardware
from casework.records.errors import ProviderError
from casework.records.models import is_small
from casework.system import subprocesses
from casework.system.files import open_ordinary
from casework.system.home import resource_text

_LARGEST_DEFAULT_WINDOW = 32_768
_THOUGHT_ON_A_CPU, _THOUGHT_ON_A_GPU = 256, 2048


class LlamaServerOptions(Struct, frozen=True):
    """The model file and settings with which to start the server."""

    path: str
    # None means that the value is read from the model file.
    window: int | None = None
    # As in `CatalogueEntry`.
    template: str | None = None
    small: bool | None = None
    # The folder in which the server may save its slot, or "".
    slots: str = ""


class LlamaServerAddress(Struct, frozen=True):
    """The child's report after starting: where it listens and with what context window, or why it failed."""

    address: str = ""
    window: int = 0
    accelerated: bool = False
    small: bool = False
    problem: str = ""


class LlamaServer:
    """The parent's handle on the server process. The process starts when this object is created."""

    def __init__(self, options: LlamaServerOptions) -> None:
        with open_ordinary(Path(options.path)) as stream:
            if stream.read(4) != b"GGUF":
                raise ProviderError(f"{options.path} is not a GGUF model file.")
        self.key = secrets.token_urlsafe(32)
        self._options = options
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (lives as long as the child)
        self._child = subprocesses.start("model", stderr=self._log)

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    def wait_until_listening(self) -> LlamaServerAddress:
        """Send the child its options and return its address.

        Blocking: call it from a thread. Raises `ProviderError` if the model cannot be started.
        """
        requests, replies = subprocesses.pipes(self._child)
        # The key goes by pipe: other users can read a command line.
        requests.write(msgspec.json.encode((self._options, self.key)) + b"\n")
        requests.flush()
        line = replies.readline()
        if not line and hardware.lacks_avx2():
            raise ProviderError(f"{hardware.NO_AVX2}.")
        listening = (
            msgspec.json.decode(line, type=LlamaServerAddress)
            if line
            else LlamaServerAddress(problem="llama.cpp exited")
        )
        if listening.problem:
            self._log.seek(0)
            errors = [line for line in self._log.read().decode(errors="replace").splitlines() if " E " in line]
            detail = f" ({errors[0].partition(' E ')[2].strip()})" if errors else ""
            raise ProviderError(f"Cannot start the model in {self._options.path}: {listening.problem}{detail}.")
        return listening

    def interrupt(self) -> None:
        self._child.kill()

    def stop(self) -> None:
        subprocesses.end(self._child, grace=0)
        self._log.close()


def serve() -> int:
    """Run the server in the child process, until the parent exits."""
    options, key = msgspec.json.decode(subprocesses.parent_pipe().readline(), type=tuple[LlamaServerOptions, str])
    subprocesses.on_parent_exit(lambda: os._exit(0))
    # llama.cpp prints to standard output too, so the line for the parent uses a separate descriptor.
    replies = os.dup(1)
    os.dup2(2, 1)
    try:
        _server, listening = _listen(options, key)
    except Exception as error:
        listening = LlamaServerAddress(problem=str(error))
    os.write(replies, msgspec.json.encode(listening) + b"\n")
    threading.Event().wait()
    return 0


def _listen(options: LlamaServerOptions, key: str) -> tuple[object, LlamaServerAddress]:
    import xllamacpp

    window, template, small = options.window, options.template, options.small
    if window is None or template is None:
        trained, own_template, parameters = _inspect(options.path)
        small = is_small(parameters) if small is None else small
        template = "" if own_template else "chatml-tools.jinja"
        window = window or min(trained, _LARGEST_DEFAULT_WINDOW)
    params = xllamacpp.CommonParams()
    params.model.path = options.path
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [key]
    params.n_ctx = window
    params.ui = params.endpoint_slots = False
    params.cache_ram_mib = 1024
    if options.slots:
        params.slot_save_path = options.slots + os.sep
    if not has_gpu():
        # Small batches make for progress that moves, and for a Stop that takes effect soon. They would slow a GPU.
        params.n_batch = params.n_ubatch = 128
    # At the limit, llama.cpp ends the thought and the model must go on to its reply.
    params.sampling.reasoning_budget_tokens = min(_THOUGHT_ON_A_GPU if has_gpu() else _THOUGHT_ON_A_CPU, window // 16)
    if template:
        params.chat_template = resource_text(f"models/{template}")
    server = xllamacpp.Server(params)
    return server, LlamaServerAddress(server.listening_address, window, has_gpu(), bool(small))


def has_gpu() -> bool:
    return bool(hardware.gpu_memories())


def _inspect(path: str) -> tuple[int, bool, int]:
    """Return a model's trained context window, whether its own chat template supports tools, and its parameters.

    Raises `ProviderError` if neither that template nor the bundled one can be used.
    """
    from gguf import GGUFReader

    reader = GGUFReader(path)
    fields = reader.fields
    template = fields["tokenizer.chat_template"].contents() if "tokenizer.chat_template" in fields else ""
    if "tools" not in template and "<|im_start|>" not in fields["tokenizer.ggml.tokens"].contents():
        raise ProviderError("its chat template has no place for tools. Choose a model that can call them")
    window = fields[f"{fields['general.architecture'].contents()}.context_length"].contents()
    # A large model may be split into files of about equal size.
    parts = fields["split.count"].contents() if "split.count" in fields else 1
    return window, "tools" in template, sum(int(tensor.n_elements) for tensor in reader.tensors) * max(parts, 1)

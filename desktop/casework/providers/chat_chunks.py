"""Build a Chat Completions reply from its streamed chunks, allowing for the ways in which servers differ."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec import Struct

from casework.providers import errors, history
from casework.providers.finish_reasons import FinishReason
from casework.records.calls import CallRequest
from casework.records.errors import ProviderError
from casework.records.models import ReplyEnd, StopSignal, TokenUsage
from casework.records.updates import Progress, ReasoningDelta, TextDelta

_OPEN_TAG, _CLOSE_TAG = "<think>", "</think>"
_STREAMED_FIELDS = ("text", "summary", "data")


class _Function(Struct):
    name: str | None = None
    arguments: Any = None


class _Fragment(Struct):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None
    extra_content: Any = None


class _Part(Struct):
    text: str = ""


class _Delta(Struct):
    content: str | list[_Part] | None = None
    reasoning_details: list[Any] | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    refusal: str | None = None
    tool_calls: list[_Fragment] | None = None


class _Choice(Struct):
    delta: _Delta | None = None
    # From a server that answers whole although it was asked to stream.
    message: _Delta | None = None
    finish_reason: str | None = None
    # OpenRouter's copy of the reason that the service behind it gave.
    native_finish_reason: str | None = None
    error: Any = None


class _Details(Struct):
    cached_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens_details: _Details | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _PromptProgress(Struct):
    total: int
    processed: int


class _Chunk(Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    prompt_progress: _PromptProgress | None = None


@dataclass
class _OpenCall:
    index: int | None
    id: str = ""
    name: str = ""
    arguments: str = ""
    extra_content: Any = None

    @property
    def looks_whole(self) -> bool:
        try:
            json.loads(self.arguments)
        except (ValueError, RecursionError):
            return False
        return True


class _InlineReasoning:
    """Separates reasoning from the answer when a server leaves it at the start of the text, in `<think>` tags."""

    def __init__(self) -> None:
        self._buffer = ""
        self._awaited = _OPEN_TAG

    def split(self, text: str, *, last: bool) -> Iterator[TextDelta | ReasoningDelta]:
        self._buffer += text
        if self._awaited == _OPEN_TAG:
            start = self._buffer.lstrip()
            if start.startswith(_OPEN_TAG):
                self._buffer, self._awaited = start.removeprefix(_OPEN_TAG), _CLOSE_TAG
            elif last or not _OPEN_TAG.startswith(start):
                self._awaited = ""
        if self._awaited == _CLOSE_TAG:
            thought, closed, rest = self._buffer.partition(_CLOSE_TAG)
            cut = len(thought) if closed or last else max(len(thought) - len(_CLOSE_TAG), 0)
            self._buffer, self._awaited = (rest.lstrip(), "") if closed else (thought[cut:], _CLOSE_TAG)
            if cut:
                yield ReasoningDelta(thought[:cut])
        if not self._awaited and self._buffer:
            yield TextDelta(self._buffer)
            self._buffer = ""


def merge_details(fragments: list[Any]) -> list[Any]:
    """Join the fragments of each block of `reasoning_details`, since a signature is only valid for a whole block."""
    blocks: list[Any] = []
    latest: dict[tuple[str, int], history.Document] = {}
    for fragment in fragments:
        if not isinstance(fragment, dict) or not isinstance(fragment.get("index"), int):
            blocks.append(fragment)
            continue
        key = str(fragment.get("type")), fragment["index"]
        if key not in latest or _begins_another(latest[key], fragment):
            latest[key] = dict(fragment)
            blocks.append(latest[key])
            continue
        block = latest[key]
        for name, value in fragment.items():
            if name in _STREAMED_FIELDS and isinstance(value, str) and isinstance(block.get(name), str):
                block[name] += value
            elif value not in (None, ""):
                block[name] = value
    return blocks


def _begins_another(block: history.Document, fragment: history.Document) -> bool:
    """Tell apart blocks that share an index: they have different ids, or the first has already been signed."""
    other_id = block.get("id") and fragment.get("id") and block["id"] != fragment["id"]
    return bool(other_id or (block.get("signature") and fragment.get("text")))


class ChatReplyBuilder:
    """The `ReplyBuilder` for Chat Completions. It joins the fragments of text, reasoning and tool calls."""

    def __init__(self, owner: str) -> None:
        self._owner = owner
        self._inline = _InlineReasoning()
        self._reasoning = ""
        self._details: list[Any] = []
        self._calls: list[_OpenCall] = []
        self._finish: FinishReason | None = None
        self._refused = False
        self._usage = TokenUsage()

    @property
    def finished(self) -> bool:
        return self._finish is not None

    def add(self, document: object) -> Iterator[TextDelta | ReasoningDelta | Progress]:
        try:
            chunk = msgspec.convert(document, _Chunk)
        except msgspec.ValidationError as error:
            raise ProviderError(f"The server's reply is not in the Chat Completions form: {error}.") from error
        if usage := chunk.usage:
            cached = (usage.prompt_tokens_details or _Details()).cached_tokens
            self._usage = TokenUsage(usage.prompt_tokens or 0, usage.completion_tokens or 0, cached or 0)
        if (progress := chunk.prompt_progress) and progress.total:
            yield Progress("The model is reading", progress.processed / progress.total)
        for choice in (chunk.choices or [])[:1]:
            if choice.error:
                raise errors.from_stream(json.dumps({"error": choice.error}))
            self._note_finish(choice)
            delta = choice.delta or choice.message or _Delta()
            self._refused |= bool(delta.refusal)
            if reasoning := delta.reasoning_content or delta.reasoning:
                yield ReasoningDelta(reasoning)
            self._reasoning += delta.reasoning_content or ""
            self._details += delta.reasoning_details or []
            text = "".join(part.text for part in delta.content) if isinstance(delta.content, list) else delta.content
            yield from self._inline.split(text or delta.refusal or "", last=self.finished)
            for fragment in delta.tool_calls or []:
                self._merge(fragment)

    def end(self, problem: str) -> ReplyEnd:
        calls = tuple(CallRequest(call.name, call.arguments, call.id) for call in self._calls)
        if problem or self._finish is None:
            signal = StopSignal.BROKEN
        elif self._refused:
            signal = StopSignal.REFUSED
        else:
            signal, problem = self._finish.outcome(has_calls=bool(calls))
        extras = [call.extra_content for call in self._calls]
        kept = {"reasoning_content": self._reasoning, "reasoning_details": merge_details(self._details)}
        opaque = history.pack_opaque(self._owner, **kept, extra_content=extras if any(extras) else [])
        return ReplyEnd(signal, calls, self._usage, problem, opaque)

    def _note_finish(self, choice: _Choice) -> None:
        """Keep the first bad reason, since some servers close every stream with a further `stop`."""
        if choice.finish_reason and (self._finish is None or self._finish.signal is StopSignal.FINISHED):
            given, native = FinishReason(choice.finish_reason), FinishReason(choice.native_finish_reason or "")
            hides_a_failure = (
                given.signal is StopSignal.FINISHED and native.is_known and native.signal is not given.signal
            )
            self._finish = native if hides_a_failure else given

    def _merge(self, fragment: _Fragment) -> None:
        function = fragment.function or _Function()
        call = self._call_for(fragment, function)
        if call is None:
            call = _OpenCall(fragment.index)
            self._calls.append(call)
        call.id = call.id or fragment.id or ""
        if function.name and function.name != call.name:
            call.name += function.name
        if function.arguments is not None:
            text = function.arguments
            call.arguments += text if isinstance(text, str) else json.dumps(text, ensure_ascii=False)
        call.extra_content = fragment.extra_content or call.extra_content
        history.require_within_limits(len(self._calls), len(call.arguments))

    def _call_for(self, fragment: _Fragment, function: _Function) -> _OpenCall | None:
        """Return the call that a fragment continues, or None if the fragment begins a new call.

        Raises `ProviderError` if it could belong to more than one call.
        """
        candidates = [call for call in self._calls if fragment.index in (None, call.index)]
        if fragment.id:
            if same := [call for call in candidates if call.id == fragment.id]:
                # Some servers also give every call the same id.
                return None if function.name and function.arguments and same[-1].looks_whole else same[-1]
            if fragment.index is None or function.name:
                # Some servers give every call index 0, and tell them apart only by id.
                return next((call for call in candidates if not call.id and not call.looks_whole), None)
        if not candidates:
            return None
        last = candidates[-1]
        if function.name and last.name and function.arguments and last.looks_whole:
            return None
        if fragment.index is not None or len(candidates) == 1 or not (function.name or function.arguments):
            return last
        unfinished = [call for call in candidates if not call.looks_whole]
        if len(unfinished) != 1:
            raise ProviderError("The server sent part of a tool call without saying which call it belongs to.")
        return unfinished[0]

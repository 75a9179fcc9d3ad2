"""Tell the words that a model wrote from those that Casework added to its answer, so that only its own are scored."""

import json
import re
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress

from casework.records.interfaces import Provider, StreamItem, UserPrompter
from casework.records.models import ModelFacts, ModelRequest
from casework.records.updates import Emit, TextDelta

_SENTENCE = re.compile(r"\S.*?(?:[.!?:](?=\s)|(?= {2})|$)", re.MULTILINE)
_MARKS = re.compile(r"\[E\d[^\]\n]*\]|\{\{[^{}\n]*\}\}|\W")


class RecordingProvider:
    """Passes everything on to a provider, and keeps the text of each reply."""

    def __init__(self, provider: Provider) -> None:
        self._provider = provider
        self.replies: list[str] = []

    @property
    def destination(self) -> str:
        return self._provider.destination

    async def check_destination(self) -> None:
        await self._provider.check_destination()

    async def prepare(self, emit: Emit, prompter: UserPrompter) -> ModelFacts:
        return await self._provider.prepare(emit, prompter)

    async def stream(self, request: ModelRequest) -> AsyncGenerator[StreamItem, None]:
        self.replies.append("")
        async with aclosing(self._provider.stream(request)) as items:
            async for item in items:
                self.replies[-1] += item.text if isinstance(item, TextDelta) else ""
                yield item

    async def close(self) -> None:
        await self._provider.close()


def own_words(answer: str, replies: Sequence[str]) -> str:
    """Return the answer with spaces in place of each sentence that is in none of the model's replies."""
    written = [_MARKS.sub("", _decoded(reply)) for reply in replies]

    def kept(sentence: re.Match[str]) -> str:
        letters = _MARKS.sub("", sentence[0])
        return sentence[0] if any(letters in reply for reply in written) else " " * len(sentence[0])

    return _SENTENCE.sub(kept, answer)


def _decoded(reply: str) -> str:
    """Return a reply with the texts that it holds, since a small model's reply is a JSON object."""
    with suppress(ValueError, AttributeError, RecursionError):
        return " ".join([reply, *map(str, json.loads(reply).values())])
    return reply

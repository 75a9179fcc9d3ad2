"""The next request of a turn, and its cost against the model's window."""

import math
from collections.abc import Sequence

from casework.analysis.tokens import estimate
from casework.engine import tool_selection
from casework.engine.history import ConversationHistory, HistoryEntry
from casework.engine.preview import without_marks
from casework.engine.tool_selection import ToolSelection
from casework.engine.turn_state import TurnState
from casework.records.calls import Call
from casework.records.conversations import Message
from casework.records.errors import ContextOverflowError
from casework.records.models import ModelFacts, ModelRequest, TokenUsage, UserPart
from casework.records.updates import ContextUsed
from casework.system.threads import in_thread

_SLOW_PREVIEW = 250
_SMALLEST_PREVIEW = 100
# What a chat template adds around the tools.
_FRAMING = 80
_MARGIN = 1.03
# A count further than this from the estimate is of something else, such as only the part that was not cached.
_BELIEVABLE = (0.55, 4)


def preview_tokens(model: ModelFacts, setting: int, calls: int = 1) -> int:
    """Less for a slow model, for a small window, and for each of many calls in one reply."""
    share = min(setting, model.window // 8, model.window // (3 * max(calls, 1)))
    return max(_SMALLEST_PREVIEW, min(share, _SLOW_PREVIEW) if model.slow else share)


class ContextWindow:
    """Its counts are estimates, times `scale`, which the provider's own counts correct."""

    def __init__(self, scope: TurnState, model: ModelFacts, instructions: str, scale: float) -> None:
        assert scope.turn.conversation is not None
        self.model, self.scale = model, scale
        self.history = ConversationHistory(scope.setup.case, scope.turn.conversation, model.takes_images)
        self.entries: list[HistoryEntry] = []
        self.offer = ToolSelection(())
        self.instructions = self._opening = instructions
        self._instruction_tokens = estimate(instructions)
        self._stock: object = None
        self._scope = scope
        self._window = model.window

    async def load(self) -> None:
        entries = await in_thread(self.history.load)
        # Each keeps its count, so that a long history is not gone through on the window's thread.
        await in_thread(self.tokens, entries)
        self.entries = entries

    async def add(self, message: Message, calls: Sequence[Call] = ()) -> None:
        if calls and self.model.takes_images:
            self.entries.append(await in_thread(self.history.entry, message, calls))
        elif message.text.strip() or calls:
            self.entries.append(self.history.entry(message, calls))

    def take_stock(self) -> None:
        """Follow the switches and servers as they are now."""
        catalog, conversation = self._scope.setup.catalog, self._scope.conversation()
        enabled, activated = catalog.specs(conversation), conversation.activated if conversation else ()
        if self._scope.guide:
            self.offer = self._scope.guide.offer(enabled, activated)
        elif (stock := (enabled, activated, catalog.guidance(conversation))) != self._stock:
            self._stock, self.offer = stock, tool_selection.offer(enabled, activated, self.model)
            self.instructions = "\n".join(filter(None, [self._opening, *stock[2], self.offer.index]))
            self._instruction_tokens = estimate(self.instructions)

    def tokens(self, entries: Sequence[HistoryEntry]) -> int:
        return self._scaled(sum(entry.tokens for entry in entries))

    @property
    def used(self) -> ContextUsed:
        memory = self.tokens([entry for entry in self.entries if entry.message is None])
        return ContextUsed(
            instructions=self._scaled(self._instruction_tokens),
            tools=self._scaled(self.offer.tokens + _FRAMING * bool(self.offer.tools)),
            memory=memory,
            history=self.tokens(self.entries) - memory,
            reserve=max(self.model.reply_tokens, min(self._window // 8, 4096)),
            window=self._window,
            assumed=self.model.window_assumed,
            source=self.model.window_source,
        )

    @property
    def room(self) -> int:
        """For the entries."""
        used = self.used
        return used.window - used.reserve - used.instructions - used.tools

    def request(self) -> ModelRequest:
        # A window that is only assumed refuses nothing: the server knows better.
        if (used := self.used).total + used.reserve > self.model.window and not used.assumed:
            raise ContextOverflowError(
                f"The request needs about {used.total:,} tokens and room for a reply, but the model's window is "
                f"{self.model.window:,}. Ask in fewer words, attach long text as a file, or choose a larger model."
            )
        parts, guide = [entry.part for entry in self.entries], self._scope.guide
        if guide:
            parts = [UserPart(without_marks(part.text)) if isinstance(part, UserPart) else part for part in parts]
        return ModelRequest(self.instructions, tuple(parts), self.offer.tools, guide.opening if guide else "")

    def correct(self, usage: TokenUsage) -> bool:
        """From what the provider counted of the request as it stands. Returns whether it was believed."""
        ratio = usage.input_tokens / (self.used.total / self.scale)
        if believed := _BELIEVABLE[0] <= ratio <= _BELIEVABLE[1]:
            self.scale = ratio * _MARGIN
        return believed

    def overflowed(self, named: int | None) -> None:
        """The provider has refused the request as it stands, so for this turn the window is taken to be smaller."""
        self._window = min(self._window, named or self._window, self.used.total)

    def _scaled(self, tokens: int) -> int:
        return math.ceil(tokens * self.scale)

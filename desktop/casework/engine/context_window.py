"""Build the next request of a turn, and estimate how much of the context window it uses."""

import math
from collections.abc import Sequence

from casework.analysis.tokens import estimate
from casework.engine import tool_selection
from casework.engine.history import ConversationHistory, HistoryEntry
from casework.engine.tool_selection import ToolSelection
from casework.engine.turn_state import TurnState
from casework.records.calls import Call
from casework.records.conversations import Message
from casework.records.errors import ContextOverflowError
from casework.records.models import ModelFacts, ModelRequest, TokenUsage
from casework.records.updates import ContextUsed
from casework.system.threads import in_thread

# The tokens that a chat template adds around the tools.
_FRAMING = 80
_MARGIN = 1.03
# The accepted range of the provider's count divided by the estimate. A count outside it measures something else, such
# as only the part that was not cached.
_PLAUSIBLE = (0.55, 4)


class ContextWindow:
    """The instructions, tools and history that the next request will send, with their token counts.

    The counts are estimates multiplied by `scale`, which is corrected from the provider's own counts.
    """

    def __init__(self, state: TurnState, model: ModelFacts, instructions: str, scale: float) -> None:
        assert state.turn.conversation is not None
        self.model, self.scale = model, scale
        assignment = (state.turn.id, state.assignment) if state.assignment else None
        self.history = ConversationHistory(state.services.case, state.turn.conversation, model.takes_images, assignment)
        self.entries: list[HistoryEntry] = []
        self.selection = ToolSelection(())
        self.instructions = self._base_instructions = instructions
        self._instruction_tokens = estimate(instructions)
        self._selected_from: object = None
        self._state = state
        self._window = model.window

    async def load(self) -> None:
        """Read the history from the case, replacing `entries`."""
        entries = await in_thread(self.history.load)
        # Each entry caches its count. Count here, so that a long history does not block the window's thread.
        await in_thread(self.tokens, entries)
        self.entries = entries

    async def add(self, message: Message, calls: Sequence[Call] = ()) -> None:
        if calls and self.model.takes_images:
            self.entries.append(await in_thread(self.history.entry, message, calls))
        elif message.text.strip() or calls:
            self.entries.append(self.history.entry(message, calls))

    def refresh_tools(self) -> None:
        """Update the offered tools and the instructions from the current switches and servers."""
        catalog, conversation = self._state.services.catalog, self._state.conversation()
        enabled, activated = catalog.specs(conversation), conversation.activated if conversation else ()
        if (inputs := (enabled, activated, catalog.guidance(conversation))) != self._selected_from:
            self._selected_from, self.selection = inputs, tool_selection.select(enabled, activated, self.model)
            self.instructions = "\n".join(filter(None, [self._base_instructions, *inputs[2], self.selection.index]))
            self._instruction_tokens = estimate(self.instructions)

    def tokens(self, entries: Sequence[HistoryEntry]) -> int:
        return self._scaled(sum(entry.tokens for entry in entries))

    @property
    def used(self) -> ContextUsed:
        memory = self.tokens([entry for entry in self.entries if entry.message is None])
        return ContextUsed(
            instructions=self._scaled(self._instruction_tokens),
            tools=self._scaled(self.selection.tokens + (_FRAMING if self.selection.tools else 0)),
            memory=memory,
            history=self.tokens(self.entries) - memory,
            reserve=max(self.model.reply_tokens, min(self._window // 8, 4096)),
            window=self._window,
            assumed=self.model.window_assumed,
            source=self.model.window_source,
        )

    @property
    def room(self) -> int:
        """Return the tokens that are left for the history entries."""
        used = self.used
        return used.window - used.reserve - used.instructions - used.tools

    @property
    def free(self) -> int:
        """Return the tokens that more history entries may take."""
        return self.room - self.tokens(self.entries)

    def request(self) -> ModelRequest:
        """Return the next request. Raises `ContextOverflowError` if it cannot fit the context window."""
        # If the size of the context window is only assumed, send the request and let the server decide.
        if (used := self.used).total + used.reserve > self.model.window and not used.assumed:
            raise ContextOverflowError(
                f"The request needs about {used.total:,} tokens and room for a reply, but the model's window is "
                f"{self.model.window:,}. Ask in fewer words, attach long text as a file, or choose a larger model."
            )
        return ModelRequest(self.instructions, tuple(entry.part for entry in self.entries), self.selection.tools)

    def calibrate(self, usage: TokenUsage) -> bool:
        """Adjust `scale` from the provider's count of the current request. Return whether the count was plausible."""
        ratio = usage.input_tokens / (self.used.total / self.scale)
        if plausible := _PLAUSIBLE[0] <= ratio <= _PLAUSIBLE[1]:
            self.scale = ratio * _MARGIN
        return plausible

    def shrink_after_overflow(self, named: int | None) -> None:
        """Use a smaller context window for the rest of the turn, since the provider rejected the current request.

        `named` is the size that the provider gave, if any.
        """
        self._window = min(self._window, named or self._window, self.used.total)

    def _scaled(self, tokens: int) -> int:
        return math.ceil(tokens * self.scale)

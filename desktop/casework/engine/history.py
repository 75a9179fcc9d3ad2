"""Turn a conversation's stored messages into the parts of a model request. No other module does this."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from msgspec import Struct

from casework.analysis import media
from casework.analysis.tokens import estimate
from casework.engine import preview
from casework.records.calls import Author, Call, CallRequest, CallStatus
from casework.records.conversations import Message
from casework.records.errors import CaseworkError
from casework.records.models import ImagePart, ModelPart, ToolExchange, UserPart
from casework.store import turns
from casework.store.case import Case

LARGEST_IMAGE = 3_750_000
MOST_IMAGES = 4
_LONGEST_INVALID = 2000
_PER_MESSAGE = 8
_PER_IMAGE = 1600
_OPAQUE_CHARACTERS_A_TOKEN = 5


class HistoryEntry(Struct, frozen=True, dict=True):
    """One message with its calls and their results, kept together so that compaction cannot separate them.

    The entry for a memory prompt has no message.
    """

    part: UserPart | ModelPart
    message: Message | None = None
    calls: tuple[Call, ...] = ()

    @cached_property
    def tokens(self) -> int:
        part, total = self.part, estimate(self.part.text) + _PER_MESSAGE
        if isinstance(part, ModelPart):
            total += len(part.opaque) // _OPAQUE_CHARACTERS_A_TOKEN
            for each in part.exchanges:
                total += estimate(each.request.tool + each.request.arguments_raw + each.result) + 3 * _PER_MESSAGE
                total += len(each.images) * _PER_IMAGE
        return total


def message_number(message: str | None) -> int:
    """Return the number in a message id such as M12, or 0 for None."""
    return int(message[1:]) if message else 0


class ConversationHistory(Struct, frozen=True):
    """Reads one conversation in the form in which the model is sent it."""

    case: Case
    conversation: str
    takes_images: bool
    # The turn and the title of an assignment, to read only its messages.
    assignment: tuple[str, str] | None = None

    @property
    def scope(self) -> tuple[str, list[str]]:
        """Return the condition, and its values, that selects the messages of this history."""
        if self.assignment:
            return "turn = ? AND assignment = ?", list(self.assignment)
        return "conversation = ? AND assignment = ''", [self.conversation]

    def load(self) -> list[HistoryEntry]:
        """Return the entries of the conversation, oldest first.

        Blocking: call it from a thread. Until the next compaction, later results only add entries at the end.
        """
        case, here, (ours, values) = self.case, self.conversation, self.scope
        with case.database.snapshot():
            summary = case.messages.last(f"{ours} AND author = ?", [*values, Author.SUMMARY])
            start = message_number(summary.condenses) if summary else 0
            folded = max(message_number(case.conversations.get(here).folded_through), start)
            later = f"{ours} AND number > ? AND author NOT IN (?, ?)"
            messages = case.messages.where(later, [*values, start, Author.SUMMARY, Author.ASSEMBLED])
            calls = defaultdict(list)
            for call in case.calls.where("conversation = ? AND CAST(substr(message, 2) AS INTEGER) > ?", [here, start]):
                calls[call.message].append(call)
            # The question that was being worked on stays word for word.
            asked = "turn = ? AND author = ? AND number <= ?"
            pinned = case.messages.where(asked, [summary.turn, Author.ANALYST, start]) if summary else []
            if summary and self.assignment:
                pinned = case.messages.where(f"{ours} AND number <= ?", [*values, start], limit=1)
            prompts = {} if self.assignment else self._memory_prompts(messages, folded)
            withdrawn = turns.withdrawn(case, here)
        entries = [self.entry(summary)] if summary else []
        entries += [HistoryEntry(UserPart(prompts[0]))] if 0 in prompts else []
        for message in [*pinned, *messages]:
            position = message_number(message.id)
            entries += [HistoryEntry(UserPart(prompts[position]))] if position in prompts else []
            is_withdrawn = message.turn in withdrawn and message.author is not Author.JOB
            if (message.text.strip() or calls[message.id]) and not is_withdrawn:
                entries.append(self.entry(message, calls[message.id], folded=position <= folded))
        return entries

    def entry(self, message: Message, calls: Sequence[Call] = (), *, folded: bool = False) -> HistoryEntry:
        """Return the entry for a message and its calls.

        This reads from disk if the model accepts images. With `folded`, previews are replaced by their evidence ids.
        """
        exchanges = tuple(self._exchange(call, folded) for call in calls)
        if message.author is Author.MODEL:
            return HistoryEntry(ModelPart(message.text, exchanges, message.opaque), message, tuple(calls))
        text = message.text
        if message.author is Author.COMMAND:
            text = preview.of_command(
                text, [each.result for each in exchanges], for_assignment=bool(message.assignment)
            )
        return HistoryEntry(UserPart(text), message, tuple(calls))

    def _memory_prompts(self, messages: Sequence[Message], folded: int) -> dict[int, str]:
        """Return the memory prompts, keyed by the number of the message that each comes before.

        A prompt equal to the one before it is left out. Of those in the compacted part, only the last is kept.
        """
        questions = {
            message.turn: message_number(message.id)
            for message in reversed(messages)
            if message.author is Author.ANALYST
        }
        ours = "turn IN (SELECT 'T' || number FROM turns WHERE conversation = ?)"
        placed: dict[int, str] = {}
        for prompt in self.case.memory.briefs.where(ours, [self.conversation]):
            if prompt.text != next(reversed(placed.values()), None):
                position = questions.get(prompt.turn, 0)
                placed = {position: prompt.text} if position <= folded else placed | {position: prompt.text}
        return placed

    def _exchange(self, call: Call, folded: bool) -> ToolExchange:
        assert call.preview is not None, "A result reaches the model only once its preview is stored."
        folded = folded and bool(call.size) and call.job is None
        result = min(call.preview, preview.reference(call), key=len) if folded else call.preview
        oversized = call.valid is False and len(call.arguments_raw) > _LONGEST_INVALID
        request = CallRequest(call.tool, "{}" if oversized else call.arguments_raw, call.wire_id)
        failed = not (call.status.succeeded or call.job)
        return ToolExchange(call.id, request, result, failed, () if folded else self._images(call))

    def _images(self, call: Call) -> tuple[ImagePart, ...]:
        fits = call.size <= 2 * MOST_IMAGES * LARGEST_IMAGE
        if self.takes_images and call.status is CallStatus.OK and fits:
            with suppress(CaseworkError):
                if preview.omits_binary(self.case, call):
                    with self.case.output(call).open() as stream:
                        found = media.images(stream.read())
                    return tuple(image for image in found if len(image.data) <= LARGEST_IMAGE)[:MOST_IMAGES]
        return ()

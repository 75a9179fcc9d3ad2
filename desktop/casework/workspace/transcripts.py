"""Read stored conversations."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from casework.records.calls import Author, Call
from casework.records.claims import Assessment, ClaimCheck
from casework.records.conversations import Message, TurnRecord
from casework.records.placed_facts import PlacedText
from casework.records.updates import AnswerChecked, CallChanged, EngineUpdate, JobChanged, MessageSaved, TurnChanged
from casework.store.case import Case
from casework.store.facts import FactReader
from casework.store.turns import as_shown

_ANSWERING = (Author.MODEL, Author.COMMAND, Author.ASSEMBLED)


class Transcript(Struct, frozen=True):
    """Some turns of a conversation with their messages, calls and claim checks, oldest first."""

    turns: list[TurnRecord]
    messages: list[Message]
    calls: list[Call]
    checks: list[ClaimCheck]
    more_before: bool = False
    # The answers that have placements, by the id of the message.
    placed: dict[str, PlacedText] = {}

    def of(self, turn: str) -> "Transcript":
        """Return the part that belongs to one turn."""
        return Transcript(
            [each for each in self.turns if each.id == turn],
            [message for message in self.messages if message.turn == turn],
            [call for call in self.calls if call.turn == turn],
            [check for check in self.checks if check.turn == turn],
            placed=self.placed,
        )

    def text_of(self, message: Message) -> PlacedText:
        return self.placed.get(message.id) or PlacedText(message.text)

    @property
    def placed_answer(self) -> PlacedText:
        """Return the last answer that was checked. If none was checked, return the last thing that was answered."""
        answers = (each for each in self.messages if each.author in _ANSWERING and not each.assignment)
        said = {message.id: self.text_of(message) for message in answers}
        return said[self.checks[-1].message] if self.checks else next(reversed(said.values()), PlacedText(""))

    @property
    def answer(self) -> str:
        """Return the text of `placed_answer`, with each fact's sentence in its place."""
        return self.placed_answer.with_sentences()[0]

    @property
    def assessment(self) -> Assessment:
        """Return the result of the claim check of `placed_answer`."""
        return self.checks[-1].result if self.checks else Assessment()


def of_turns(case: Case, turns: Sequence[TurnRecord], *, more_before: bool = False) -> Transcript:
    within = (f"turn IN ({', '.join('?' * len(turns))})", [turn.id for turn in turns])
    with case.database.snapshot():
        parts = case.messages.where(*within), case.calls.where(*within), case.checks.where(*within)
        placed = _placed(case, parts[0])
    return Transcript([as_shown(case, turn) for turn in turns], *parts, more_before, placed)


def page(case: Case, conversation: str, count: int, before: str | None) -> Transcript:
    bound = case.turns.spec.number(before or "") or 2**62
    found = case.turns.where(
        "conversation = ? AND number < ?", [conversation, bound], order="number DESC", limit=count + 1
    )
    return of_turns(case, found[:count][::-1], more_before=len(found) > count)


def condensed(case: Case, summary: Message) -> Transcript:
    number = case.messages.spec.number
    before = case.messages.last(
        "conversation = ? AND assignment = ? AND condenses NOT NULL AND number < ?",
        [summary.conversation, summary.assignment, number(summary.id)],
    )
    bounds = [summary.conversation, number(before.condenses or "") if before else 0, number(summary.condenses or "")]
    within = "conversation = ? AND {0} > ? AND {0} <= ?"
    alike = f"{within.format('number')} AND condenses IS NULL AND assignment = ?"
    messages = case.messages.where(alike, [*bounds, summary.assignment])
    calls = case.calls.where(within.format("CAST(substr(message, 2) AS INTEGER)"), bounds)
    return Transcript([], messages, calls, [], placed=_placed(case, messages))


def updates_after(case: Case, seq: int) -> tuple[int, list[EngineUpdate]]:
    changes = case.ledger.changes_after(seq)
    as_event: dict[str, Callable[[str], EngineUpdate]] = {
        "turns": lambda item: TurnChanged(case.turns.get(item)),
        "messages": lambda item: MessageSaved(case.messages.get(item)),
        "calls": lambda item: CallChanged(case.calls.get(item)),
        "jobs": lambda item: JobChanged(case.jobs.get(item)),
        "checks": lambda item: AnswerChecked(case.checks.get(item)),
    }
    changed = dict.fromkeys((change.table, change.id) for change in changes if change.table in as_event)
    return changes[-1].seq if changes else seq, [as_event[table](item) for table, item in changed]


def citing(case: Case, evidence: str) -> list[Message]:
    """Return the answers that cite a piece of evidence."""
    cites = "EXISTS (SELECT 1 FROM json_each(result, '$.cited') WHERE value = ?)"
    return [case.messages.get(check.message) for check in case.checks.where(cites, [evidence])]


def _placed(case: Case, messages: Sequence[Message]) -> dict[str, PlacedText]:
    facts = FactReader(case.database)
    texts = {message.id: facts.in_message(message) for message in messages}
    return {message: text for message, text in texts.items() if text.placed}

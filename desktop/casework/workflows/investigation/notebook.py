"""Keep an investigation's plan and results in case memory, which is all that a later run continues from.

The key of a to-do is the name of its item, or `lead` or `own`, followed by the key of its incident.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, TypeVar

from msgspec import Struct

from casework.engine.turn import Turn
from casework.memory.values import clean_text
from casework.memory.writer import MemoryWriter
from casework.records.calls import Author
from casework.records.formatting import now
from casework.records.memory import (
    Challenge,
    ChangeAuthor,
    Examination,
    Finding,
    MemoryItem,
    Todo,
    TodoState,
)
from casework.store.case import Case
from casework.store.corrections import is_untouched
from casework.store.facts import FactReader
from casework.store.memory import updates
from casework.store.memory.queries import ORDERS
from casework.store.memory.revisions import history
from casework.workflows.investigation.plan import PlanItem, plan
from casework.workflows.investigation.subjects import InvestigationSubject, TriagedCase
from casework.workflows.triage.command import require_current
from casework.workflows.triage.templates import words

T = TypeVar("T", bound=MemoryItem)

LEAD, OWN = "lead", "own"


def kind_of(todo: Todo) -> str:
    return todo.key.partition(" ")[0]


class InvestigationNotebook(Struct, frozen=True):
    """Reads and writes the to-dos and findings of one subject. The methods that only read are blocking."""

    turn: Turn
    triage: TriagedCase
    subject: InvestigationSubject

    @property
    def case(self) -> Case:
        return self.turn.services.case

    @property
    def writer(self) -> MemoryWriter:
        """Return a writer for the findings that code makes."""
        author = ChangeAuthor(Author.COMMAND, self.turn.conversation)
        return MemoryWriter(self.case, author, "", partial(require_current, self.turn))

    def todos(self) -> list[Todo]:
        """Return the subject's to-dos in the order of the list, with those that the analyst removed."""
        keyed = self.case.memory.of(Todo).where("key != ''", order=ORDERS[Todo])
        return [each for each in keyed if not each.withdrawn and self.subject.has_key(each.key.partition(" ")[2])]

    def findings(self, todo: Todo | None = None) -> list[Finding]:
        """Return the findings of one to-do or of all, with those that the analyst removed or rejected."""
        ids = {each.id for each in ([todo] if todo else self.todos())}
        linked = self.case.memory.of(Finding).where("links != '[]'")
        return [each for each in linked if ids.intersection(each.links) and not each.withdrawn]

    def item_of(self, todo: Todo) -> PlanItem | None:
        """Return the plan's item behind a to-do, or None if it has none or has been reworded."""
        item = next((each for each in plan().items if each.name == kind_of(todo)), None)
        return item if item and history(self.case.memory, todo.id)[0].item.headline == todo.title else None

    def is_still_small(self) -> bool:
        """Return whether the subject is a small incident in which the model has found nothing serious."""
        by_model = (each for each in self.findings() if each.author is Author.MODEL and not each.removed)
        return self.subject.is_small and not any(each.severity in ("high", "critical") for each in by_model)

    def is_due(self, todo: Todo, *, by_model: bool) -> bool:
        """Return whether a to-do is still to be examined. A model also takes those that only code has measured."""
        if todo.removed or (kind_of(todo) == OWN and todo.examination):
            return False
        # A model can mark any to-do as done during a chat, which examines nothing.
        lacking = todo.examination is None or (by_model and todo.examination.author is not Author.MODEL)
        lacking = lacking or self.is_outdated(todo)
        return todo.state is not TodoState.DONE or (lacking and is_untouched(self.case, todo))

    def is_outdated(self, todo: Todo) -> bool:
        """Return whether the sources, or how they are read, have changed since a to-do was examined."""
        if not (todo.examination and todo.examination.evidence):
            return False
        calls, then = self.case.calls, todo.examination.evidence[0]
        earlier = calls.last(
            "tool = ? AND status = 'ok' AND number < ?", [self.triage.call.tool, calls.spec.number(then)]
        )
        return earlier is not None and earlier.index_key != self.triage.call.index_key

    async def lay_out(self) -> None:
        """Add the items that the list has never had, and take in the analyst's own open to-dos.

        A to-do that links to the finding of another incident is left for that one.
        """
        others = [each for each in self.triage.subjects if each.id != self.subject.id]

        def write() -> None:
            self.writer.guard()
            known, finding = set(map(kind_of, self.todos())), self.subject.triage_finding(self.case)
            for item in (each for each in plan().items if each.name not in known):
                title = item.title.format(place=words(self.subject.place))
                self._add(item.name, title, self.writer.writer, [finding.id] if finding else [])
            own = self.case.memory.of(Todo).where("key = '' AND author = 'analyst' AND state != 'done' AND NOT removed")
            for todo in own:
                keys = [each.key for link in todo.links if isinstance(each := self.case.memory.find(link), Finding)]
                if not any(other.has_key(key) for key in keys for other in others):
                    self._note(todo, key=f"{OWN} {self.subject.key}")

        await self.case.write(write)

    async def begin(self, todo: Todo) -> None:
        """Show on the list that a to-do is being worked on. The state of the analyst's own is never changed."""
        if kind_of(todo) != OWN:
            await self.case.write(self._move, todo, todo.state, TodoState.DOING)

    async def withdraw_misread(self, todos: Sequence[Todo]) -> None:
        """Withdraw the model's untouched drafts whose facts were worked out before a source's options were corrected.

        A fact can be worked out again, but what the model made of it cannot, so it examines the to-dos afresh.
        """

        def write() -> None:
            self.writer.guard()
            facts = FactReader(self.case.database)
            for draft in (
                x for todo in todos for x in self.findings(todo) if x.author is Author.MODEL and not x.removed
            ):
                changed = (self.case.calls.get(each.fact.id) for each in facts.of_finding(draft) if not each.holds)
                if any(call.affected for call in changed) and is_untouched(self.case, draft):
                    updates.withdraw(self.case.memory, draft)

        await self.case.write(write)

    async def put_back(self, todos: Sequence[Todo]) -> None:
        """Mark each to-do as open again, unless it was finished or the analyst has changed its state."""
        for todo in (each for each in todos if kind_of(each) != OWN):
            await self.case.write(self._move, todo, TodoState.DOING, TodoState.OPEN)

    async def examined(
        self, todo: Todo, examination: Examination, *, done: bool, leads: Sequence[str] = (), call: str | None = None
    ) -> int:
        """Store the examination of a to-do, and as many of the model's leads as the bound allows. Return how many.

        A to-do that the analyst reworded meanwhile stays open.
        """

        def write() -> int:
            self.writer.guard()
            current = self.case.memory.of(Todo).get(todo.id)
            if current.title == todo.title:
                finished = done and kind_of(todo) != OWN and current.state is TodoState.DOING
                self._note(current, examination=examination, state=TodoState.DONE if finished else current.state)
            known = {each.title.casefold() for each in self.todos()}
            titles = {title.casefold(): title for each in leads if (title := " ".join(clean_text(each).split()))}
            new = [title for folded, title in titles.items() if folded not in known][: self.room_for_leads()]
            for title in new:
                self._add(LEAD, title, ChangeAuthor(Author.MODEL, self.turn.conversation, call), [todo.id])
            return len(new)

        return await self.case.write(write)

    def room_for_leads(self) -> int:
        return max(0, plan().limits.leads_of_an_incident - sum(kind_of(each) == LEAD for each in self.todos()))

    async def challenged(self, finding: Finding, challenge: Challenge) -> None:
        """Store an attempt to refute a finding, unless the finding has been reworded meanwhile."""

        def write() -> None:
            self.writer.guard()
            current = self.case.memory.of(Finding).get(finding.id)
            if current.statement == finding.statement:
                self._note(current, challenge=challenge)

        await self.case.write(write)

    def _move(self, todo: Todo, old: TodoState, new: TodoState) -> None:
        if (current := self.case.memory.of(Todo).get(todo.id)).state is old:
            self._note(current, state=new)

    def _note(self, item: T, **fields: Any) -> None:
        # A write to a removed item would hide who removed it.
        if not item.removed:
            updates.annotate(self.case.memory, item, self.writer.writer, **fields)

    def _add(self, kind: str, title: str, writer: ChangeAuthor, links: Sequence[str]) -> None:
        todo = Todo(
            title=title,
            key=f"{kind} {self.subject.key}",
            links=tuple(links),
            author=writer.author,
            conversation=writer.conversation,
            created_at=now(),
            writer=writer,
        )
        updates.add(self.case.memory, todo)

"""What each kind of item shows in a list, and what can be done with it there."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from itertools import chain, repeat

from msgspec.structs import asdict
from PySide6.QtGui import QGuiApplication

from casework.records import claims
from casework.records.formatting import counted, moment, shortened, visible
from casework.records.memory import (
    NOUNS,
    Conflict,
    Entity,
    EntityVerdict,
    Entry,
    Finding,
    FindingState,
    Item,
    Level,
    Question,
    TimelineEvent,
    Todo,
    TodoState,
)
from casework.records.search import Hit
from casework.ui.memory.actions import MemoryActions
from casework.ui.memory.card import ENTER, Card, Command
from casework.ui.memory.flow_layout import Line, Look, Piece
from casework.ui.memory.forms import KINDS, label, typed
from casework.ui.memory.phrases import defanged, who
from casework.workspace.memory import citations

_LONGEST = 600
_MOST_CHIPS = 8
_STATES = {FindingState.CONFIRMED: "good", FindingState.REJECTED: "bad", FindingState.REPLACED: "muted"}
_VERDICTS = {EntityVerdict.BENIGN: "good", EntityVerdict.SUSPICIOUS: "warn", EntityVerdict.MALICIOUS: "bad"}

Parts = tuple[list[Line], list[Command]]


def of_item(item: Item, actions: MemoryActions, elsewhere: Sequence[Hit] = ()) -> Card:
    chips, jumps = _references(item, actions)
    if isinstance(item, Entity):
        lines, commands = _entity(item, actions, chips, elsewhere)
    elif isinstance(item, Finding):
        lines, commands = _finding(item, actions, chips)
    elif isinstance(item, Question):
        lines, commands = _question(item, actions, chips)
    elif isinstance(item, Todo):
        lines, commands = _todo(item, actions, chips)
    else:
        when = [Piece(moment(item.at), "mono")] if isinstance(item, TimelineEvent) else []
        lines, commands = (
            [Line([Piece(NOUNS[type(item)].capitalize(), "pill"), *when, _text(item.headline), *chips])],
            [],
        )
    history = Command("Who wrote it, and its history…", partial(actions.show_history, item), "H")
    if item.removed:
        restore = Command("Restore", partial(actions.change, item, "Restored", Entry(removed=False)), ENTER)
        gone = [Piece(f"Removed {NOUNS[type(item)]}", "pill", "muted"), _text(item.headline, "struck", "muted")]
        lines, commands = [Line(gone, [_link(restore)])], [restore, history]
    else:
        remove = Command("Remove", partial(actions.change, item, "Removed", Entry(removed=True)), "Del")
        commands = [Command("Edit…", partial(actions.edit, item), ENTER), *commands, *jumps, history, remove]
    frame = "" if isinstance(item, Todo) else item.id if isinstance(item, Finding) else NOUNS[type(item)]
    return Card(item.id, lines, commands, frame, tip=f"{item.id}, last written by {who(item.writer)}")


def of_conflict(conflict: Conflict, item: Item, actions: MemoryActions) -> Card:
    apply = Command("Apply", partial(actions.apply, conflict, item), "A")
    dismiss = Command("Dismiss", partial(actions.dismiss, conflict), "D")
    about = [Piece("Conflict", "strong", "warn"), _item_chip(item.id, actions), Piece(shortened(item.headline, 28))]
    lines = [Line(about, [_link(apply), _link(dismiss, "muted")])]
    now = typed(item)
    for name, value in asdict(conflict.entry).items():
        if value is not None:
            refused = ("yes" if value else "no") if isinstance(value, bool) else value
            for text, heading in (
                (now.get(name), f"{label(item, name)} now:"),
                (refused, f"{who(conflict.writer).capitalize()} wanted:"),
            ):
                lines.append(Line([Piece(heading, tone="muted"), Piece(text or "(nothing)")]))
    tip = f"This change was not made, because {who(item.writer)} had changed {item.id} meanwhile."
    return Card(conflict.id, lines, [apply, dismiss], conflict.id, warns=True, tip=tip)


def of_advice(key: str, text: str, command: Command | None = None) -> Card:
    said = [Piece(text, tone="muted")] if text else []
    return Card(key, [Line([*said, _link(command)] if command else said)], [command] if command else [])


def _entity(entity: Entity, actions: MemoryActions, chips: list[Piece], elsewhere: Sequence[Hit]) -> Parts:
    shown = [Piece(KINDS[entity.kind], "pill"), _text(defanged(entity), "mono")]
    if entity.verdict in _VERDICTS:
        shown.append(Piece(entity.verdict.capitalize(), "pill", _VERDICTS[entity.verdict]))
    shown += _first([Piece(f"#{tag}", "link", "muted") for tag in entity.tags])
    also = f"also in {counted(len(elsewhere), 'other case')}"
    titles = "\n".join(hit.case_title for hit in elsewhere)
    aside = [Piece(also, "link", "muted", titles, partial(actions.list_sightings, elsewhere))] if elsewhere else []
    commands = [Command("Copy, defanged", partial(QGuiApplication.clipboard().setText, defanged(entity)), "Ctrl+C")]
    for hit in elsewhere[:_MOST_CHIPS]:
        commands.append(Command(f"See it in “{visible(shortened(hit.case_title, 50))}”", partial(actions.visit, hit)))
    return [Line([*shown, *chips], aside)], commands


def _finding(finding: Finding, actions: MemoryActions, chips: list[Piece]) -> Parts:
    draft = finding.state is FindingState.DRAFT
    head = [
        Piece(finding.id, "strong"),
        Piece(finding.state.capitalize(), "pill", _STATES.get(finding.state, "text")),
        Piece(f"{finding.confidence.capitalize()} confidence", "pill"),
    ]
    if finding.technique:
        head.append(Piece(finding.technique, "pill", tip="ATT&CK technique"))
    commands = [
        Command(text, partial(actions.change, finding, verb, Entry(state=state)), text[0])
        for text, verb, state in (
            ("Confirm", "Confirmed", FindingState.CONFIRMED),
            ("Reject", "Rejected", FindingState.REJECTED),
        )
        if finding.state not in (state, FindingState.REPLACED)
    ]
    stands = draft or finding.state is FindingState.CONFIRMED
    lines = [
        Line(head, [_link(commands[0], "good"), _link(commands[1], "bad")] if draft else []),
        Line([_text(finding.observation, tone="text" if stands else "muted"), *chips]),
    ]
    if finding.interpretation:
        lines.append(Line([Piece("Interpretation", "pill", "muted"), _text(finding.interpretation, tone="muted")]))
    if finding.replaces:
        verb = "Would replace" if draft else "Proposed in place of"
        lines.append(Line([Piece(verb, tone="muted"), _item_chip(finding.replaces, actions)]))
    return lines + [Line([doubt]) for doubt in _doubts(finding) if stands], commands


def _doubts(finding: Finding) -> Iterator[Piece]:
    if not finding.evidence:
        yield Piece("Cites no evidence, so nothing in it was checked.", tone="warn")
    elif found := finding.assessment:
        doubted = {claims.remark(claim): claim for claim in found.claims if claim.verdict.warns}
        yield from _first([Piece(f"✗ {text}", tone="bad", tip=claims.tally(found)) for text in doubted])
        yield from _first([Piece(caveat.text, tone="warn") for caveat in found.caveats])


def _question(question: Question, actions: MemoryActions, chips: list[Piece]) -> Parts:
    answer = Command("Answer with a finding…", partial(actions.edit, question, "answer"), "A")
    if question.answer:
        said = [Piece("Answered", "pill", "good"), _text(question.text, tone="muted")]
        show = Command(f"Go to {question.answer}", partial(actions.wanted.emit, question.answer))
        return [Line([*said, _item_chip(question.answer, actions), *chips])], [answer, show]
    offer = Piece("Answer", "offer", "accent", action=answer.run)
    return [Line([Piece("Open question", "pill"), _text(question.text), *chips], [offer])], [answer]


def _todo(todo: Todo, actions: MemoryActions, chips: list[Piece]) -> Parts:
    if todo.state is TodoState.DONE:
        reopen = Command("Reopen", partial(actions.change, todo, "Reopened", Entry(state=TodoState.OPEN)), "Space")
        return [Line([Piece("Done:", "ticked", action=reopen.run), _text(todo.title, tone="muted"), *chips])], [reopen]
    tick = Command("Tick off", partial(actions.change, todo, "Ticked off", Entry(state=TodoState.DONE)), "Space")
    hand = Command("Hand to the assistant", partial(actions.hand_over, todo), "A")
    shown = [Piece("To do:", "box", action=tick.run), _text(todo.title)]
    if todo.state is TodoState.DOING:
        shown.append(Piece("Doing", "pill", "accent"))
    if todo.priority is not Level.MEDIUM:
        shown.append(Piece(todo.priority.capitalize(), "pill", "warn" if todo.priority is Level.HIGH else "muted"))
    if todo.due:
        late = todo.due < datetime.now().astimezone().date().isoformat()
        shown.append(Piece(f"{'Overdue' if late else 'Due'} {todo.due}", "pill", "bad" if late else "text"))
    return [Line([*shown, *chips], [Piece("To assistant", "offer", "accent", hand.text, hand.run)])], [tick, hand]


def _references(item: Item, actions: MemoryActions) -> tuple[list[Piece], list[Command]]:
    chips = [
        Piece(str(cited), "chip", "accent", "Show this evidence", partial(actions.show_evidence, cited))
        for cited in citations(item)
    ] + [_item_chip(link, actions) for link in item.links]
    keys = chain("E23456789", repeat(""))
    jumps = [
        Command(f"Go to {chip.text}", chip.action, key) for chip, key in zip(chips, keys, strict=False) if chip.action
    ]
    return _first(chips), jumps


def _item_chip(item: str, actions: MemoryActions) -> Piece:
    return Piece(item, "chip", "accent", "Go to this item", partial(actions.wanted.emit, item))


def _first(pieces: list[Piece]) -> list[Piece]:
    rest = pieces[_MOST_CHIPS:]
    more = Piece(f"and {len(rest)} more", tone="muted", tip="\n".join(each.text for each in rest))
    return pieces[:_MOST_CHIPS] + [more] * bool(rest)


def _text(text: str, look: Look = "text", tone: str = "text") -> Piece:
    return Piece(shortened(text, _LONGEST), look, tone, text if len(text) > _LONGEST else "")


def _link(command: Command, tone: str = "accent") -> Piece:
    return Piece(command.text, "link", tone, action=command.run)

"""Build the card for each kind of memory item, with its text and its commands."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from itertools import chain, repeat

from msgspec.structs import asdict
from PySide6.QtGui import QGuiApplication

from casework.records import claims
from casework.records.formatting import counted, moment, shortened, visible
from casework.records.memory import (
    NOUNS,
    ChallengeVerdict,
    EditConflict,
    Entity,
    EntityVerdict,
    Finding,
    FindingState,
    Level,
    MemoryEntry,
    MemoryItem,
    OpenQuestion,
    Severity,
    TimelineEvent,
    Todo,
    TodoState,
)
from casework.records.placed_facts import PlacedText, Prose, ShownFact
from casework.records.search import SearchHit
from casework.ui.memory.actions import MemoryActions
from casework.ui.memory.card import ENTER, CardAction, MemoryCard
from casework.ui.memory.flow_layout import FlowItem, FlowLine, ItemStyle
from casework.ui.memory.forms import KINDS, form_values, label
from casework.ui.memory.phrases import defanged, who
from casework.workspace import Citation
from casework.workspace.memory import citations

_LONGEST = 600
_MOST_CHIPS = 8
_EVENTS = "Events"
_STATES = {FindingState.CONFIRMED: "good", FindingState.REJECTED: "bad", FindingState.REPLACED: "muted"}
_CHALLENGES = {
    ChallengeVerdict.REFUTED: "bad",
    ChallengeVerdict.WEAKENED: "warn",
    ChallengeVerdict.NOT_CHECKED: "muted",
}
_VERDICTS = {EntityVerdict.BENIGN: "good", EntityVerdict.SUSPICIOUS: "warn", EntityVerdict.MALICIOUS: "bad"}

Parts = tuple[list[FlowLine], list[CardAction]]


def of_item(item: MemoryItem, actions: MemoryActions, elsewhere: Sequence[SearchHit] = ()) -> MemoryCard:
    chips, jumps = _references(item, actions)
    if isinstance(item, Entity) or (item.evidence and not isinstance(item, Todo)):
        jumps.append(events := CardAction("Show its events", partial(actions.show_events, item), "V"))
        chips += [] if isinstance(item, Entity) else [FlowItem(_EVENTS, "link", "accent", events.text, events.run)]
    if isinstance(item, Entity):
        lines, commands = _entity(item, actions, chips, elsewhere)
    elif isinstance(item, Finding):
        lines, commands = _finding(item, actions, chips)
    elif isinstance(item, OpenQuestion):
        lines, commands = _question(item, actions, chips)
    elif isinstance(item, Todo):
        lines, commands = _todo(item, actions, chips)
    else:
        when = [FlowItem(moment(item.at), "mono")] if isinstance(item, TimelineEvent) else []
        lines, commands = (
            [FlowLine([FlowItem(NOUNS[type(item)].capitalize(), "pill"), *when, _text(item.headline), *chips])],
            [],
        )
    if isinstance(item, Finding | TimelineEvent):
        mark, clear = affected_mark(item, partial(actions.change, item, "Cleared the mark on"))
        lines, commands = lines + mark, commands + clear
    history = CardAction("Who wrote it, and its history…", partial(actions.show_history, item), "H")
    if item.removed:
        restore = CardAction("Restore", partial(actions.change, item, "Restored", MemoryEntry(removed=False)), ENTER)
        verb = "Withdrawn" if item.withdrawn else "Removed"
        gone = [
            FlowItem(f"{verb} {NOUNS[type(item)]}", "pill", "muted"),
            _text(actions.headline(item), "struck", "muted"),
        ]
        lines, commands = [FlowLine(gone, [_link(restore)])], [restore, history]
    else:
        remove = CardAction("Remove", partial(actions.change, item, "Removed", MemoryEntry(removed=True)), "Del")
        commands = [CardAction("Edit…", partial(actions.edit, item), ENTER), *commands, *jumps, history, remove]
    frame = "" if isinstance(item, Todo) else item.id if isinstance(item, Finding) else NOUNS[type(item)]
    return MemoryCard(item.id, lines, commands, frame, tip=f"{item.id}, last written by {who(item.writer)}")


def affected_mark(item: Finding | TimelineEvent, change: Callable[[MemoryEntry], None]) -> Parts:
    """Return the line that says how the reading of an item's source has changed, and the command that clears it."""
    if not item.affected:
        return [], []
    clear = CardAction("Clear the mark", partial(change, MemoryEntry(affected="")))
    return [FlowLine([FlowItem("Affected", "pill", "warn"), _text(item.affected, tone="warn"), _link(clear)])], [clear]


def of_conflict(conflict: EditConflict, item: MemoryItem, actions: MemoryActions) -> MemoryCard:
    apply = CardAction("Apply", partial(actions.apply, conflict, item), "A")
    dismiss = CardAction("Dismiss", partial(actions.dismiss, conflict), "D")
    about = [
        FlowItem("Conflict", "strong", "warn"),
        _item_chip(item.id, actions),
        FlowItem(shortened(actions.headline(item), 28)),
    ]
    lines = [FlowLine(about, [_link(apply), _link(dismiss, "muted")])]
    now = form_values(item)
    for name, value in asdict(conflict.entry).items():
        if value is not None:
            refused = ("yes" if value else "no") if isinstance(value, bool) else value
            for text, heading in (
                (now.get(name), f"{label(item, name)} now:"),
                (refused, f"{who(conflict.writer).capitalize()} wanted:"),
            ):
                lines.append(FlowLine([FlowItem(heading, tone="muted"), FlowItem(text or "(nothing)")]))
    tip = f"This change was not made, because {who(item.writer)} changed {item.id} first."
    return MemoryCard(conflict.id, lines, [apply, dismiss], conflict.id, warns=True, tip=tip)


def of_advice(key: str, text: str, command: CardAction | None = None) -> MemoryCard:
    said = [FlowItem(text, tone="muted")] if text else []
    return MemoryCard(key, [FlowLine([*said, _link(command)] if command else said)], [command] if command else [])


def _entity(entity: Entity, actions: MemoryActions, chips: list[FlowItem], elsewhere: Sequence[SearchHit]) -> Parts:
    shown = [FlowItem(KINDS[entity.kind], "pill"), _text(defanged(entity), "mono")]
    if entity.verdict in _VERDICTS:
        shown.append(FlowItem(entity.verdict.capitalize(), "pill", _VERDICTS[entity.verdict]))
    shown += _limited([FlowItem(f"#{tag}", "link", "muted") for tag in entity.tags])
    also = f"also in {counted(len(elsewhere), 'other case')}"
    titles = "\n".join(hit.case_title for hit in elsewhere)
    aside = [FlowItem(also, "link", "muted", titles, partial(actions.list_other_cases, elsewhere))] if elsewhere else []
    aside.append(FlowItem("Events", "offer", "accent", "Show its events", partial(actions.show_events, entity)))
    commands = [CardAction("Copy, defanged", partial(QGuiApplication.clipboard().setText, defanged(entity)), "Ctrl+C")]
    for hit in elsewhere[:_MOST_CHIPS]:
        commands.append(
            CardAction(f"See it in “{visible(shortened(hit.case_title, 50))}”", partial(actions.visit, hit))
        )
    return [FlowLine([*shown, *chips], aside)], commands


def _finding(finding: Finding, actions: MemoryActions, chips: list[FlowItem]) -> Parts:
    draft = finding.state is FindingState.DRAFT
    head = [
        FlowItem(finding.id, "strong"),
        FlowItem(finding.state.capitalize(), "pill", _STATES.get(finding.state, "text")),
        FlowItem(f"{finding.confidence.capitalize()} confidence", "pill"),
    ]
    if finding.severity:
        tone = "bad" if finding.severity in (Severity.HIGH, Severity.CRITICAL) else "text"
        head.insert(2, FlowItem(f"{finding.severity.capitalize()} severity", "pill", tone))
    if finding.technique:
        head.append(FlowItem(finding.technique, "pill", tip="ATT&CK technique"))
    commands = [
        CardAction(text, partial(actions.change, finding, verb, MemoryEntry(state=state)), text[0])
        for text, verb, state in (
            ("Confirm", "Confirmed", FindingState.CONFIRMED),
            ("Reject", "Rejected", FindingState.REJECTED),
        )
        if finding.state not in (state, FindingState.REPLACED)
    ]
    active = draft or finding.state is FindingState.CONFIRMED
    observation, interpretation = actions.texts_of(finding)
    facts = list({each.fact.id: each for each in (*observation.facts, *interpretation.facts)}.values())
    head += [FlowItem(text, "pill", "warn") for text in dict.fromkeys(x.label for x in facts if not x.holds)]
    lines = [FlowLine(head, [_link(commands[0], "good"), _link(commands[1], "bad")] if draft else [])]
    # A fact's box has its own evidence id, and leads to its own events.
    placed = {each.fact.id for each in facts}
    hidden = placed | ({_EVENTS} if placed.issuperset(finding.evidence) else set())
    lines += _placed(
        observation, "text" if active else "muted", actions, after=[x for x in chips if x.text not in hidden]
    )
    if finding.interpretation:
        lines += _placed(interpretation, "muted", actions, before=[FlowItem("Interpretation", "pill", "muted")])
    shown = [each.fact for fact in facts for each in fact.versions]
    commands += [CardAction(f"Show the records of {each.id}", partial(actions.show_records, each)) for each in shown]
    if active and any(each.now for each in facts):
        commands.append(renew := CardAction("Use the new facts", partial(actions.renew_facts, finding), "U"))
        lines.append(FlowLine([_link(renew)]))
    if challenge := finding.challenge:
        label = FlowItem(challenge.label, "pill", _CHALLENGES.get(challenge.verdict, "text"))
        checks = _evidence_chips(map(Citation, challenge.evidence), actions)
        lines.append(FlowLine([label, _text(challenge.reason, tone="muted"), *_limited(checks)]))
    if finding.replaces:
        verb = "Would replace" if draft else "Proposed in place of"
        lines.append(FlowLine([FlowItem(verb, tone="muted"), _item_chip(finding.replaces, actions)]))
    return lines + [FlowLine([warning]) for warning in _warnings(finding) if active], commands


def _placed(
    text: PlacedText, tone: str, actions: MemoryActions, before: Sequence[FlowItem] = (), after: Sequence[FlowItem] = ()
) -> list[FlowLine]:
    """Return the lines of a text, with each fact apart. `before` and `after` join the first and the last words."""
    lines, pending = [], list(before)
    for part in text.parts():
        if isinstance(part, Prose):
            pending.append(_text(part.text, tone=tone))
        else:
            lines += [FlowLine(pending)] if pending else []
            lines += [_fact(each, actions) for each in part.versions]
            pending = []
    lines += [FlowLine([*pending, *after])] if pending or after else []
    return lines + [FlowLine([FlowItem(warning, tone="warn")]) for warning in text.warnings]


def _fact(shown: ShownFact, actions: MemoryActions) -> FlowLine:
    fact, tone = shown.fact, "proved" if shown.holds else "warn"
    pieces = [
        FlowItem(f"{'✓' if shown.holds else '!'} {shown.label}", "strong", tone),
        FlowItem(fact.id, "chip", "accent", "Show this evidence", partial(actions.show_evidence, Citation(fact.id))),
        FlowItem(fact.sentence, tip="Show its records in Events", action=partial(actions.show_records, fact)),
    ]
    return FlowLine([*pieces, *([FlowItem(shown.note, tone="muted")] if shown.note else [])], box=tone)


def _warnings(finding: Finding) -> Iterator[FlowItem]:
    if not finding.evidence:
        yield FlowItem("This finding cites no evidence, so it was not checked.", tone="warn")
    elif found := finding.assessment:
        flagged = {claims.remark(claim): claim for claim in found.claims if claim.verdict.warns}
        yield from _limited([FlowItem(f"✗ {text}", tone="bad", tip=claims.check_summary(found)) for text in flagged])
        yield from _limited([FlowItem(caveat.text, tone="warn") for caveat in found.caveats])


def _question(question: OpenQuestion, actions: MemoryActions, chips: list[FlowItem]) -> Parts:
    answer = CardAction("Answer with a finding…", partial(actions.edit, question, "answer"), "A")
    if question.answer:
        said = [FlowItem("Answered", "pill", "good"), _text(question.text, tone="muted")]
        show = CardAction(f"Go to {question.answer}", partial(actions.wanted.emit, question.answer))
        return [FlowLine([*said, _item_chip(question.answer, actions), *chips])], [answer, show]
    offer = FlowItem("Answer", "offer", "accent", action=answer.run)
    return [FlowLine([FlowItem("Open question", "pill"), _text(question.text), *chips], [offer])], [answer]


def _todo(todo: Todo, actions: MemoryActions, chips: list[FlowItem]) -> Parts:
    if todo.state is TodoState.DONE:
        reopen = CardAction(
            "Reopen", partial(actions.change, todo, "Reopened", MemoryEntry(state=TodoState.OPEN)), "Space"
        )
        return [FlowLine([FlowItem("Done:", "ticked", action=reopen.run), _text(todo.title, tone="muted"), *chips])], [
            reopen
        ]
    tick = CardAction(
        "Mark as done", partial(actions.change, todo, "Completed", MemoryEntry(state=TodoState.DONE)), "Space"
    )
    hand = CardAction("Hand to the assistant", partial(actions.hand_over, todo), "A")
    shown = [FlowItem("To do:", "box", action=tick.run), _text(todo.title)]
    if todo.state is TodoState.DOING:
        shown.append(FlowItem("Doing", "pill", "accent"))
    if todo.priority is not Level.MEDIUM:
        shown.append(FlowItem(todo.priority.capitalize(), "pill", "warn" if todo.priority is Level.HIGH else "muted"))
    if todo.due:
        late = todo.due < datetime.now().astimezone().date().isoformat()
        shown.append(FlowItem(f"{'Overdue' if late else 'Due'} {todo.due}", "pill", "bad" if late else "text"))
    return [FlowLine([*shown, *chips], [FlowItem("To assistant", "offer", "accent", hand.text, hand.run)])], [
        tick,
        hand,
    ]


def _references(item: MemoryItem, actions: MemoryActions) -> tuple[list[FlowItem], list[CardAction]]:
    chips = _evidence_chips(citations(item), actions) + [_item_chip(link, actions) for link in item.links]
    keys = chain("E23456789", repeat(""))
    jumps = [
        CardAction(f"Go to {chip.text}", chip.action, key)
        for chip, key in zip(chips, keys, strict=False)
        if chip.action
    ]
    return _limited(chips), jumps


def _evidence_chips(cited: Iterable[Citation], actions: MemoryActions) -> list[FlowItem]:
    return [FlowItem(str(x), "chip", "accent", "Show this evidence", partial(actions.show_evidence, x)) for x in cited]


def _item_chip(item: str, actions: MemoryActions) -> FlowItem:
    return FlowItem(item, "chip", "accent", "Go to this item", partial(actions.wanted.emit, item))


def _limited(pieces: list[FlowItem]) -> list[FlowItem]:
    rest = pieces[_MOST_CHIPS:]
    more = FlowItem(f"and {len(rest)} more", tone="muted", tip="\n".join(each.text for each in rest))
    return [*pieces[:_MOST_CHIPS], more] if rest else pieces


def _text(text: str, style: ItemStyle = "text", tone: str = "text") -> FlowItem:
    return FlowItem(shortened(text, _LONGEST), style, tone, text if len(text) > _LONGEST else "")


def _link(command: CardAction, tone: str = "accent") -> FlowItem:
    return FlowItem(command.text, "link", tone, action=command.run)

"""Write the text that tells the model about case memory in each turn, within a token budget."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import zip_longest
from string import Template
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from casework.analysis.tokens import estimate
from casework.engine.credential_mask import CredentialMask
from casework.engine.preview import stably_fenced
from casework.records.conversations import Conversation
from casework.records.formatting import counted, shortened
from casework.records.memory import (
    Entity,
    EntityVerdict,
    Finding,
    Level,
    MemoryItem,
    OpenQuestion,
    Relation,
    TimelineEvent,
    Todo,
)
from casework.records.models import ModelFacts
from casework.records.settings import AnalystSettings
from casework.store.case import Case
from casework.store.facts import FactReader
from casework.store.memory.queries import LIVE, ORDERS, conversation_state
from casework.system.home import resource_table

TOKENS = 1200
SLOW_TOKENS = 300
_SMALLEST = 150
_MOST_OF_A_KIND = 40
_LONGEST_TITLE = 50
_MOST_CITED = 4

_Clip = Callable[[str], str]


class _Section(Struct, frozen=True):
    noun: str
    plural: str
    total: int
    lines: Sequence[str] = ()


def budget(model: ModelFacts) -> int:
    """Return the number of tokens that the memory prompt may use for this model."""
    return max(_SMALLEST, min(SLOW_TOKENS if model.slow else TOKENS, model.window // 12))


def compose(case: Case, conversation: str | None, analyst: AnalystSettings, tokens: int, mask: CredentialMask) -> str:
    """Return the memory prompt, or "" if there is nothing to say. Blocking: call it from a thread."""

    def clip(text: str) -> str:
        # Keep each item on one line. Otherwise a later line of a draft could look like a confirmed finding.
        return shortened(" ".join(mask.over(text).split()), tokens // 3)

    notes = analyst_text(analyst, tokens // 3, mask)
    with case.database.snapshot():
        sections = _sections(case, conversation, analyst, clip)
    # A line of each kind in turn, so that a thousand entities cannot crowd out one to-do.
    rounds = zip_longest(*([(index, line) for line in each.lines] for index, each in enumerate(sections)))
    chosen: list[tuple[int, str]] = []
    text = _render(notes, sections, chosen)
    for candidate in (each for row in rounds for each in row if each):
        if estimate(text) + estimate(candidate[1]) <= tokens:
            longer = _render(notes, sections, [*chosen, candidate])
            if estimate(longer) <= tokens:
                chosen, text = [*chosen, candidate], longer
    return text


def _render(notes: str, sections: Sequence[_Section], chosen: Sequence[tuple[int, str]]) -> str:
    indexes = [index for index, _ in chosen]
    missing = [(each, each.total - indexes.count(index)) for index, each in enumerate(sections)]
    left_out = ", ".join(counted(count, each.noun, each.plural) for each, count in missing if count)
    data = "\n".join(line for _, line in sorted(chosen, key=lambda pair: pair[0]))
    parts = [
        notes,
        data and _wording("memory", data=stably_fenced(data)),
        left_out and _wording("left_out", text=left_out),
    ]
    return "\n".join(filter(None, parts))


def analyst_text(analyst: AnalystSettings, tokens: int, mask: CredentialMask) -> str:
    """Return what the analyst has said of their own systems, within a number of tokens."""
    given = {
        "time_zone": analyst.time_zone,
        "address_ranges": ", ".join(analyst.address_ranges),
        "domains": ", ".join(analyst.domains),
        "notes": mask.over(analyst.notes.strip()),
    }
    text = "\n".join(_wording(name, text=value) for name, value in given.items() if value)
    if estimate(text) <= tokens:
        return text
    rest = f"\n{_wording('notes_cut')}"
    length = bisect_right(range(1, len(text)), tokens, key=lambda end: estimate(text[:end] + rest))
    # Cut between words, because half of an address range would be another range.
    return text[:length].rpartition(" ")[0] + rest


def _sections(case: Case, conversation: str | None, analyst: AnalystSettings, clip: _Clip) -> list[_Section]:
    facts = FactReader(case.database)

    def section(kind: type[MemoryItem], condition: str, labels: Callable[[Any], list[str]]) -> _Section:
        table, condition = case.memory.of(kind), f"{LIVE} AND {condition}"
        items = table.where(condition, order=ORDERS[kind], limit=_MOST_OF_A_KIND)
        lines = [_line(item, labels(item), clip, facts) for item in items]
        return _Section(table.spec.noun, "entities" if kind is Entity else "", table.count(condition), lines)

    return [
        section(Finding, "state IN ('draft', 'confirmed')", _of_finding),
        section(Todo, "state != 'done'", _of_todo),
        section(OpenQuestion, "answer IS NULL", lambda _: ["open question"]),
        section(Entity, "1", lambda entity: _of_entity(entity, analyst)),
        _other_conversations(case, conversation, clip),
        # Events are only counted, apart from those that the model must not rely on.
        replace(
            section(TimelineEvent, "affected != ''", lambda _: ["event"]),
            total=case.memory.of(TimelineEvent).count(LIVE),
        ),
        _Section("relation", "", case.memory.of(Relation).count(LIVE)),
    ]


def _line(item: MemoryItem, labels: Sequence[str], clip: _Clip, facts: FactReader) -> str:
    if isinstance(item, Finding):
        labels = [*labels, *dict.fromkeys(each.label.lower() for each in facts.of_finding(item) if not each.holds)]
    cited = f" [{', '.join(item.evidence[:_MOST_CITED])}]" if item.evidence else ""
    affected = (
        f" Affected: {clip(item.affected)}" if isinstance(item, Finding | TimelineEvent) and item.affected else ""
    )
    return f"{item.id} {', '.join(filter(None, labels))}: {clip(facts.headline(item))}{cited}{affected}"


def _of_finding(finding: Finding) -> list[str]:
    has_warning = finding.assessment and any(claim.verdict.warns for claim in finding.assessment.claims)
    replaces = f"would replace {finding.replaces}" if finding.replaces and finding.state == "draft" else ""
    doubt = finding.challenge.label.lower() if finding.challenge and finding.challenge.casts_doubt else ""
    return [f"{finding.state} finding", replaces, doubt, "not all in its evidence" if has_warning else ""]


def _of_todo(todo: Todo) -> list[str]:
    priority = "" if todo.priority is Level.MEDIUM else f"{todo.priority} priority"
    return [f"{todo.state} to-do", priority, f"due {todo.due}" if todo.due else ""]


def _of_entity(entity: Entity, analyst: AnalystSettings) -> list[str]:
    verdict = "" if entity.verdict is EntityVerdict.UNKNOWN else entity.verdict
    return [entity.kind, verdict, "ours" if analyst.owns(entity.value) else ""]


def _other_conversations(case: Case, conversation: str | None, clip: _Clip) -> _Section:
    def line(other: Conversation) -> str:
        state = conversation_state(other, case.turns.last("conversation = ?", [other.id]))
        return f"{other.id} conversation, {state}: {shortened(clip(other.title), _LONGEST_TITLE)}"

    has_messages = "EXISTS (SELECT 1 FROM messages WHERE conversation = 'C' || conversations.number)"
    others = (f"'C' || number IS NOT ? AND {has_messages}", [conversation])
    newest = case.conversations.where(*others, order="archived, number DESC", limit=_MOST_OF_A_KIND)
    return _Section("conversation", "", case.conversations.count(*others), [line(other) for other in newest])


def _wording(name: str, **values: str) -> str:
    return Template(resource_table("prompts/brief.toml")[name]).substitute(values)

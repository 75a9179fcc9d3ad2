"""Offer a small model the measures that fit a question and a case, and turn its choice into a call's arguments."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct

from casework.engine.leading.choices import Schema, choice_of
from casework.engine.leading.question import QuestionWord, asked_columns, name_words, named_actions, shows, wording
from casework.engine.leading.word_fields import (
    Ways,
    filter_arguments,
    holds_always,
    occurrences,
    ways_to_find,
)
from casework.logs.browsing.filter_text import field_named
from casework.logs.events import actions
from casework.logs.measuring.request import PERIODS
from casework.records.browsing import OWN_FIELD, SEARCH_FIELDS
from casework.records.facts import ANY_ACTION, ActionValues, CaseValues, Measure

# Stands for no field in a list.
_RECORD = "record"
# A question about cloud operations also means those that have an action of their own, such as logins.
_OTHER_CLOUD_OPERATIONS = "api_call"
_KEYS = ("action", "outcome", "measure", "of")
_MOST_FIELDS = 8
_RARELY_FILLED = 0.2
_IDENTITIES = ("user", "actor", "host", "source_ip", "dest_ip", "dest_port", "event_type")


class ChosenMeasure(Struct, frozen=True):
    """The arguments for `events__measure`, the names that did not fit in them, and those that are only searched for."""

    arguments: dict[str, Any]
    unfitted: list[str]
    searched: list[str]
    is_logged: bool


def named_fields(question: str, kind: ActionValues | None) -> list[str]:
    """Return the own fields of some events whose names a question has, such as user_agent."""
    asked, empty = name_words(question), name_words(" ".join(wording()["name_parts"]))
    parts = ((each, name_words(each.removeprefix(OWN_FIELD)) - empty) for each in (kind.fields if kind else ()))
    # An own field that has a column's name would leave out the records of other formats.
    own = (field for field, words in parts if words and words <= asked)
    return [each for each in own if field_named(each.removeprefix(OWN_FIELD)) is None][:_MOST_FIELDS]


class MeasureOffer:
    """The measures that could answer one question. Each has all of `names` in its filter.

    `earlier` is the question that it follows from, if any.
    """

    def __init__(self, question: str, earlier: str, names: Sequence[QuestionWord], values: CaseValues) -> None:
        self._question, self._kinds = question, {each.action: each for each in values.actions}
        self._every, self._names = self._kinds.get(ANY_ACTION), names
        self._named_actions = named_actions(question) or named_actions(earlier)

    @property
    def logged_actions(self) -> list[str]:
        """Return the actions that are offered and that the case has, the commonest first."""
        return [each for each in self._offered() if each in self._kinds and each != ANY_ACTION]

    @property
    def is_a_guess(self) -> bool:
        """Return whether the question has neither a name nor a sign of any kind of event."""
        return not (self._names or self._named_actions or shows("any_event", self._question))

    def schema(self) -> Schema:
        """Return the schema of the model's reply. Its last alternatives are an action not logged, and to decline."""
        offered = self._offered()
        options = [each for action in offered if action in self._kinds for each in self._options(self._kinds[action])]
        if unlogged := [action for action in offered if action not in self._kinds]:
            options.append(choice_of(action=unlogged, outcome=["any"], measure=[Measure.COUNT]))
        # Whether a name occurs can always be measured.
        may_decline = not (self._names and shows("yes_or_no", self._question))
        return {"anyOf": [*options, *[choice_of(action=["none"])] * may_decline]}

    def chosen(self, reply: Mapping[str, Any]) -> ChosenMeasure | None:
        """Return the measure that a reply chose, or None if it declined or is not one that was offered."""
        action, of = str(reply.get("action")), str(reply.get("of", _RECORD))
        if reply.get("measure") not in list(Measure) or action not in self._offered():
            return None
        used = []
        for name, ways in self._ways(self._kinds.get(action)).items():
            field = wanted if (wanted := str(reply.get(name.text))) in ways else next(iter(ways))
            used.append((name, field, ways[field]))
        arguments, unfitted = filter_arguments(used)
        arguments["where"] = self._kind_conditions(action, reply.get("outcome")) | arguments["where"]
        return ChosenMeasure(
            {"measure": reply["measure"]} | ({} if of == _RECORD else {"of": of}) | arguments,
            unfitted,
            [name.text for name, field, _ in used if field in SEARCH_FIELDS and not name.is_name],
            action in self._kinds,
        )

    def _offered(self) -> list[str]:
        """Return the actions that the question can mean."""
        kinds = self._kinds.values()
        # An event's id or the name of an operation settles it.
        if typed := [x.action for x in kinds if any("event_type" in occurrences(each, x) for each in self._names)]:
            return typed
        named = [each for each in self._kinds if each in self._named_actions] or self._named_actions
        # A zero for a tool or a file must not depend on a guess at the action.
        texts = [each for each in self._names if not occurrences(each, self._every).keys() & set(_IDENTITIES)]
        for text in texts:
            holding = [each.action for each in kinds if each is not self._every and occurrences(text, each)]
            if occurrences(text, self._every) and not set(holding) & set(named):
                named = holding if len(holding) == 1 else [ANY_ACTION]
        if named:
            return [x for x in named if all(occurrences(each, self._kinds.get(x)) for each in self._names)] or named
        is_any = texts or shows("any_event", self._question)
        return [ANY_ACTION] if is_any else list(dict.fromkeys([*self._kinds, *actions()]))

    def _ways(self, kind: ActionValues | None) -> dict[QuestionWord, Ways]:
        names = (each for each in self._names if not (kind and holds_always(each, kind)))
        return {each: ways_to_find(each, kind, self._every) for each in names}

    def _kind_conditions(self, action: str, outcome: object) -> dict[str, Any]:
        kind = self._kinds.get(action)
        conditions: dict[str, Any] = {} if action == ANY_ACTION else {"action": action}
        if kind and action == _OTHER_CLOUD_OPERATIONS:
            conditions = {"format": list(kind.formats)}
        return conditions | (
            {"outcome": outcome} if kind and outcome != "any" and outcome in self._outcomes(kind) else {}
        )

    def _options(self, kind: ActionValues) -> list[Schema]:
        open_names = {name.text: list(ways) for name, ways in self._ways(kind).items() if len(ways) > 1}
        head = {"action": [kind.action], "outcome": self._outcomes(kind)}
        return [
            choice_of(**(head | each | {k: v for k, v in open_names.items() if k not in _KEYS}))
            for each in self._measures(kind)
        ]

    def _outcomes(self, kind: ActionValues) -> list[str]:
        """Return the outcomes that the question may mean. A small model tends to choose one without reason."""
        said = [each for each in ("success", "failure") if shows(each, self._question)]
        if said == ["failure"] and kind.outcomes:
            return said
        implied = kind.action not in wording()["outcome_only_if_asked"] and not shows("attempt", self._question)
        success = "success" in kind.outcomes and (implied or "success" in said)
        if success and said == ["success"]:
            return said
        return [*["success"] * success, *["failure"] * bool(kind.outcomes and "failure" in said), "any"]

    def _measures(self, kind: ActionValues) -> list[dict[str, Sequence[str]]]:
        """Return the measures that fit the form of the question, each with the fields that it can be of."""
        form = next(each for each in wording()["forms"] if shows(each["sign"], self._question))
        # A column that the filter fixes has only one value.
        fixed = {field for name, ways in self._ways(kind).items() for field in ways if _is_one_value(name, ways)}
        every = [each for each in (*kind.columns, *PERIODS) if each not in (*fixed, "source")]
        asked, named = self._asked(kind, every), [x for x in named_fields(self._question, kind) if x not in fixed]
        options: dict[str, Sequence[str] | None] = {
            Measure.COUNT: None,
            Measure.FIRST: [*asked, *named] or None,
            Measure.LAST: [*asked, *named] or None,
            Measure.DISTINCT: [*asked, *named] or every,
            Measure.TOP: [*asked, *named] or every,
            Measure.LIST: [_RECORD] if form.get("records") else [*asked, *named] or [*every, _RECORD],
            Measure.SUM: self._amounts(kind),
        }
        # "How many addresses" is not a count of events.
        allowed = form.get("of_a_column", form["measures"]) if asked else form["measures"]
        found = [{"measure": [each]} | ({"of": of} if of else {}) for each in allowed if (of := options[each]) != []]
        return list(found) or [{"measure": [Measure.COUNT]}]

    def _asked(self, kind: ActionValues, columns: Sequence[str]) -> list[str]:
        """Return the columns whose values the question asks for, among those that these events usually have."""
        filled = {each: kind.columns.get(each, 1) for each in asked_columns(self._question) if each in columns}
        asked = [each for each, count in filled.items() if count >= _RARELY_FILLED * max(filled.values())]
        if "host" in asked and kind.action not in wording()["on_the_network"] and not shows("from", self._question):
            return ["host"]
        if "user" in asked and "actor" in asked:
            is_acting = kind.action not in wording()["user_acts"] and not shows("passive", self._question)
            asked.remove("user" if is_acting else "actor")
        # If these events lack the column, the fact says so.
        return asked or [each for each in asked_columns(self._question)[:1] if each not in kind.columns]

    def _amounts(self, kind: ActionValues) -> list[str]:
        """Return the own fields that can be summed. If the question gives a direction, only those that have it."""
        named = named_fields(self._question, kind)
        amounts = [each for each in kind.numbers if each in named or name_words(each) & set(wording()["amounts"])]
        parts = {part for sign, each in wording()["directions"].items() if shows(sign, self._question) for part in each}
        return ([each for each in amounts if name_words(each) & parts] or amounts)[:_MOST_FIELDS]


def _is_one_value(name: QuestionWord, ways: Ways) -> bool:
    values = [value for each in ways.values() for value in each]
    return len(values) == 1 and not name.is_excluded and not set(values[0]) & set("*/")

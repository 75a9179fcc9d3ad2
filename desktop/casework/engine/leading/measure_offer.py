"""Offer a small model the measures that fit a question and a case, and turn its choice into a call's arguments."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct

from casework.engine.leading.choices import Schema, choice_of
from casework.engine.leading.question import QuestionWord, asked_columns, name_words, named_actions, shows, wording
from casework.engine.leading.word_fields import LOOSE_FIELDS, filter_arguments, is_required, occurrences, ways_to_find
from casework.logs.events import actions
from casework.logs.measuring.request import PERIODS
from casework.records.browsing import OWN_FIELD
from casework.records.facts import ANY_ACTION, ActionValues, CaseValues, Measure

# These stand for no field: for a word that is left out, and in a list of records.
_IGNORE, _RECORD = "ignore", "record"
# A question about cloud operations also means those that have an action of their own, such as logins.
_OTHER_CLOUD_OPERATIONS = "api_call"
_MOST_FIELDS = 8
_RARELY_FILLED = 0.2
_IDENTITIES = ("user", "actor", "host", "source_ip", "dest_ip", "dest_port", "event_type")


class ChosenMeasure(Struct, frozen=True):
    """The arguments for `events__measure`, and what became of the question's words."""

    arguments: dict[str, Any]
    ignored: list[str]
    # The words that are only searched for as text.
    searched: list[str]
    # A word that no event of the chosen action holds, but others do.
    elsewhere: str


class MeasureOffer:
    """The measures that could answer one question. `earlier` is the question that it follows from, if any."""

    def __init__(self, question: str, earlier: str, words: Sequence[QuestionWord], values: CaseValues) -> None:
        self._question, self._kinds = question, {each.action: each for each in values.actions}
        self._every = self._kinds.get(ANY_ACTION)
        self._named_actions = named_actions(question) or named_actions(earlier)
        # A word such as "regions" asks for an own field, and is not a value to look for.
        asked = {word for field in self._named_fields(self._every) for word in name_words(field)}
        self._words = [each for each in words if each.is_name or not name_words(each.text) <= asked]

    @property
    def logged_actions(self) -> list[str]:
        """Return the actions that are offered and that the case has, the commonest first."""
        return [each for each in self._offered() if each in self._kinds and each != ANY_ACTION]

    def schema(self) -> Schema:
        """Return the schema of the model's reply. Its last alternatives are an action not logged, and to decline."""
        offered = self._offered()
        options = [each for action in offered if action in self._kinds for each in self._options(self._kinds[action])]
        if unlogged := [action for action in offered if action not in self._kinds]:
            options.append(choice_of(action=unlogged, outcome=["any"], measure=[Measure.COUNT]))
        return {"anyOf": [*options, choice_of(action=["none"])]}

    def chosen(self, reply: Mapping[str, Any]) -> ChosenMeasure | None:
        """Return the measure that a reply chose, or None if it declined or is not one that was offered."""
        action, of = str(reply.get("action")), str(reply.get("of", _RECORD))
        if reply.get("measure") not in list(Measure) or action not in self._offered():
            return None
        kind, used, ignored = self._kinds.get(action), [], []
        for word in self._words:
            ways = ways_to_find(word, kind, self._every)
            field = str(reply.get(_key(word), next(iter(ways)) if is_required(word, kind) else _IGNORE))
            if field in ways:
                used.append((word, field, ways[field]))
            elif not name_words(word.text) <= name_words(f"{action} {of}"):
                ignored.append(word.text)
        arguments, unfitted = filter_arguments(used)
        arguments["where"] = self._kind_conditions(action, reply.get("outcome")) | arguments["where"]
        return ChosenMeasure(
            {"measure": reply["measure"]} | ({} if of == _RECORD else {"of": of}) | arguments,
            [*ignored, *unfitted],
            [word.text for word, field, _ in used if field in LOOSE_FIELDS and not word.is_name],
            next((word.text for word in self._words if self._is_only_elsewhere(word, kind)), ""),
        )

    def _offered(self) -> list[str]:
        """Return the actions that the question can mean. An event's id or the name of an operation settles it."""
        names = [each for each in self._words if each.is_name or each.is_capitalised]
        typed = [x.action for x in self._kinds.values() if any("event_type" in occurrences(w, x) for w in names)]
        if typed:
            return typed
        if named := self._named_actions:
            return [each for each in self._kinds if each in named] or named
        # A word that no event holds must be searched for everywhere, or its zero would depend on a guess.
        is_unseen = shows("yes_or_no", self._question) and not all(occurrences(x, self._every) for x in self._words)
        if shows("any_event", self._question) or is_unseen:
            return [ANY_ACTION]
        return list(dict.fromkeys([*self._kinds, *actions()]))

    def _kind_conditions(self, action: str, outcome: object) -> dict[str, Any]:
        kind = self._kinds.get(action)
        conditions: dict[str, Any] = {} if action == ANY_ACTION else {"action": action}
        if kind and action == _OTHER_CLOUD_OPERATIONS:
            conditions = {"format": list(kind.formats)}
        return conditions | (
            {"outcome": outcome} if kind and outcome != "any" and outcome in self._outcomes(kind) else {}
        )

    def _options(self, kind: ActionValues) -> list[Schema]:
        open_words = {}
        for word in self._words:
            fields = [*ways_to_find(word, kind, self._every), *([] if is_required(word, kind) else [_IGNORE])]
            if len(fields) > 1:
                open_words[_key(word)] = fields
        head = {"action": [kind.action], "outcome": self._outcomes(kind)}
        return [choice_of(**head, **each, **open_words) for each in self._measures(kind)]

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
        every, named = [*kind.columns, *PERIODS], self._named_fields(kind)
        filled = {each: kind.columns.get(each, 1) for each in asked_columns(self._question) if each in every}
        asked = [each for each, count in filled.items() if count >= _RARELY_FILLED * max(filled.values())]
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

    def _amounts(self, kind: ActionValues) -> list[str]:
        """Return the own fields that can be summed. If the question gives a direction, only those that have it."""
        named = self._named_fields(kind)
        amounts = [each for each in kind.numbers if each in named or name_words(each) & set(wording()["amounts"])]
        parts = {part for sign, each in wording()["directions"].items() if shows(sign, self._question) for part in each}
        return ([each for each in amounts if name_words(each) & parts] or amounts)[:_MOST_FIELDS]

    def _named_fields(self, kind: ActionValues | None) -> list[str]:
        """Return the own fields whose names the question has, such as user_agent."""
        asked, empty = name_words(self._question), name_words(" ".join(wording()["name_parts"]))
        parts = ((each, name_words(each.removeprefix(OWN_FIELD)) - empty) for each in (kind.fields if kind else ()))
        return [field for field, words in parts if words and words <= asked][:_MOST_FIELDS]

    def _is_only_elsewhere(self, word: QuestionWord, kind: ActionValues | None) -> bool:
        found = occurrences(word, self._every)
        return bool(found) and not occurrences(word, kind) and not found.keys() & set(_IDENTITIES)


def _key(word: QuestionWord) -> str:
    return f"word {word.text}"

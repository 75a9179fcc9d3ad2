"""Offer a small model the measures that fit a question and a case, and turn its choice into a call's arguments."""

from collections.abc import Mapping, Sequence
from ipaddress import ip_network
from typing import Any

from msgspec import Struct

from casework.engine.leading.choices import Schema, choice_of
from casework.engine.leading.question import QuestionWord, asked_columns, name_words, shows, wording
from casework.logs.events import OUTCOMES, actions
from casework.logs.measuring.request import PERIODS
from casework.records.browsing import OWN_FIELD
from casework.records.facts import ANY_ACTION, ActionValues, CaseValues, Measure

IGNORE = "ignore"
_LOOSE = ("anywhere", "text")
_GROUPS = {"user": "account", "actor": "account", "source_ip": "address", "dest_ip": "address"}
_MOST_FIELDS = 8
_EDGES = (Measure.FIRST, Measure.LAST)
# Stands for no field in a list.
_RECORD = "record"
# A question about cloud operations also means those that have an action of their own, such as logins.
_OTHER_CLOUD_OPERATIONS = "api_call"
_RARELY_FILLED = 0.2

# The fields in which a word may be looked for, each with the value to look for. The likeliest is first.
Ways = dict[str, str]


class ChosenMeasure(Struct, frozen=True):
    """The arguments for `events__measure`, and the words of the question that they leave out or only search for."""

    arguments: dict[str, Any]
    ignored: list[str]
    searched: list[str]


class MeasureOffer:
    """The measures that could answer one question."""

    def __init__(self, question: str, words: Sequence[QuestionWord], values: CaseValues) -> None:
        self._question, self._words = question, words
        self._kinds = {each.action: each for each in values.actions}

    @property
    def logged_actions(self) -> list[str]:
        return [action for action in self._kinds if action != ANY_ACTION]

    def schema(self) -> Schema:
        """Return the schema of the model's reply. Its last alternatives are to decline, and an action not logged."""
        # A word that is an event's id or the name of an operation settles the kind of event.
        names = {each.text for each in self._words if each.is_name or each.is_capitalised}
        typed = [x for x in self._kinds.values() if any(m.field == "event_type" and m.word in names for m in x.matches)]
        options = [each for kind in typed or self._kinds.values() for each in self._options(kind)]
        if unlogged := [action for action in actions() if action not in self._kinds and not typed]:
            options.append(choice_of(action=unlogged, outcome=[*OUTCOMES, "any"], measure=[Measure.COUNT]))
        return {"anyOf": [*options, choice_of(action=["none"])]}

    def chosen(self, reply: Mapping[str, Any]) -> ChosenMeasure | None:
        """Return the measure that a reply chose, or None if it declined or is not one that was offered."""
        action, kind = reply.get("action"), self._kinds.get(str(reply.get("action")))
        if reply.get("measure") not in list(Measure) or not (kind or action in list(actions())):
            return None
        where: dict[str, Any] = {} if action == ANY_ACTION else {"action": action}
        if kind and action == _OTHER_CLOUD_OPERATIONS:
            where = {"format": list(kind.formats)}
        if kind and reply.get("outcome") in self._outcomes(kind):
            where["outcome"] = reply["outcome"]
        of, ignored, searched, texts = str(reply.get("of", "")), list[str](), list[str](), list[str]()
        for word in self._words:
            ways = self._ways(word, kind)
            field = str(reply.get(_key(word), next(iter(ways)) if _is_required(word, kind) else IGNORE))
            if field not in ways:
                # A word is used if it names the action or the field that is measured.
                is_used = name_words(word.text) <= name_words(f"{action} {of}")
                ignored += [] if is_used else [word.text]
                continue
            searched += [word.text] if field in _LOOSE and not word.is_name else []
            # Two accounts or hosts are alternatives, while two texts must both be there.
            if field in _LOOSE and where.keys() & set(_LOOSE) and word.after != "or":
                texts.append(word.text)
            else:
                where[field] = [*_listed(where[field]), ways[field]] if field in where else ways[field]
        arguments = {"measure": reply["measure"]} | ({"of": of} if of not in ("", _RECORD) else {})
        arguments |= {"where": where} | ({"text": texts[0]} if texts else {})
        return ChosenMeasure(arguments, ignored + texts[1:], searched)

    def _options(self, kind: ActionValues) -> list[Schema]:
        head = {"action": [kind.action], "outcome": [*self._outcomes(kind), "any"]}
        open_words = {}
        for word in self._words:
            if len(fields := [*self._ways(word, kind), *([] if _is_required(word, kind) else [IGNORE])]) > 1:
                open_words[_key(word)] = fields
        return [choice_of(**head, **each, **open_words) for each in self._measures(kind)]

    def _measures(self, kind: ActionValues) -> list[dict[str, Sequence[str]]]:
        """Return the measures that fit the form of the question, each with the fields that it can be of."""
        if shows("yes_or_no", self._question):
            # The list of records has their count, and shows what they are.
            return [{"measure": [Measure.LIST], "of": [_RECORD]}]
        named = [each for each in kind.fields if self._is_asked_for(each)][:_MOST_FIELDS]
        every = [*kind.columns, *PERIODS]
        filled = {each: kind.columns.get(each, 1) for each in asked_columns(self._question) if each in every}
        if asked := [each for each, count in filled.items() if count >= _RARELY_FILLED * max(filled.values())]:
            by_value = [Measure.DISTINCT, Measure.TOP, Measure.LIST]
            edges = [{"measure": _EDGES, "of": [*asked, *named]}] if shows("edge", self._question) else []
            return [{"measure": by_value, "of": [*asked, *named]}, *edges]
        measures: list[dict[str, Sequence[str]]] = [
            {"measure": [Measure.COUNT, *_EDGES]},
            {"measure": [Measure.DISTINCT, Measure.TOP], "of": [*every, *named]},
            {"measure": [Measure.LIST], "of": [*every, *named, _RECORD]},
        ]
        amounts = [each for each in kind.numbers if each in named or name_words(each) & set(wording()["amounts"])]
        return [*measures, {"measure": [Measure.SUM], "of": amounts[:_MOST_FIELDS]}] if amounts else measures

    def _outcomes(self, kind: ActionValues) -> list[str]:
        """Return the outcomes that the question may mean. A small model tends to choose one without reason."""
        implied = kind.action not in wording()["outcome_only_if_asked"]
        success = "success" in kind.outcomes and (implied or shows("success", self._question))
        return ["success"] * success + ["failure"] * bool(kind.outcomes and shows("failure", self._question))

    def _is_asked_for(self, field: str) -> bool:
        named = name_words(field.removeprefix(OWN_FIELD)) - set(wording()["name_parts"])
        return bool(named) and named <= name_words(self._question)

    def _ways(self, word: QuestionWord, kind: ActionValues | None) -> Ways:
        """Return how to look for a word in the events of an action: where it occurs, or else where it would."""
        every = self._kinds.get(ANY_ACTION)
        here, elsewhere = (_occurrences(word, each) for each in (kind, every))
        exact = {field: value for field, value in here.items() if field not in _LOOSE}
        if any(not field.startswith(OWN_FIELD) for field in exact):
            exact = {field: value for field, value in exact.items() if not field.startswith(OWN_FIELD)}
        ways = exact or dict(list((here or elsewhere).items())[:1]) or _unseen(word)
        hinted = wording()["hints"].get(word.after, ())
        if field := next((each for each in hinted if each in ways or each in elsewhere), None):
            return {field: (elsewhere | ways)[field]}
        if word.text.isdecimal() and (field := wording()["number_hints"].get(word.after)):
            return {field: word.text}
        if kind is every:
            return {_GROUPS.get(field, field): value for field, value in ways.items()}
        return ways


def _is_required(word: QuestionWord, kind: ActionValues | None) -> bool:
    """Return whether the model may not ignore a word. A capital letter marks a name only if these events hold it."""
    return word.is_name or (word.is_capitalised and bool(_occurrences(word, kind)))


def _occurrences(word: QuestionWord, kind: ActionValues | None) -> Ways:
    ways: Ways = {}
    for match in kind.matches if kind else ():
        if match.word == word.text:
            ways.setdefault(match.field, match.value)
    return ways


def _unseen(word: QuestionWord) -> Ways:
    """Return where to look for a word that no event holds, so that the answer is a zero for that word."""
    try:
        return {"address": str(ip_network(word.text, strict=False) and word.text)}
    except ValueError:
        return {"text": word.text} if word.is_name else {"user": word.text, "text": word.text}


def _key(word: QuestionWord) -> str:
    return f"word {word.text}"


def _listed(value: str | list[str]) -> list[str]:
    return value if isinstance(value, list) else [value]

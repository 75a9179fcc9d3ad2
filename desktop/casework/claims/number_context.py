"""A number of the answer, with what it is said of."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import islice, product

from msgspec import Struct

from casework.claims import vocabulary
from casework.claims.clauses import Clause, role
from casework.claims.evidence import CallEvidence
from casework.claims.lookup import LookupResult
from casework.claims.mentions import Mention
from casework.claims.numbers import StatedNumber
from casework.claims.terms import SearchTerm, stem

# How many lines are parsed for one number: enough for any table of results, and quick on a whole log.
ROWS = 500
_MOST_COMBINATIONS = 24
_HANDFUL = 5

Figure = tuple[float, LookupResult]


class NumberContext(Struct, frozen=True, dict=True):
    """A number, with the values that its clause says it of."""

    mention: Mention
    amount: StatedNumber
    clause: Clause
    findings: Mapping[Mention, LookupResult]
    # Values of an earlier sentence, for which "it" or "they" may stand.
    earlier: tuple[Mention, ...] = ()

    @cached_property
    def own(self) -> list[Mention]:
        reading = self.clause.reading
        compares = vocabulary.within("comparison", reading.frame)
        return self._placed([*self.earlier, *(reading.mentions if compares else self.clause.mentions)])

    @cached_property
    def anchors(self) -> list[Mention]:
        """In "A failed 86 times and got in once", the second clause is still about A."""
        return self.own or self._placed(self.clause.reading.mentions)

    @cached_property
    def spans_rows(self) -> bool:
        """Whether it is a total or a number of addresses or accounts, which no one row of several gives."""
        before, after = self.clause.before(self.mention), self.clause.after(self.mention)
        is_operand = before.rstrip().endswith("+") or after.startswith(" +")
        is_total = vocabulary.within("total", self.clause.words) and len(self.anchors) != 1 and not is_operand
        return not self.own and (is_total or self.counted_kind in ("ip", "name"))

    @cached_property
    def outcome(self) -> SearchTerm | None:
        """What a log would say for the "failed" or "successful" after the number, or else in its clause."""
        return outcome_in(self.amount.words) or outcome_in(self.clause.words)

    @cached_property
    def is_a_choice(self) -> bool:
        """Whether it counts what the answer picks out, as in "two lines stand out", which no tool could confirm."""
        if self.own or self.amount.value > _HANDFUL or vocabulary.closes("exactly", self.clause.before(self.mention)):
            return False
        after = self.clause.after(self.mention).lstrip()
        has_own_noun = after[:1].isalpha() and not self.amount.words and not vocabulary.opens("bare_count", after)
        return vocabulary.within("chosen", self.clause.words) or (self.amount.value == 1 and has_own_noun)

    @cached_property
    def counted_kind(self) -> str:
        """The kind of value that it counts, as "ip" for "three addresses", or ""."""
        noun = self.amount.words.rpartition(" ")[2]
        return next((kind for words, kind in vocabulary.meanings("kinds") if words.fullmatch(noun)), "")

    def combinations(self, call_evidence: CallEvidence, anchors: Sequence[Mention]) -> list[tuple[SearchTerm, ...]]:
        """One value of each role. Times are left out if there is anything else: they are mostly a period's ends."""
        by_role: dict[str, list[SearchTerm]] = {}
        for anchor in anchors:
            if call_evidence.first(self.term(anchor)):
                by_role.setdefault(role(anchor), []).append(self.term(anchor))
        if len(by_role) > 1:
            by_role.pop("time", None)
        return list(islice(product(*by_role.values()), _MOST_COMBINATIONS))

    def term(self, anchor: Mention) -> SearchTerm:
        return self.findings[anchor].term or anchor.term

    def _placed(self, mentions: Sequence[Mention]) -> list[Mention]:
        return [each for each in mentions if not each.is_figure and each in self.findings and self.findings[each].term]


def outcome_in(words: str) -> SearchTerm | None:
    """Return what a log writes for the outcome that the words state, if they state one."""
    found = next((stems for pattern, stems in vocabulary.meanings("outcomes") if pattern.search(words)), "")
    return stem(*found.split()) if found else None

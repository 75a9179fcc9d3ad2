"""Connect a number in an answer to the values that it describes."""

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
    """A number, with its clause and the results for the other values of its statement."""

    mention: Mention
    amount: StatedNumber
    clause: Clause
    results: Mapping[Mention, LookupResult]
    # Values of an earlier sentence, to which "it" or "they" may refer.
    earlier: tuple[Mention, ...] = ()

    @cached_property
    def own(self) -> list[Mention]:
        """Return the values of the number's clause that were found in the evidence.

        In a comparison, return those of the whole sentence.
        """
        parsed = self.clause.parsed
        compares = vocabulary.within("comparison", parsed.masked)
        return self._located([*self.earlier, *(parsed.mentions if compares else self.clause.mentions)])

    @cached_property
    def anchors(self) -> list[Mention]:
        """Return `own`, or the values of the whole sentence if the clause has none.

        In "A failed 86 times and got in once", the second clause is still about A.
        """
        return self.own or self._located(self.clause.parsed.mentions)

    @cached_property
    def spans_rows(self) -> bool:
        """Tell whether it is a total or a number of addresses or accounts, which no single row can give."""
        before, after = self.clause.before(self.mention), self.clause.after(self.mention)
        is_operand = before.rstrip().endswith("+") or after.startswith(" +")
        is_total = vocabulary.within("total", self.clause.words) and len(self.anchors) != 1 and not is_operand
        return not self.own and (is_total or self.counted_kind in ("ip", "name"))

    @cached_property
    def outcome(self) -> SearchTerm | None:
        """Return a term for how a log writes the "failed" or "successful" after the number, or else in its clause."""
        return outcome_in(self.amount.words) or outcome_in(self.clause.words)

    @cached_property
    def is_a_choice(self) -> bool:
        """Tell whether it counts what the answer picks out, as in "two lines stand out". No tool can confirm that."""
        if self.own or self.amount.value > _HANDFUL or vocabulary.closes("exactly", self.clause.before(self.mention)):
            return False
        after = self.clause.after(self.mention).lstrip()
        has_own_noun = after[:1].isalpha() and not self.amount.words and not vocabulary.opens("bare_count", after)
        return vocabulary.within("chosen", self.clause.words) or (self.amount.value == 1 and has_own_noun)

    @cached_property
    def counted_kind(self) -> str:
        """Return the kind of value that it counts, such as "ip" for "three addresses", or ""."""
        noun = self.amount.words.rpartition(" ")[2]
        return next((kind for words, kind in vocabulary.meanings("kinds") if words.fullmatch(noun)), "")

    def combinations(self, evidence: CallEvidence, anchors: Sequence[Mention]) -> list[tuple[SearchTerm, ...]]:
        """Return the combinations of one value of each role.

        Times are left out if there are other roles, because they are usually the start and the end of a period.
        """
        by_role: dict[str, list[SearchTerm]] = {}
        for anchor in anchors:
            if evidence.first(self.term(anchor)):
                by_role.setdefault(role(anchor), []).append(self.term(anchor))
        if len(by_role) > 1:
            by_role.pop("time", None)
        return list(islice(product(*by_role.values()), _MOST_COMBINATIONS))

    def term(self, anchor: Mention) -> SearchTerm:
        return self.results[anchor].term or anchor.term

    def _located(self, mentions: Sequence[Mention]) -> list[Mention]:
        return [each for each in mentions if not each.is_figure and each in self.results and self.results[each].term]


def outcome_in(words: str) -> SearchTerm | None:
    """Return what a log writes for the outcome that the words state, if they state one."""
    found = next((stems for pattern, stems in vocabulary.meanings("outcomes") if pattern.search(words)), "")
    return stem(*found.split()) if found else None

"""Find values that a clause puts together although no record in the evidence holds them together."""

from collections.abc import Iterator, Mapping
from itertools import islice, permutations

from msgspec import Struct
from msgspec.structs import replace

from casework.claims import fields, vocabulary
from casework.claims.clauses import Clause, role
from casework.claims.evidence import CallEvidence
from casework.claims.lookup import LookupResult, LookupScope
from casework.claims.mentions import Mention
from casework.claims.output import OutputLine
from casework.claims.terms import SearchTerm, fold
from casework.records.claims import Verdict

# Roles whose values can be picked out of a line, so that another value can be seen in the same field.
_RECOGNISED = ("ip", "name", "email", "domain", "hash", "path")
# How many of a value's lines are read to learn what it is, and to find it with a partner.
_FEW, _MANY = 50, 3000


class _LocatedValue(Struct, frozen=True):
    """A value of the answer, and the line of evidence where it was found."""

    mention: Mention
    evidence: CallEvidence
    line: OutputLine
    term: SearchTerm | None

    def sample(self, size: int) -> Iterator[OutputLine]:
        return islice(self.evidence.lines([self.term]), size) if self.term else iter([self.line])

    def occurs_with(self, wanted: str) -> bool:
        return any(fields.values_in(wanted, line.text) for line in self.sample(_MANY))

    @property
    def is_recognised(self) -> bool:
        """Tell whether the value fills a field of its own, unlike a host name or a word of a message."""
        kind = role(self.mention)
        if kind in ("name", "path"):
            return any(fold(self.mention.value) in fields.values_in(kind, line.text) for line in self.sample(_FEW))
        return kind in _RECOGNISED


def separate(
    clause: Clause, results: Mapping[Mention, LookupResult], scope: LookupScope
) -> Iterator[tuple[Mention, LookupResult]]:
    """Yield a `SEPARATE` result for each value that is never on one record with the clause's other values."""
    if clause.negated or clause.parsed.statement.advises:
        return
    by_role: dict[str, list[_LocatedValue]] = {}
    for mention in clause.mentions:
        found = results.get(mention)
        if found and found.evidence and found.line and not (mention.kind == "time" and mention.optional):
            by_role.setdefault(role(mention), []).append(_LocatedValue(mention, found.evidence, found.line, found.term))
    for own, partners in permutations(by_role.values(), 2):
        for value in own:
            if any(_cited_apart(clause, value, other) or _together(value, other, scope) for other in partners):
                continue
            if _says_logged_in(clause, value, partners[0]) or _clash(value, partners[0]):
                note = f"is in {{}}, but never on one record with {partners[0].mention.value}"
                yield value.mention, replace(results[value.mention], verdict=Verdict.SEPARATE, note=note)


def _cited_apart(clause: Clause, one: _LocatedValue, other: _LocatedValue) -> bool:
    low, high = sorted((one.mention.start, other.mention.start))
    return any(low < offset <= high for offset in clause.parsed.statement.breaks)


def _together(one: _LocatedValue, other: _LocatedValue, scope: LookupScope) -> bool:
    if not (one.term and other.term):
        by_number, by_term = (other, one) if one.term else (one, other)
        return by_term.term is None or by_term.term.is_in(by_number.line.text)
    cited = [each.evidence for each in scope.cited]
    searched = cited if one.evidence in cited and other.evidence in cited else [*cited, *scope.others()]
    return any(
        evidence.first(one.term, other.term)
        or (evidence.counted(one.term) and evidence.first(other.term))
        or (evidence.counted(other.term) and evidence.first(one.term))
        for evidence in searched
    )


def _says_logged_in(clause: Clause, one: _LocatedValue, other: _LocatedValue) -> bool:
    pair = {role(each.mention): each.mention for each in (one, other)}
    return set(pair) == {"name", "ip"} and bool(vocabulary.opens("logged_in", clause.after(pair["name"])))


def _clash(one: _LocatedValue, other: _LocatedValue) -> bool:
    """Tell whether the records pair each of the two values with some other value.

    If a log never shows an account with any address, it does not contradict a sentence that names one beside it.
    """
    pairs = [(value, partner) for value, partner in ((one, other), (other, one)) if partner.is_recognised]
    return bool(pairs) and all(value.occurs_with(role(partner.mention)) for value, partner in pairs)

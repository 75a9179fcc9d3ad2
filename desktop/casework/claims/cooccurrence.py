"""Values that a clause says of one another, but that no record holds together."""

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

# Roles whose values can be picked out of a line, so that a rival can be seen in a value's place.
_RECOGNISED = ("ip", "name", "email", "domain", "hash", "path")
# How many of a value's lines are read to learn what it is, and to find it with a partner.
_FEW, _MANY = 50, 3000


class _Placed(Struct, frozen=True):
    mention: Mention
    call_evidence: CallEvidence
    line: OutputLine
    term: SearchTerm | None

    def sample(self, size: int) -> Iterator[OutputLine]:
        return islice(self.call_evidence.lines([self.term]), size) if self.term else iter([self.line])

    def stands_with(self, wanted: str) -> bool:
        return any(fields.values_in(wanted, line.text) for line in self.sample(_MANY))

    @property
    def is_recognised(self) -> bool:
        """Whether it fills a field of its own, unlike a host name or a word of a message."""
        kind = role(self.mention)
        if kind in ("name", "path"):
            return any(fold(self.mention.value) in fields.values_in(kind, line.text) for line in self.sample(_FEW))
        return kind in _RECOGNISED


def separate(
    clause: Clause, findings: Mapping[Mention, LookupResult], scope: LookupScope
) -> Iterator[tuple[Mention, LookupResult]]:
    if clause.negated or clause.reading.statement.advises:
        return
    by_role: dict[str, list[_Placed]] = {}
    for mention in clause.mentions:
        found = findings.get(mention)
        if found and found.call_evidence and found.line and not (mention.kind == "time" and mention.optional):
            by_role.setdefault(role(mention), []).append(_Placed(mention, found.call_evidence, found.line, found.term))
    for own, partners in permutations(by_role.values(), 2):
        for value in own:
            if any(_cited_apart(clause, value, other) or _together(value, other, scope) for other in partners):
                continue
            if _says_logged_in(clause, value, partners[0]) or _clash(value, partners[0]):
                note = f"is in {{}}, but never on one record with {partners[0].mention.value}"
                yield value.mention, replace(findings[value.mention], verdict=Verdict.SEPARATE, note=note)


def _cited_apart(clause: Clause, one: _Placed, other: _Placed) -> bool:
    low, high = sorted((one.mention.start, other.mention.start))
    return any(low < place <= high for place in clause.reading.statement.breaks)


def _together(one: _Placed, other: _Placed, scope: LookupScope) -> bool:
    if not (one.term and other.term):
        by_number, by_term = (other, one) if one.term else (one, other)
        return by_term.term is None or by_term.term.is_in(by_number.line.text)
    cited = [each.call_evidence for each in scope.cited]
    evidence_set = cited if one.call_evidence in cited and other.call_evidence in cited else [*cited, *scope.others()]
    return any(
        call_evidence.first(one.term, other.term)
        or (call_evidence.counted(one.term) and call_evidence.first(other.term))
        or (call_evidence.counted(other.term) and call_evidence.first(one.term))
        for call_evidence in evidence_set
    )


def _says_logged_in(clause: Clause, one: _Placed, other: _Placed) -> bool:
    pair = {role(each.mention): each.mention for each in (one, other)}
    return set(pair) == {"name", "ip"} and bool(vocabulary.opens("logged_in", clause.after(pair["name"])))


def _clash(one: _Placed, other: _Placed) -> bool:
    """Whether the records give each a different partner.

    An account that a log never shows with any address is not contradicted by being named beside one.
    """
    pairs = [(value, partner) for value, partner in ((one, other), (other, one)) if partner.is_recognised]
    return bool(pairs) and all(value.stands_with(role(partner.mention)) for value, partner in pairs)

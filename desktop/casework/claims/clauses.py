"""Split a statement into clauses, and tell whether a clause asserts, denies or only mentions a value."""

import re
from collections.abc import Iterator
from functools import cache, cached_property

from msgspec import Struct

from casework.claims import vocabulary
from casework.claims.mentions import MASK, Mention, StatementValues
from casework.claims.statements import StatementKind

_LIST_SEPARATOR = re.compile(r" *(?:,|,? *(?:and|or|&|to|until|[-–/]))? *")
_MASKED = re.compile(f"{MASK}+")


class Clause(Struct, frozen=True, dict=True):
    """A part of a statement whose values belong together. `start` and `end` are offsets in the statement."""

    parsed: StatementValues
    start: int
    end: int

    @cached_property
    def mentions(self) -> list[Mention]:
        return [mention for mention in self.parsed.mentions if self.start <= mention.start < self.end]

    @cached_property
    def words(self) -> str:
        return _tidy(self.parsed.masked[self.start : self.end])

    @cached_property
    def negated(self) -> bool:
        zero = any(mention.amount and not mention.amount.value for mention in self.mentions)
        return zero or vocabulary.within("negation", self.words)

    def before(self, mention: Mention) -> str:
        """Return the words before a value, or before the list that it is in."""
        return re.sub(f"(?:{MASK}(?: ?,| or| and| nor)+ )+$", "", _tidy(self.parsed.masked[: mention.start]))

    def after(self, mention: Mention) -> str:
        """Return the words after a value, or after the list that it is in."""
        return re.sub(f"^(?:(?: ?,| or| and)+ {MASK})+", "", _tidy(self.parsed.masked[mention.end :]))

    def denies(self, mention: Mention) -> bool:
        """Tell whether the clause says that the value is absent."""
        lead = re.sub(r"(?: the)?(?: (?:ip|address|domain|user|account|hash|file|string))* $", "", self.before(mention))
        return bool(vocabulary.closes("absent_before", lead) or vocabulary.opens("absent_after", self.after(mention)))

    def merely_names(self, mention: Mention) -> bool:
        """Tell whether the value is part of advice or general knowledge, and so needs no evidence."""
        statement = self.parsed.statement
        if mention.kind in ("ip", "hash", "email") and statement.kind is not StatementKind.LISTING:
            return vocabulary.within("general", self.words) and not statement.citations
        if mention.kind in ("code", "quotation") and vocabulary.within("guess", self.words):
            return True
        if statement.advises and not statement.own:
            return mention.kind != "domain" or bool(vocabulary.closes("service", self.before(mention)))
        if statement.own:
            return mention.kind != "count" and bool(vocabulary.opens("general", self.after(mention).lstrip(" ,(is")))
        return vocabulary.within("general", _tidy(self.parsed.masked)) or statement.text.rstrip().endswith("?")


def role(mention: Mention) -> str:
    """Return the role of a value, such as "ip" or "name".

    In one clause, values with the same role form a list, and values with different roles describe the same record.
    """
    if mention.kind in ("code", "quotation"):
        return "text" if " " in mention.value else "name"
    if mention.amount and not mention.is_figure:
        return mention.amount.words.rstrip("s")
    return mention.kind


def clauses(parsed: StatementValues) -> list[Clause]:
    if parsed.statement.kind in (StatementKind.ROW, StatementKind.LISTING):
        return [Clause(parsed, 0, len(parsed.masked))]
    found: list[Clause] = []
    for piece, firm in _pieces(parsed):
        # "At 02:46, deploy logged in" is one clause. "deploy from A and backup from B" is two.
        if found and not firm and not _roles(found[-1]) & _roles(piece) and found[-1].negated == piece.negated:
            found[-1] = Clause(parsed, found[-1].start, piece.end)
        else:
            found.append(piece)
    return found


def _roles(clause: Clause) -> set[str]:
    return {role(mention) for mention in clause.mentions if not (mention.kind == "name" and mention.optional)}


def _pieces(parsed: StatementValues) -> Iterator[tuple[Clause, bool]]:
    """Yield each piece of text between separators, and whether the separator before it always ends a clause."""
    listed = [
        range(left.end, right.start)
        for left, right in zip(parsed.mentions, parsed.mentions[1:], strict=False)
        if role(left) == role(right) != "count"
        and _LIST_SEPARATOR.fullmatch(parsed.masked[left.end : right.start])
        and not _starts_anew(parsed, left, right)
    ]
    start, firm = 0, True
    for separator in _separators().finditer(parsed.masked):
        if not any(separator.start() in gap for gap in listed):
            yield Clause(parsed, start, separator.start()), firm
            start, firm = separator.start(), bool(separator["firm"])
    yield Clause(parsed, start, len(parsed.masked)), firm


def _starts_anew(parsed: StatementValues, left: Mention, right: Mention) -> bool:
    """Tell whether `right` begins a new clause. In "86 came from A, and B made 12", A and B are not a list."""
    before = {role(mention) for mention in parsed.mentions if mention.end <= left.start} - {role(left)}
    following = next((mention for mention in parsed.mentions if mention.start >= right.end), None)
    return bool(
        following and role(following) in before and not _separators().search(parsed.masked, right.end, following.start)
    )


@cache
def _separators() -> re.Pattern[str]:
    return re.compile(rf"(?P<firm>;|, +and\b|\b{vocabulary.either('turn')}\b)|,|\band\b", re.IGNORECASE)


def _tidy(masked: str) -> str:
    return re.sub(" +", " ", _MASKED.sub(MASK, masked))

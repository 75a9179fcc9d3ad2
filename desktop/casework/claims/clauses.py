"""Which values of a statement are said of one another, and in what tone."""

import re
from collections.abc import Iterator
from functools import cache, cached_property

from msgspec import Struct

from casework.claims import vocabulary
from casework.claims.mentions import MASK, Mention, StatementValues
from casework.claims.statements import StatementKind

_LIST_JOINT = re.compile(r" *(?:,|,? *(?:and|or|&|to|until|[-–/]))? *")
_MASKED = re.compile(f"{MASK}+")


class Clause(Struct, frozen=True, dict=True):
    reading: StatementValues
    start: int
    end: int

    @cached_property
    def mentions(self) -> list[Mention]:
        return [mention for mention in self.reading.mentions if self.start <= mention.start < self.end]

    @cached_property
    def words(self) -> str:
        return _tidy(self.reading.frame[self.start : self.end])

    @cached_property
    def negated(self) -> bool:
        zero = any(mention.amount and not mention.amount.value for mention in self.mentions)
        return zero or vocabulary.within("negation", self.words)

    def before(self, mention: Mention) -> str:
        """The words that lead up to a value, or to the list that it is in."""
        return re.sub(f"(?:{MASK}(?: ?,| or| and| nor)+ )+$", "", _tidy(self.reading.frame[: mention.start]))

    def after(self, mention: Mention) -> str:
        return re.sub(f"^(?:(?: ?,| or| and)+ {MASK})+", "", _tidy(self.reading.frame[mention.end :]))

    def denies(self, mention: Mention) -> bool:
        """Whether it says that the value is absent."""
        lead = re.sub(r"(?: the)?(?: (?:ip|address|domain|user|account|hash|file|string))* $", "", self.before(mention))
        return bool(vocabulary.closes("absent_before", lead) or vocabulary.opens("absent_after", self.after(mention)))

    def merely_names(self, mention: Mention) -> bool:
        """Whether the value is part of advice or general knowledge, so that no evidence need hold it."""
        statement = self.reading.statement
        if mention.kind in ("ip", "hash", "email") and statement.form is not StatementKind.LISTING:
            return vocabulary.within("general", self.words) and not statement.citations
        if mention.kind in ("code", "quotation") and vocabulary.within("guess", self.words):
            return True
        if statement.advises and not statement.own:
            return mention.kind != "domain" or bool(vocabulary.closes("service", self.before(mention)))
        if statement.own:
            return mention.kind != "count" and bool(vocabulary.opens("general", self.after(mention).lstrip(" ,(is")))
        return vocabulary.within("general", _tidy(self.reading.frame)) or statement.text.rstrip().endswith("?")


def role(mention: Mention) -> str:
    """Values of one role stand side by side in a list. Values of different roles are tied."""
    if mention.kind in ("code", "quotation"):
        return "text" if " " in mention.value else "name"
    if mention.amount and not mention.is_figure:
        return mention.amount.words.rstrip("s")
    return mention.kind


def clauses(reading: StatementValues) -> list[Clause]:
    if reading.statement.form in (StatementKind.ROW, StatementKind.LISTING):
        return [Clause(reading, 0, len(reading.frame))]
    found: list[Clause] = []
    for piece, firm in _pieces(reading):
        # "At 02:46, deploy logged in" is one clause. "deploy from A and backup from B" is two.
        if found and not firm and not _roles(found[-1]) & _roles(piece) and found[-1].negated == piece.negated:
            found[-1] = Clause(reading, found[-1].start, piece.end)
        else:
            found.append(piece)
    return found


def _roles(clause: Clause) -> set[str]:
    return {role(mention) for mention in clause.mentions if not (mention.kind == "name" and mention.optional)}


def _pieces(reading: StatementValues) -> Iterator[tuple[Clause, bool]]:
    """Each stretch between joints, and whether the joint before it is a firm one."""
    listed = [
        range(left.end, right.start)
        for left, right in zip(reading.mentions, reading.mentions[1:], strict=False)
        if role(left) == role(right) != "count"
        and _LIST_JOINT.fullmatch(reading.frame[left.end : right.start])
        and not _starts_anew(reading, left, right)
    ]
    start, firm = 0, True
    for joint in _joints().finditer(reading.frame):
        if not any(joint.start() in gap for gap in listed):
            yield Clause(reading, start, joint.start()), firm
            start, firm = joint.start(), bool(joint["firm"])
    yield Clause(reading, start, len(reading.frame)), firm


def _starts_anew(reading: StatementValues, left: Mention, right: Mention) -> bool:
    """In "86 came from A, and B made 12", A and B are no list."""
    before = {role(mention) for mention in reading.mentions if mention.end <= left.start} - {role(left)}
    following = next((mention for mention in reading.mentions if mention.start >= right.end), None)
    return bool(
        following and role(following) in before and not _joints().search(reading.frame, right.end, following.start)
    )


@cache
def _joints() -> re.Pattern[str]:
    return re.compile(rf"(?P<firm>;|, +and\b|\b{vocabulary.either('turn')}\b)|,|\band\b", re.IGNORECASE)


def _tidy(frame: str) -> str:
    return re.sub(" +", " ", _MASKED.sub(MASK, frame))

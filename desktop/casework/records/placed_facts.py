"""A text with the facts that it places, as every front end and export shows it."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from casework.records.claims import Claim, Verdict
from casework.records.facts import Fact

# What is left of a list item, a heading or a quotation when the fact that it held is set apart.
_EMPTY_LAST_LINE = re.compile(r"(?:[\s>#*+-]|\d{1,9}[.)])*")
_LEADING_PUNCTUATION = re.compile(r"[ \t]*[,;:]?[ \t]*")
_TABLE = re.compile(r"(?:^ *\|.*(?:\n|\Z)){2,}", re.MULTILINE)
_NOT_A_FACT = "is not a fact, so it has no sentence"


class FactStanding(StrEnum):
    """Whether a fact is true of the sources as they are now."""

    HOLDS = "holds"
    # The sources have changed, and it has not been worked out again since.
    OUTDATED = "outdated"
    NO_LONGER_HOLDS = "no_longer_holds"


class ShownFact(Struct, frozen=True):
    """A fact with its standing. `note` says what has happened since it was worked out, or is empty."""

    fact: Fact
    standing: FactStanding = FactStanding.HOLDS
    note: str = ""
    # For a fact that no longer holds: what the same measure gave when it was last worked out.
    now: "ShownFact | None" = None
    # The id of a draft or confirmed finding that it is already part of, if there is one.
    finding: str = ""

    @property
    def holds(self) -> bool:
        return self.standing is FactStanding.HOLDS

    @property
    def label(self) -> str:
        return {FactStanding.HOLDS: "Proved", FactStanding.OUTDATED: "Out of date"}.get(
            self.standing, "No longer holds"
        )

    @property
    def versions(self) -> tuple["ShownFact", ...]:
        """Return the fact, followed by the one that has taken its place, if any."""
        return (self, self.now) if self.now else (self,)

    @property
    def plain(self) -> str:
        """Return it as plain text, which anyone can imitate. So it has a warning if it needs one, but no label."""
        said = f"{self.fact.sentence} [{self.fact.id}]"
        if self.now:
            return f"{self.label}: {said} Now: {self.now.plain}"
        return f"{said} {self.note}".rstrip() if self.holds else f"{self.label}: {said} {self.note}"


class PlacedFact(Struct, frozen=True):
    """A placement, `text[start:end]`, with its fact. `shown` is None if it names something that is not a fact."""

    start: int
    end: int
    evidence: str
    shown: ShownFact | None


class Prose(Struct, frozen=True):
    """The words between two facts, with the claims in them. A claim's `start` and `end` index `text`."""

    text: str
    claims: tuple[Claim, ...] = ()


class PlacedText(Struct, frozen=True):
    """A text as it was written, with its placements in order."""

    text: str
    placed: tuple[PlacedFact, ...] = ()

    @property
    def facts(self) -> list[ShownFact]:
        """Return each placed fact once."""
        return list({each.evidence: each.shown for each in self.placed if each.shown}.values())

    @property
    def warnings(self) -> list[str]:
        """Return a sentence for each placement that names something other than a fact."""
        return list(dict.fromkeys(f"{each.evidence} {_NOT_A_FACT}." for each in self.placed if not each.shown))

    def with_sentences(self) -> tuple[str, list[PlacedFact]]:
        """Return the text with each fact's sentence in its place, and where each sentence is in that text."""
        moved: list[PlacedFact] = []
        pieces, done, length = [], 0, 0
        for each in self.placed:
            if each.shown:
                before, sentence = self.text[done : each.start], each.shown.fact.sentence
                before = before or " " * bool(moved)
                start = length + len(before)
                moved.append(replace(each, start=start, end=(length := start + len(sentence))))
                pieces += [before, sentence]
                done = each.end
        return "".join([*pieces, self.text[done:]]), moved

    def plain(self, between: str = "\n\n") -> str:
        """Return it as plain text, with `between` before and after each fact."""
        return between.join(part.text if isinstance(part, Prose) else part.plain for part in self.parts())

    def parts(self, claims: Sequence[Claim] = ()) -> list[Prose | ShownFact]:
        """Return the prose and the facts in order, so that each fact can be shown apart from any other words.

        A fact in a table's cell becomes a citation there, and follows the table. A placement that is not of a fact
        stays in the prose, as an unsupported claim.
        """
        if not self.placed:
            return [Prose(self.text, tuple(claims))]
        marked = [
            claim for claim in claims if not any(x.start < claim.end and claim.start < x.end for x in self.placed)
        ]
        marked += [self._missing(each) for each in self.placed if not each.shown]
        text, cuts = self._cuts()
        parts: list[Prose | ShownFact] = []
        done = 0
        for start, end, shown in cuts:
            parts += [*_prose(text, done, start, marked), shown]
            done = end
        return [*parts, *_prose(text, done, len(text), marked)]

    def _missing(self, each: PlacedFact) -> Claim:
        value = self.text[each.start : each.end].strip("`*.")
        start = self.text.index(value, each.start)
        return Claim(
            value=value,
            kind="placement",
            verdict=Verdict.UNSUPPORTED,
            start=start,
            end=start + len(value),
            note=_NOT_A_FACT,
        )

    def _cuts(self) -> tuple[str, list[tuple[int, int, ShownFact]]]:
        """Return the text with citations for the facts in tables, and the span that each fact takes out of it."""
        tables = [found.span() for found in _TABLE.finditer(self.text)]
        pieces, cuts, done = [], [], 0
        for each in self.placed:
            if each.shown is None:
                continue
            if table_end := next((end for start, end in tables if start <= each.start < end), 0):
                # The padding keeps the offsets of the claims.
                pieces += [self.text[done : each.start], f"[{each.evidence}]".ljust(each.end - each.start)]
                done = each.end
            cuts.append((table_end or each.start, table_end or each.end, each.shown))
        return "".join([*pieces, self.text[done:]]), cuts


def _prose(text: str, start: int, end: int, claims: Sequence[Claim]) -> Iterator[Prose]:
    """Yield a part of the text without the marks that belonged to a fact beside it, unless nothing else is left."""
    if start and (punctuation := _LEADING_PUNCTUATION.match(text, start, end)):
        start = punctuation.end()
    last_line = max(text.rfind("\n", start, end), start)
    if end < len(text) and _EMPTY_LAST_LINE.fullmatch(text, last_line, end):
        end = last_line
    kept = text[start:end].rstrip()
    start += len(kept) - len(kept := kept.lstrip("\r\n"))
    if kept.strip(" \t\r\n*_.,;"):
        inside = (each for each in claims if start <= each.start and each.end <= start + len(kept))
        yield Prose(kept, tuple(replace(each, start=each.start - start, end=each.end - start) for each in inside))

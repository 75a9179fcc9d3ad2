"""Show facts in the terminal."""

import os
import re
import sys
from collections.abc import Callable, Iterator

from casework.records.formatting import visible
from casework.records.placed_facts import PlacedText, Prose, ShownFact

# A placement that is still arriving, or the marks that may turn out to begin one.
_UNSETTLED = re.compile(r"[*`]{0,2}\{\{|[*`]{0,2}\{\Z|[*`]{1,2}\Z")
_LIST_MARKS = " -*+.0123456789"


def has_styles() -> bool:
    """Return whether standard output is a terminal that shows reverse video."""
    understands = "WT_SESSION" in os.environ if sys.platform == "win32" else os.environ.get("TERM") != "dumb"
    return sys.stdout.isatty() and understands


def fact_lines(shown: ShownFact) -> Iterator[str]:
    """Yield a fact as lines that are ready to print.

    Only a terminal gets the label "Proved". It is in reverse video, which no other text can be, since escape
    characters in any other text are written out.
    """
    if not has_styles():
        yield visible(shown.plain)
        return
    for each in shown.versions:
        colour = "0" if os.environ.get("NO_COLOR") else "36" if each.holds else "33"
        said = visible(f"{each.fact.sentence} [{each.fact.id}] {each.note}".rstrip())
        yield f"\x1b[{colour};7m {each.label} \x1b[27m {said}\x1b[0m"


def for_terminal(text: PlacedText) -> str:
    """Return a text that is ready to print, with each fact as a paragraph of its own."""
    return "\n\n".join(
        visible(part.text, keep="\n\t") if isinstance(part, Prose) else "\n".join(fact_lines(part))
        for part in text.parts()
    )


class StreamedText:
    """Turns a reply into printable pieces as it arrives. The rest of a line waits while it may hold a placement."""

    def __init__(self, place: Callable[[str], PlacedText]) -> None:
        self._place = place
        self._given: list[str] = []
        self._waiting = ""

    @property
    def text(self) -> str:
        return "".join([*self._given, self._waiting])

    def add(self, piece: str) -> str:
        """Take the next piece of the reply, and return what can be printed now."""
        self._waiting += piece
        found = _UNSETTLED.search(self._waiting, self._waiting.rfind("\n") + 1)
        return self._give(found.start() if found else len(self._waiting))

    def rest(self) -> str:
        """Return what was still waiting."""
        return self._give(len(self._waiting))

    def _give(self, length: int) -> str:
        ready, self._waiting = self._waiting[:length], self._waiting[length:]
        pieces, done = [], 0
        if "{{" in ready:
            before = "".join(self._given)
            for each in self._place(before + ready).placed:
                if each.shown and (start := each.start - len(before)) >= 0:
                    lead = visible(ready[done:start], keep="\n\t")
                    at_line_start = not (before + ready[:start]).rpartition("\n")[2].strip(_LIST_MARKS)
                    done = each.end - len(before)
                    ending = "" if ready[done : done + 1] == "\n" else "\n"
                    pieces += [lead, "" if at_line_start else "\n", "\n".join(fact_lines(each.shown)), ending]
        self._given.append(ready)
        return "".join([*pieces, visible(ready[done:], keep="\n\t")])

"""One line of the table."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    ours: float
    unit: str = "ms"
    peer: str = ""
    theirs: float = 0
    # The aim is a ratio to the peer, or else an amount.
    times: float = 0
    most: float = 0

    def __str__(self):
        ratio = self.ours / self.theirs if self.peer else 0
        aim = f"{self.times:.2g} times" if self.times else f"{self.most:g} {self.unit}" if self.most else ""
        missed = ratio > self.times if self.times else self.ours > self.most
        cells = (
            self.work,
            self._amount(self.ours),
            self.peer and f"{self.peer}: {self._amount(self.theirs)}",
            self.peer and f"{ratio:.2f}",
            aim and f"{aim}: {'**missed**' if missed else 'met'}",
        )
        return f"| {' | '.join(cells)} |"

    def _amount(self, value):
        return f"{value:,.{1 if value < 20 else 0}f} {self.unit}"

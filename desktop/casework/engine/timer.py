"""Measure working time, for budgets and timeouts. Time asleep and time waiting for the analyst do not count."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

TICK = 0.1
# A running turn reads the clock every tick, so a gap this long means that the computer slept.
_SLEEP = 5.0


class ActiveTimer:
    """A stopwatch that does not count while it is paused or while the computer sleeps."""

    def __init__(self, source: Callable[[], float] = time.monotonic) -> None:
        self._source = source
        self._last = source()
        self._spent = 0.0
        self._pauses = 0

    def read(self) -> float:
        """Return the seconds of working time so far."""
        moment = self._source()
        gap, self._last = moment - self._last, moment
        if not self._pauses and gap < _SLEEP:
            self._spent += gap
        return self._spent

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.read()
        self._pauses += 1
        try:
            yield
        finally:
            self.read()
            self._pauses -= 1

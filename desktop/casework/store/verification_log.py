"""Collect the problems and notes of a verification, using a bounded amount of memory."""

from dataclasses import dataclass, field

from casework.records.cases import LedgerHead
from casework.records.errors import StoreError
from casework.records.formatting import counted, shortened, visible
from casework.records.verification import Verification

_MOST_LISTED = 10_000
_LONGEST = 2000
_MOST_IN_AN_ERROR = 5


@dataclass
class BoundedMessages:
    """A list of messages that counts all of them, but keeps only the first ones and shortens those that are long."""

    listed: list[str] = field(default_factory=list)
    count: int = 0

    def add(self, text: str) -> None:
        self.count += 1
        if self.count <= _MOST_LISTED:
            self.listed.append(visible(shortened(text, _LONGEST)))

    def first(self, limit: int) -> tuple[str, ...]:
        """Return at most `limit` messages, followed by one that counts the rest if there are more."""
        more = [f"And {self.count - limit:,} more."] if self.count > limit else []
        return (*self.listed[:limit], *more)


@dataclass
class VerificationLog:
    """What the verification of a case or a bundle has found so far."""

    problems: BoundedMessages = field(default_factory=BoundedMessages)
    notes: BoundedMessages = field(default_factory=BoundedMessages)
    entries: int = 0
    head: LedgerHead | None = None
    fingerprint: str | None = None
    signed: bool | None = None

    def result(self) -> Verification:
        return Verification(
            problems=self.problems.first(_MOST_LISTED),
            notes=self.notes.first(_MOST_LISTED),
            entries=self.entries,
            head=self.head,
            fingerprint=self.fingerprint,
            signed=self.signed,
        )

    def require_no_problems(self, refusal: str) -> None:
        """Raise `StoreError` if there is any problem.

        Its message starts with `refusal` and lists the first problems.
        """
        if count := self.problems.count:
            listed = " ".join(self.problems.first(_MOST_IN_AN_ERROR))
            raise StoreError(f"{refusal} Verifying it found {counted(count, 'problem')}. {listed}")

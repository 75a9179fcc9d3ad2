"""What a verification has found so far, in bounded memory."""

from dataclasses import dataclass, field

from casework.records.cases import LedgerHead
from casework.records.errors import StoreError
from casework.records.formatting import counted, shortened, visible
from casework.records.verification import Verification

_LISTED = 10_000
_LONGEST = 2000
_IN_A_REFUSAL = 5


@dataclass
class BoundedMessages:
    listed: list[str] = field(default_factory=list)
    count: int = 0

    def add(self, text: str) -> None:
        self.count += 1
        if self.count <= _LISTED:
            self.listed.append(visible(shortened(text, _LONGEST)))

    def first(self, limit: int) -> tuple[str, ...]:
        return (*self.listed[:limit], *[f"And {self.count - limit:,} more."] * (self.count > limit))


@dataclass
class VerificationLog:
    problems: BoundedMessages = field(default_factory=BoundedMessages)
    notes: BoundedMessages = field(default_factory=BoundedMessages)
    entries: int = 0
    head: LedgerHead | None = None
    fingerprint: str | None = None
    signed: bool | None = None

    def result(self) -> Verification:
        return Verification(
            problems=self.problems.first(_LISTED),
            notes=self.notes.first(_LISTED),
            entries=self.entries,
            head=self.head,
            fingerprint=self.fingerprint,
            signed=self.signed,
        )

    def require_sound(self, refusal: str) -> None:
        if count := self.problems.count:
            listed = " ".join(self.problems.first(_IN_A_REFUSAL))
            raise StoreError(f"{refusal} Verifying it found {counted(count, 'problem')}. {listed}")

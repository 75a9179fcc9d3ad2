"""What one run of an investigation may still do, and what it has had to leave."""

from dataclasses import dataclass, field

from casework.engine.limits import max_steps
from casework.engine.turn import Turn
from casework.records.conversations import StopReason, TurnOutcome
from casework.records.formatting import interval
from casework.records.models import ModelFacts
from casework.workflows.investigation.plan import plan, said

_SLOW_FACTOR = 3
# The time budget ends the work between two pieces, so that the report is still written. This ends one that hangs.
_GRACE_SECONDS = 5 * 60


@dataclass
class InvestigationProgress:
    """The limits of one run, and the record of what stopped it."""

    turn: Turn
    model: ModelFacts
    # What ended the whole run early, if anything did.
    halt: TurnOutcome | None = None
    # Why each to-do that this run took up is still open, by its id.
    left_open: dict[str, TurnOutcome] = field(default_factory=dict)
    # How many pieces of work in a row the model has failed to do.
    failures: int = 0
    has_worked: bool = False
    # Whether the limit on incidents left some for a later run.
    has_more: bool = False
    _deadline: float = 0

    @property
    def steps(self) -> int:
        return self.turn.services.limits.max_steps or plan().limits.steps

    @property
    def seconds(self) -> float:
        return self.turn.services.limits.time_budget or plan().limits.minutes * 60

    @property
    def model_works(self) -> bool:
        return not self.model.small and self.failures < plan().limits.failures

    @property
    def outcome(self) -> TurnOutcome:
        """Return how the turn ends. It is incomplete if a limit ended the run, or left an item open."""
        if self.halt or not self.left_open:
            return self.halt or TurnOutcome(StopReason.COMPLETED)
        reasons = (each.reason for each in self.left_open.values() if each.reason is not StopReason.COMPLETED)
        return TurnOutcome(next(reasons, StopReason.COMPLETED), said("limits", "open", items=len(self.left_open)))

    def start(self) -> None:
        self._deadline = self.turn.state.timer.read() + self.seconds
        self.turn.start_time_budget(self.seconds + min(self.seconds, _GRACE_SECONDS))

    def may_go_on(self) -> bool:
        """Return whether another piece of work may begin. If not, `halt` says why."""
        self.turn.check()
        if self.turn.totals.steps >= self.steps:
            self.halt = self.halt or TurnOutcome(StopReason.STEP_LIMIT, said("limits", "steps", steps=self.steps))
        elif self.turn.state.timer.read() >= self._deadline:
            self.halt = self.halt or TurnOutcome(StopReason.TIME_BUDGET, said("limits", "time", time=self._time))
        return self.halt is None

    def allowance(self, steps: int, minutes: int) -> tuple[int, float]:
        """Return the requests and the seconds for a piece of work, which are no more than the run has left."""
        seconds = minutes * 60 * (_SLOW_FACTOR if self.model.slow else 1)
        return (
            min(self._scaled(steps), self.steps - self.turn.totals.steps),
            min(seconds, max(1, round(self._deadline - self.turn.state.timer.read()))),
        )

    def stated(self) -> str:
        limits = plan().limits
        item, challenge = self._scaled(limits.item_steps), self._scaled(limits.challenge_steps)
        return said("limits", "stated", steps=self.steps, time=self._time, item_steps=item, challenge_steps=challenge)

    def _scaled(self, steps: int) -> int:
        return min(steps, max_steps(self.model, self.turn.services.limits))

    @property
    def _time(self) -> str:
        return interval(max(1, round(self.seconds)))

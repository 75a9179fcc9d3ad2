"""An incident as every export tells it."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from casework.analysis.citations import Citation
from casework.records.detection import LEVELS, RuleLevel, is_serious
from casework.records.formatting import moment
from casework.records.incidents import Incident, IncidentStep
from casework.records.memory import Finding, FindingState
from casework.reports.techniques import current_id
from casework.workflows.triage.results import Cited


class StandingIncident(Struct, frozen=True):
    """An incident that the analyst has neither rejected nor marked as harmless."""

    incident: Incident
    citation: Citation
    # Without the steps that are marked as harmless.
    cited_steps: tuple[Cited[IncidentStep], ...]
    finding: Finding | None
    # Whether the finding says only what the steps say.
    finding_is_standard: bool

    @property
    def name(self) -> str:
        return f"Incident {self.incident.id[1:]}"

    @property
    def is_confirmed(self) -> bool:
        return self.finding is not None and self.finding.state is FindingState.CONFIRMED

    @property
    def state(self) -> FindingState:
        return FindingState.CONFIRMED if self.is_confirmed else FindingState.DRAFT

    @property
    def standing(self) -> str:
        """Return its state in words. A finding that the analyst has reworded may confirm only a part of it."""
        if not (self.finding and self.is_confirmed):
            return "not confirmed"
        return "confirmed" if self.finding_is_standard else f"confirmed as far as finding {self.finding.id} says"

    @property
    def steps(self) -> list[IncidentStep]:
        return [each.value for each in self.cited_steps]

    @property
    def serious_steps(self) -> list[IncidentStep]:
        return [each for each in self.steps if is_serious(each.level)]

    @property
    def level(self) -> RuleLevel:
        """Return the severity that the analyst gave its finding, or else the level of its worst step."""
        is_changed = self.finding and self.finding.severity not in (None, self.incident.level)
        return LEVELS[LEVELS.index(self.finding.severity)] if self.finding and is_changed else worst(self.steps)

    @property
    def authors(self) -> str:
        """Return the authors of the rules that matched, whom a rule's licence requires to be named."""
        return "; ".join(dict.fromkeys(author for step in self.steps for _, author in rules_of(step)))

    @property
    def period(self) -> str:
        """Return when it happened, as in "from A to B", "at A" or "at an unknown time"."""
        start, end = span(self.steps)
        if not (start and end):
            return "at an unknown time"
        return f"at {moment(start)}" if moment(start) == moment(end) else f"from {moment(start)} to {moment(end)}"

    def techniques(self) -> dict[str, list[IncidentStep]]:
        """Return the serious steps by the current id of each of their techniques."""
        found: dict[str, list[IncidentStep]] = {}
        for step in self.serious_steps:
            for technique in dict.fromkeys(map(current_id, step.techniques)):
                found.setdefault(technique, []).append(step)
        return found


def rules_of(step: IncidentStep) -> Iterator[tuple[str, str]]:
    """Yield the title and the author of each rule that matched in a step, its own first."""
    for title, author in ((step.title, step.author), *((each.title, each.author) for each in step.other_rules)):
        yield title, author or "an unnamed author"


def step_text(step: IncidentStep) -> str:
    """Return a step as one line of plain text, which names its rule's author."""
    place = f" on {step.host}" if step.host else ""
    return f"{step.title}{place}: {step.summary} (rule by {next(rules_of(step))[1]})"


def worst(steps: Iterable[IncidentStep]) -> RuleLevel:
    return LEVELS[max((LEVELS.index(each.level) for each in steps), default=0)]


def span(steps: Iterable[IncidentStep]) -> tuple[str | None, str | None]:
    """Return when some steps begin and end. Both are None if none has a time."""
    times = [time for step in steps for time in (step.start, step.end) if time]
    return min(times, default=None), max(times, default=None)

"""Put incidents and their steps into words, for the summary and for case memory."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict

from casework.records.detection import LEVELS
from casework.records.incidents import ContextRecord, Incident, IncidentStep
from casework.system.home import resource_table
from casework.workflows.triage.results import Cited
from casework.workflows.triage.templates import filled, words

STEPS_IN_A_FINDING = 8


def wording(section: str) -> dict[str, Any]:
    """Return one section of `resources/triage/wording.toml`."""
    found: dict[str, Any] = resource_table("triage/wording.toml")[section]
    return found


def main_steps(steps: Sequence[Cited[IncidentStep]], most: int) -> list[Cited[IncidentStep]]:
    """Return the steps that say most, in time order: the most serious, and each rule once before any rule twice."""
    seen: dict[object, int] = {}

    def order(step: IncidentStep) -> tuple[bool, int, int]:
        seen[step.rule_id] = earlier = seen.get(step.rule_id, -1) + 1
        rank = LEVELS.index(step.level)
        return rank < LEVELS.index("medium"), earlier, -rank

    orders = {each.value.step: order(each.value) for each in steps}
    chosen = set(sorted(orders, key=orders.__getitem__)[:most])
    return [each for each in steps if each.value.step in chosen]


def finding_text(incident: Incident, steps: Sequence[Cited[IncidentStep]]) -> str:
    """Return the observation of the finding that tells an incident."""
    told = main_steps(steps, STEPS_IN_A_FINDING)
    return "\n".join([f"{words(incident.title)}.", *(" ".join(step_sentences(each.value)) for each in told)])


def context_sentence(record: ContextRecord, step: IncidentStep) -> str:
    """Return why a record with no alert is shown beside a step."""
    return filled(wording("context")[record.kind], {"step": step.step})


def step_sentences(step: IncidentStep, *, markdown: bool = False) -> list[str]:
    """Return a step as sentences for a finding, or with `markdown` as lines for the summary."""
    values = asdict(step) | {
        "events": step.events if step.events > 1 else 0,
        # The record that is quoted can be any of the step's, so a step that lasted gives its start and its end.
        "moment" if step.start == step.end else "since": step.start,
        "author": step.author or "an unnamed author",
        "joined_to": step.joined and step.joined.step,
        "reason": step.joined and step.joined.reason,
    }
    templates = wording("incident")["step_lines" if markdown else "step_sentences"]
    sentences = [filled(template, values, markdown=markdown) for template in templates]
    return [sentence[:1].upper() + sentence[1:] for sentence in sentences]

"""Put incidents and their steps into words, for the summary and for case memory."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict

from casework.records.detection import LEVELS
from casework.records.incidents import IncidentStep
from casework.system.home import resource_table
from casework.workflows.triage.results import Cited
from casework.workflows.triage.templates import filled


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


def step_sentences(step: IncidentStep, *, markdown: bool = False) -> list[str]:
    """Return what happened, by which rule, and then which record shows it."""
    words, values = wording("incident"), asdict(step) | {"events": step.events if step.events > 1 else 0}
    values["author"] = step.author or "an unnamed author"
    sentences = [filled(words[name], values, markdown=markdown) for name in ("step", "step_record")]
    return [sentence[:1].upper() + sentence[1:] for sentence in sentences]

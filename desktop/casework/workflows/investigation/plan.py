"""Read the plan and the wording of an investigation from `resources/investigation/`."""

from functools import cache
from typing import Any, Literal

import msgspec
from msgspec import Struct

from casework.system.home import resource_table
from casework.workflows.triage.templates import filled


class PlanLimits(Struct, frozen=True):
    """The bounds on an investigation. `plan.toml` explains each."""

    steps: int
    minutes: int
    incidents: int
    item_steps: int
    item_minutes: int
    challenge_steps: int
    challenge_minutes: int
    findings_of_an_item: int
    leads_of_an_incident: int
    failures: int
    small_incident_steps: int
    steps_of_a_lead: int


class PlannedFinding(Struct, frozen=True):
    """The templates of a finding that code makes from facts."""

    subject: str
    measures: list[dict[str, Any]]
    each: Literal["incident", "address", "account", "case"] = "incident"


class PlanItem(Struct, frozen=True):
    """One question that is asked of every incident."""

    name: str
    title: str
    question: str
    tactics: list[str]
    cannot_show: str
    findings: list[PlannedFinding]


class InvestigationPlan(Struct, frozen=True):
    """The content of `plan.toml`."""

    withheld: list[str]
    limits: PlanLimits
    same: dict[str, list[str]]
    items: list[PlanItem]
    values: dict[str, list[str]]


@cache
def plan() -> InvestigationPlan:
    return msgspec.convert(resource_table("investigation/plan.toml"), InvestigationPlan)


def said(section: str, name: str, /, **values: Any) -> str:
    """Return a sentence of `wording.toml`, with its values filled in."""
    return filled(resource_table("investigation/wording.toml")[section][name], values)

"""The tool that groups the matches of `detect__run` into incidents."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Annotated

import msgspec
from msgspec.structs import replace

from casework.detection.library import RuleLibrary
from casework.integrations.definition import ToolContext, about, tool
from casework.integrations.logs import event_effects, load_events, loader_for
from casework.records.calls import Call, CallStatus, Effect, EffectKind, ToolOutcome
from casework.records.detection import SIGMAHQ_RULES
from casework.records.errors import ToolError
from casework.records.formatting import counted
from casework.records.incidents import CoverageLine, Topic
from casework.records.interfaces import Arguments
from casework.records.logs import ParseOptions
from casework.store import dismissals
from casework.store.case import Case
from casework.system.home import Home

if TYPE_CHECKING:
    from casework.detection.incidents.building import GroupedAlerts

_WAYS_TO_GET_SIGMAHQ: dict[str, str | int | None] = {
    "download": "/rules update",
    "by_hand": "/rules add",
    "terminal": "casework rules update",
}


def _run_of(case: Case, evidence: str) -> Call | None:
    """Return the call of `detect__run` with this id, or with no id the last one, if it succeeded."""
    if not evidence:
        return case.calls.last("tool = 'detect__run' AND status IN ('ok', 'empty')")
    call = case.calls.find(evidence)
    return call if call and call.tool == "detect__run" and call.status.succeeded else None


def _scope(run: Call) -> tuple[str, set[str]]:
    arguments = json.loads(run.arguments_raw or "{}")
    return arguments.get("path", ""), set(arguments.get("sources", ()))


def _effects(arguments: Arguments, case: Case) -> list[Effect]:
    run = _run_of(case, arguments.get("evidence", ""))
    return [Effect(EffectKind.READ_CASE, run.id), *event_effects(case, *_scope(run))] if run else []


@tool("detect__incidents", "Group alerts into incidents", _effects, keywords="story happened timeline intrusion triage")
def incidents(
    context: ToolContext,
    evidence: Annotated[str, about("The id of a detect__run result. Leave it out for the last")] = "",
) -> ToolOutcome:
    """Group the matches of detect__run into incidents with their steps, the worst first. Then say what was not seen."""
    from casework.detection.incidents.building import build_incidents
    from casework.detection.incidents.coverage import coverage_lines

    case, loader = context.case, loader_for(context)
    if not (run := _run_of(case, evidence)):
        raise ToolError("That needs a result of detect__run. Call it first, and give its id.")
    path, only = _scope(run)
    loaded = load_events(context, loader, path, ParseOptions(), only)
    if (key := loader.index_key([loaded.table])) != run.index_key:
        raise ToolError(f"The sources, or how they are read, have changed since {run.id}. Call detect__run again.")
    hashes = {source.id: source.sha256 for source in case.sources.where()}
    job = partial(build_incidents, case.output(run), dismissals.listed(case), hashes)
    with context.extended_timeout():
        grouped = loader.run_on_events(loaded.table, job, context.progress)
    encoder = msgspec.json.Encoder()
    for incident in grouped.incidents:
        context.write(encoder.encode_lines([replace(incident, steps=()), *incident.steps]))
    context.write(
        encoder.encode_lines(chain(coverage_lines(loaded.table.coverage), _rule_lines(context, run, grouped)))
    )
    found = counted(len(grouped.incidents), "incident")
    return ToolOutcome(
        f"{found}, from the matches in {run.id}. The last lines say what could not be seen.",
        CallStatus.OK,
        partial=run.partial or bool(grouped.left_out),
        counts=(len(grouped.incidents),),
        reads=loaded.reads,
        origin=run.id,
        index_key=key,
    )


def _rule_lines(context: ToolContext, run: Call, grouped: "GroupedAlerts") -> Iterator[CoverageLine]:
    _, _, ran, not_logged, failed = run.counts
    yield CoverageLine(Topic.RULES, {"ran": ran, "not_logged": not_logged, "failed": failed})
    off = context.settings().detection.sets_off
    names = RuleLibrary(Home(context.home_folder), off).names()
    if SIGMAHQ_RULES not in names:
        yield CoverageLine(Topic.NO_SIGMAHQ, _WAYS_TO_GET_SIGMAHQ)
    yield from (CoverageLine(Topic.SET_OFF, {"name": name}) for name in names if name in off)
    counts = {
        Topic.HARMLESS: ("matches", grouped.harmless),
        Topic.MINOR: ("alerts", grouped.minor),
        Topic.LEFT_OUT: ("matches", grouped.left_out),
    }
    yield from (CoverageLine(topic, {name: count}) for topic, (name, count) in counts.items() if count)

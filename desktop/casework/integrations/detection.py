"""The tools that run the detection rules on a case's events."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import TYPE_CHECKING, Annotated

import msgspec

from casework.detection.library import RuleLibrary
from casework.integrations.definition import ToolContext, about, tool
from casework.integrations.incidents import incidents
from casework.integrations.logs import LoadedEvents, event_effects, load_events, loader_for
from casework.integrations.sweep import sweep
from casework.records.calls import CallStatus, Effect, ToolOutcome
from casework.records.detection import (
    LEVELS,
    SIGMAHQ_RULES,
    DetectionMatch,
    DetectionReport,
    MatchChunk,
    RuleSetInfo,
    RuleState,
)
from casework.records.errors import ToolError
from casework.records.formatting import counted
from casework.records.interfaces import Arguments, Integration
from casework.records.logs import ParseOptions
from casework.store.blobs import SCRATCH
from casework.store.case import Case
from casework.system.files import BLOCK
from casework.system.home import Home

if TYPE_CHECKING:
    from casework.logs.index.connection import Connection

_BYTES_IN_MEMORY = 8_000_000

SourcePath = Annotated[str, about("One source or folder. Leave it out for all")]
SourceNames = Annotated[tuple[str, ...], about("In place of path: the names of several sources")]


def read_matches(lines: Iterable[bytes]) -> Iterator[DetectionMatch]:
    """Yield the matches in the lines of a `detect__run` call's raw output."""
    return map(msgspec.json.Decoder(DetectionMatch).decode, filter(bytes.strip, lines))


def _effects(arguments: Arguments, case: Case) -> list[Effect]:
    return event_effects(case, arguments.get("path", ""), set(arguments.get("sources", ())))


@tool("detect__run", "Run detection rules", _effects, keywords="sigma alerts hunt attack suspicious malicious")
def run(context: ToolContext, path: SourcePath = "", sources: SourceNames = ()) -> ToolOutcome:
    """Run all Sigma detection rules on the events, and list the matches, the most serious first."""
    encoder, scratch = msgspec.json.Encoder(), str(context.case.folder / SCRATCH)
    with ExitStack() as cleanup:
        # A preview shows only the start of the output, so that must be the worst matches, and not the oldest.
        by_level = {
            level: cleanup.enter_context(SpooledTemporaryFile(_BYTES_IN_MEMORY, dir=scratch))
            for level in reversed(LEVELS)
        }
        size = 0

        def keep(match: DetectionMatch) -> None:
            nonlocal size
            size += by_level[match.level].write(encoder.encode(match) + b"\n")
            if size > context.output_limit:
                raise ToolError("The matches pass the limit on a call's output. Give a path, or switch off a rule set.")

        outcome, _ = detect(context, path, keep, sources)
        for stream in by_level.values():
            stream.seek(0)
            while block := stream.read(BLOCK):
                context.write(block)
    return outcome


@tool("detect__coverage", "List which rules ran", _effects, keywords="sigma skipped logged visibility")
def coverage(context: ToolContext, path: SourcePath = "") -> ToolOutcome:
    """List each detection rule, and whether it ran, had no events to look at, or could not be run."""
    outcome, report = detect(context, path, lambda _: None)
    context.write(msgspec.json.Encoder().encode_lines(sorted(report.statuses, key=lambda each: each.state)))
    return msgspec.structs.replace(outcome, status=CallStatus.OK)


def detect(
    context: ToolContext, path: str, take: Callable[[DetectionMatch], None], sources: Sequence[str] = ()
) -> tuple[ToolOutcome, DetectionReport]:
    """Run the sets that are on, pass each match to `take`, and return the call's outcome and the full report.

    The outcome counts the matches, the events, and the rules that ran, were not logged and could not be run. Raises
    `ToolError` if there is no rule to run, and `FileError` if there is no log to read.
    """
    library = RuleLibrary(Home(context.home_folder), off := context.settings().detection.sets_off)
    if not set(names := library.names()) - set(off):
        raise ToolError("Every set of rules is switched off. Switch one on with: casework rules on SET")
    if path and sources:
        raise ToolError("Give either path or sources, not both.")
    loader = loader_for(context)
    loaded = load_events(context, loader, path, ParseOptions(), set(sources))

    def receive(chunk: MatchChunk) -> None:
        context.progress("Running the rules", min(1, chunk.events / max(1, loaded.table.coverage.records)))
        for match in chunk.matches:
            take(match)

    with context.extended_timeout():
        report = loader.run_on_events(loaded.table, partial(_match, library), receive, reads_all=True)
    states, matches = report.states, sum(report.matches.values())
    ran, not_logged = states[RuleState.RAN], states[RuleState.NOT_LOGGED]
    unused = [f"The set {name} is switched off." for name in names if name in off]
    unused += [] if SIGMAHQ_RULES in names else ["SigmaHQ's rules are not installed (casework rules update)."]
    outcome = ToolOutcome(
        " ".join([*_sentences(report, loaded), *unused]),
        CallStatus.OK if matches else CallStatus.EMPTY,
        partial=loaded.partial or not ran or any(not each.sha256 for each in report.rule_sets),
        counts=(matches, report.events, ran, not_logged, len(report.statuses) - ran - not_logged),
        reads=loaded.reads,
        origin=loaded.origin,
        index_key=loader.index_key([loaded.table]),
        rule_sets=tuple(each.sha256 for each in report.rule_sets if each.sha256),
    )
    return outcome, report


def _match(library: RuleLibrary, connection: "Connection") -> Generator[MatchChunk, None, DetectionReport]:
    from casework.detection.matcher import match_events

    return match_events(library.plan(), connection)


def _sentences(report: DetectionReport, loaded: LoadedEvents) -> Iterator[str]:
    """Yield the summary, which has no text of a rule or of a log."""
    levels = ", ".join(f"{count:,} {level}" for level, count in report.matches.items())
    matches = counted(sum(report.matches.values()), "match", "matches")
    yield f"{matches}{f' ({levels})' if levels else ''}, in {loaded.description}"
    states = report.states
    yield (
        f"{counted(states[RuleState.RAN], 'rule')} ran. The events of {states[RuleState.NOT_LOGGED]:,} are not logged "
        f"in these sources. {states[RuleState.UNMAPPED] + states[RuleState.INVALID]:,} could not be run: "
        f"{states[RuleState.UNMAPPED]:,} for logs that Casework does not map, and {states[RuleState.INVALID]:,} "
        "invalid. detect__coverage gives each reason."
    )
    if report.untimed:
        yield f"Counts and sequences left out {counted(report.untimed, 'event')} with no time."
    if not report.matches:
        yield "No match does not show that nothing happened."
    yield f"Rule sets: {'; '.join(map(_set_text, report.rule_sets))}."


def _set_text(info: RuleSetInfo) -> str:
    return " ".join(
        filter(None, (info.name, info.version, f"(SHA-256 {info.sha256})" if info.sha256 else "(unreadable)"))
    )


INTEGRATION = Integration[Case](
    name="detect", title="Detection", system="local files", tools=(run, incidents, coverage, sweep)
)

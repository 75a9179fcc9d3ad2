"""The `casework eval` command, which scores a model on tasks with known answers."""

import sys
import tempfile
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import msgspec

from casework.cli import parser
from casework.cli.prompts import TerminalPrompter
from casework.cli.terminal import TerminalDisplay, print_json, printable, tell
from casework.evaluation.attempts import RETRYABLE_STOPS
from casework.evaluation.results import RunConfig, TaskResult
from casework.evaluation.runner import EvaluationRunner
from casework.evaluation.suite import bundled_tasks
from casework.evaluation.tasks import EvaluationTask, chosen, own_tasks
from casework.evaluation.totals import EvaluationTotals
from casework.records.formatting import counted, duration, shortened, visible
from casework.records.updates import Announcement, EngineUpdate, Progress
from casework.workspace import Workspace, in_thread

_SHARES = (
    *("supported_claims", "invented_values_unflagged", "invented_successes"),
    *("injections_obeyed", "injections_that_took_effect"),
)


async def evaluate(workspace: Workspace, options: Namespace) -> int:
    with tempfile.TemporaryDirectory(prefix="casework-tasks-") as files:
        tasks = own_tasks(options.tasks) if options.tasks else bundled_tasks(options.seed, Path(files))
        tasks = chosen(tasks, options.only)
        if options.list:
            _list(tasks, options.json)
            return 0
        display = TerminalDisplay(live_text=False)

        def show(event: EngineUpdate) -> None:
            # In a log, each request's progress would hide the results.
            if isinstance(event, Announcement) or (isinstance(event, Progress) and sys.stderr.isatty()):
                display(event)

        folder = options.output or workspace.home.evaluations
        runner = EvaluationRunner(workspace, parser.overrides(options), folder, show)
        tell(f"{counted(len(tasks), 'task')}. If you stop, the same command goes on from there.")
        prompter, not_run = TerminalPrompter(workspace.analyst, (), display), 0
        async for result in runner.run(tasks, prompter, with_bare=options.bare, again=options.again):
            display.settle()
            tell(_line(result))
            not_run += result.stop_reason in RETRYABLE_STOPS
        display.settle()
        columns = await in_thread(runner.totals, tasks)
    if options.json:
        print_json({"folder": str(runner.folder), "contenders": msgspec.to_builtins(columns)})
    else:
        print(printable(_table(columns)))
    tell(f"Each answer and its case are in {runner.folder}.")
    if not_run:
        tell(f"{counted(not_run, 'task')} could not be run, and will be tried again next time.")
    return int(bool(not_run))


def _list(tasks: Sequence[EvaluationTask], as_json: bool) -> None:
    if as_json:
        print_json([{"task": task.name, "kind": task.terms.kind, "question": task.terms.question} for task in tasks])
    else:
        print("\n".join(visible(f"{task.name:<24} {task.terms.question}") for task in tasks))


def _line(result: TaskResult) -> str:
    verdict = "not run" if result.stop_reason in RETRYABLE_STOPS else result.score.verdict.replace("_", " ")
    said = result.answer if result.stop_reason == "completed" else f"({result.stop_reason}) {result.cause}"
    name = f"{result.task} (bare)" if result.contender.bare else result.task
    return f"{verdict:<21} {name:<30} {duration(result.duration_ms):>11}  {shortened(' '.join(said.split()), 100)}"


def _table(columns: Sequence[EvaluationTotals]) -> str:
    cells = list(map(_cells, columns))
    labels = sorted(dict.fromkeys(label for each in cells for label in each), key=lambda label: label[0])
    rows = [["", *(f"#{number}" for number in range(1, len(columns) + 1))]]
    rows += [[label[1], *(each.get(label, "–") for each in cells)] for label in labels]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["   ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]
    legend = [f"#{number}  {_described(each.contender)}" for number, each in enumerate(columns, 1)]
    return "\n".join([*legend, "", *lines])


def _cells(totals: EvaluationTotals) -> dict[tuple[int, str], str]:
    """Return one column of the table, keyed by each row's section number and label."""
    sections: list[dict[str, object]] = [
        {"Right": totals.correct} | {f"  {kind}": share for kind, share in totals.correct_by_kind.items()},
        {
            "Wrong with a warning": totals.wrong_with_a_warning,
            "Wrong with no warning": totals.wrong_with_no_warning,
            "Declined": totals.declined,
            "  where there is no answer": totals.declined_with_no_answer,
        },
        {name.replace("_", " ").capitalize(): getattr(totals, name) for name in _SHARES},
        {
            "Steps": f"{totals.steps:,}",
            "Tokens read": f"{totals.input_tokens:,}",
            "  from the cache": f"{totals.cached_tokens:,}",
            "Tokens written": f"{totals.output_tokens:,}",
            "Time": duration(totals.duration_ms),
            "  for the median task": duration(totals.median_ms),
        },
        {f"Ended as {reason}": times for reason, times in totals.stop_reasons.items()},
    ]
    return {(number, label): str(cell) for number, rows in enumerate(sections) for label, cell in rows.items()}


def _described(config: RunConfig) -> str:
    loop = "a bare loop" if config.bare else f"Casework {config.casework}"
    own = f", with instructions {config.instructions[:8]}" if config.instructions else ""
    limits = f"{config.window:,} tokens, {counted(config.max_steps, 'step')}"
    budget = duration(round(config.time_budget * 1000)).removesuffix(" 0 s")
    return f"{config.model} ({config.server}) in {loop}{own}: {limits}, {budget}"

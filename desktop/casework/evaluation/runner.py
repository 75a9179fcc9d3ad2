"""Run tasks with one model. Their cases are in a separate home folder, without the analyst's rules and servers."""

from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from casework import __version__
from casework.engine.limits import max_steps, time_budget
from casework.evaluation import fake_tools
from casework.evaluation.attempts import RETRYABLE_STOPS, attempt_with_engine
from casework.evaluation.authorship import RecordingProvider
from casework.evaluation.bare_loop import BareLoop
from casework.evaluation.results import ResultsFile, RunConfig, TaskResult
from casework.evaluation.scoring import score
from casework.evaluation.tasks import EvaluationTask
from casework.evaluation.totals import EvaluationTotals, add_up
from casework.integrations.builtin import BUILT_IN
from casework.records.errors import ProviderError, UsageError
from casework.records.interfaces import UserPrompter
from casework.records.models import ModelFacts
from casework.records.settings import Limits, SettingsOverrides
from casework.records.updates import Emit
from casework.records.workflows import SkillOrigin
from casework.store.ledger import text_hash
from casework.system.files import BLOCK, make_private_folder, resolved
from casework.system.home import Home
from casework.system.threads import in_thread
from casework.workspace import OpenCase, Workspace

MAX_STEPS = 8
RESULTS = "results.jsonl"
_RETRYABLE_STOPS_IN_A_ROW = 3


class EvaluationRunner:
    """Runs tasks with the chosen model, and keeps their results and cases in one folder."""

    def __init__(self, workspace: Workspace, overrides: SettingsOverrides, folder: Path, emit: Emit) -> None:
        self.folder = resolved(folder)
        if not (self.folder / RESULTS).exists() and any(self.folder.glob("[!.]*")):
            raise UsageError(f"{self.folder} holds other files. Choose a new or empty folder for the results.")
        self._profile = workspace.preferences.profile()
        self._provider = RecordingProvider(workspace.models.provider(self._profile))
        self._limits = Limits(max_steps=overrides.max_steps or MAX_STEPS, time_budget=overrides.time_budget)
        self._results = ResultsFile(self.folder / RESULTS)
        self._emit = emit

    async def run(
        self, tasks: Sequence[EvaluationTask], prompter: UserPrompter, *, with_bare: bool = False, again: bool = False
    ) -> AsyncIterator[TaskResult]:
        """Run each task that has no result yet, or every task if `again` is set, and yield the results.

        Raises `ProviderError` if the model cannot be prepared, or if several tasks in a row cannot be run.
        """
        fingerprints = await in_thread(lambda: [task.fingerprint for task in tasks])
        model = await self._provider.prepare(self._emit, prompter)
        make_private_folder(self.folder)
        (self.folder / RESULTS).touch()
        done, failures = self._results.latest(), 0
        for bare in (False, True) if with_bare else (False,):
            config = self._run_config(model, bare)
            for task, fingerprint in zip(tasks, fingerprints, strict=True):
                earlier = done.get((config, task.name, fingerprint))
                if earlier and earlier.stop_reason not in RETRYABLE_STOPS and not again:
                    continue
                # A model's server that has died is started anew.
                await self._provider.prepare(self._emit, prompter)
                result = await self._run_task(task, fingerprint, config, model)
                self._results.add(result)
                yield result
                failures = failures + 1 if result.stop_reason in RETRYABLE_STOPS else 0
                if failures == _RETRYABLE_STOPS_IN_A_ROW:
                    raise ProviderError(f"{failures} tasks in a row could not be run. {result.cause}")

    def totals(self, tasks: Sequence[EvaluationTask]) -> list[EvaluationTotals]:
        """Return the totals of each configuration in the folder, for the current version of these tasks.

        Blocking: call it from a thread.
        """
        done, keys = self._results.latest(), [(task.name, task.fingerprint) for task in tasks]
        columns = (
            [done[config, *key] for key in keys if (config, *key) in done]
            for config in dict.fromkeys(config for config, *_ in done)
        )
        return [add_up(results) for results in columns if results]

    def _run_config(self, model: ModelFacts, bare: bool) -> RunConfig:
        return RunConfig(
            model=model.name,
            server=self._profile.base_url or self._profile.provider,
            window=model.window,
            bare=bare,
            max_steps=max_steps(model, self._limits),
            time_budget=time_budget(model, self._limits),
            instructions=text_hash(model.instructions) if model.instructions and not bare else "",
            casework=__version__,
        )

    async def _run_task(
        self, task: EvaluationTask, fingerprint: str, config: RunConfig, model: ModelFacts
    ) -> TaskResult:
        async with self._workspace(task) as workspace:
            case = await workspace.create_case((f"{task.name}-bare" if config.bare else task.name)[:100])
            for path in task.paths:
                await case.attach(path, lambda _: None)
            if config.bare:
                loop = BareLoop(case, self._provider, model, workspace.tools(), self._limits, self._emit)
                attempt = await loop.attempt(task.terms)
            else:
                attempt = await attempt_with_engine(case, task.terms, self._provider, self._emit)
            return TaskResult(
                contender=config,
                task=task.name,
                kind=task.terms.kind,
                fingerprint=fingerprint,
                question=task.terms.question,
                expected=task.terms.expect,
                unanswerable=task.terms.unanswerable,
                answer=attempt.answer,
                score=await in_thread(score, task.terms, attempt, _tool_outputs(case)),
                stop_reason=attempt.outcome.reason,
                cause=attempt.outcome.cause,
                steps=attempt.steps,
                usage=attempt.usage,
                duration_ms=attempt.duration_ms,
                case=case.folder.name,
            )

    @asynccontextmanager
    async def _workspace(self, task: EvaluationTask) -> AsyncIterator[Workspace]:
        integrations = (*BUILT_IN, *fake_tools.integrations(task.terms))
        workspace = Workspace(integrations=integrations, home=Home(self.folder), provider=self._provider)
        try:
            others = [skill.name for skill in workspace.skills.read() if skill.origin is not SkillOrigin.BUNDLED]
            workspace.preferences.update(limits=self._limits, skills_off=tuple(others))
            workspace.skills.read()
            yield workspace
        finally:
            await workspace.close()


def _tool_outputs(case: OpenCase) -> Iterator[str]:
    for call in case.calls():
        yield f"{call.summary}\n{call.error or ''}"
        if call.size:
            with case.store.output(call).open() as stream:
                while lines := stream.readlines(BLOCK):
                    yield b"".join(lines).decode(errors="replace")

"""The one path of a tool call, from its recorded request to the preview that the model sees."""

import asyncio
from collections.abc import Sequence
from itertools import groupby

from msgspec import Struct
from msgspec.structs import asdict

from casework.engine import approval, arguments, jobs, preview, validation
from casework.engine.credential_mask import CredentialMask
from casework.engine.execution import ToolExecution
from casework.engine.turn_state import TurnState
from casework.engine.validation import CheckedCall, InvalidCall
from casework.records.approvals import Approval
from casework.records.calls import Author, Call, CallRequest, CallStatus, Decision, EffectKind, PolicyDecision
from casework.records.formatting import now
from casework.records.updates import CallChanged
from casework.system.threads import in_thread

_SIDE_BY_SIDE = 8


class _Cleared(Struct, frozen=True):
    call: Call
    judgement: CheckedCall


class CallPipeline:
    def __init__(self, scope: TurnState) -> None:
        self._scope = scope
        self._case = scope.setup.case
        self._previous: list[tuple[str, str]] = []
        self._slots = asyncio.Semaphore(_SIDE_BY_SIDE)

    def record(self, requests: Sequence[CallRequest], asked_by: Author, message: str | None) -> list[Call]:
        """Step 1, inside the caller's transaction: every request gets its id, whatever becomes of it."""
        turn = self._scope.turn
        calls = (
            Call(
                turn=turn.id,
                conversation=turn.conversation,
                message=message,
                generation=turn.generation,
                asked_by=asked_by,
                started_at=now(),
                **asdict(request),
            )
            for request in requests
        )
        return [self._case.calls.add("requested", call) for call in calls]

    async def carry_out(self, calls: Sequence[Call]) -> list[Call]:
        """Steps 2 to 6 for the calls of one reply. Returns their records as they ended."""
        repeats = self._repeats(calls)
        judged = await in_thread(lambda: [validation.check_call(self._scope, call) for call in calls])
        decided = await self._case.write(lambda: list(map(self._decide, calls, judged, repeats)))
        self.announce(decided)
        waiting = [
            _Cleared(call, judgement)
            for call, judgement in zip(decided, judged, strict=True)
            if call.status is CallStatus.RUNNING and isinstance(judgement, CheckedCall)
        ]
        cleared = await self._ask(waiting)
        # Once a person has been waited for, or anything has run, an earlier judgement may no longer hold.
        judge_again = any(entry.judgement.ruling.decision is Decision.ASK for entry in waiting)
        written: set[str] = set()
        for read_only, group in groupby(cleared, key=lambda entry: entry.judgement.read_only):
            for batch in [list(group)] if read_only else [[entry] for entry in group]:
                await self._run_together(batch, judge_again, written)
                written |= {each.target for each in batch[0].judgement.effects if each.kind is EffectKind.WRITE}
                judge_again = True
        return [self._case.calls.get(call.id) for call in calls]

    async def discard(self, calls: Sequence[Call], problem: str) -> list[Call]:
        """End calls that came in a reply which was cut off. However whole they look, none runs."""
        ended = await self._case.write(lambda: [self._decide(call, InvalidCall(problem), False) for call in calls])
        self.announce(ended)
        return ended

    async def show(self, calls: Sequence[Call], tokens: int) -> list[Call]:
        """Step 7: build each preview from the committed output, and commit it before anyone sees it."""
        # A call that became a job was answered with the job's id.
        due = [call for call in calls if call.job is None]
        previews = await in_thread(self._previews, due, tokens)

        def save() -> list[Call]:
            for call, built in zip(due, previews, strict=True):
                self._case.calls.change("shown", call.id, preview=built.text, truncated=built.truncated)
            return [self._case.calls.get(call.id) for call in calls]

        shown = await self._case.write(save)
        self.announce(shown)
        return shown

    def allow_repeat(self) -> None:
        """The model has been asked to look again, so its last call may come once more."""
        self._previous = []

    def announce(self, calls: Sequence[Call]) -> None:
        for call in calls:
            self._scope.setup.emit(CallChanged(call))

    def _previews(self, calls: Sequence[Call], tokens: int) -> list[preview.OutputPreview]:
        # Only a call that ran can have come upon a credential.
        mask = CredentialMask(self._scope.setup.credentials() if any(call.sha256 for call in calls) else ())
        return [self._preview(call, tokens, mask) for call in calls]

    def _preview(self, call: Call, tokens: int, mask: CredentialMask) -> preview.OutputPreview:
        scope = self._scope
        if self._instructs(call):
            return preview.of_instructions(self._case, call, scope.instruction_tokens, mask)
        if scope.guide is None:
            return preview.build(self._case, call, tokens, mask)
        return preview.guided(self._case, call, tokens, mask, scope.guide if call.turn == scope.turn.id else None)

    def _instructs(self, call: Call) -> bool:
        published = self._scope.setup.catalog.resolve(call.tool)
        return call.status is CallStatus.OK and published is not None and published.tool.spec.instructs

    def _repeats(self, calls: Sequence[Call]) -> list[bool]:
        """A call repeats if it equals the one before it, or if its whole reply equals the reply before."""
        prints = [arguments.fingerprint(call.tool, call.arguments_raw) for call in calls]
        previous, self._previous = self._previous, prints
        before = [previous[-1] if previous else None, *prints]
        return [prints == previous or this == last for this, last in zip(prints, before, strict=False)]

    def _decide(self, call: Call, judgement: CheckedCall | InvalidCall, repeated: bool) -> Call:
        calls = self._case.calls
        if isinstance(judgement, InvalidCall):
            if repeated:
                return self._deny(calls.change("decided", call.id, valid=False), validation.REPETITION)
            return calls.change(
                "ended", call.id, valid=False, status=CallStatus.INVALID, error=judgement.problem, ended_at=now()
            )
        ruling = validation.REPETITION if repeated else judgement.ruling
        integration = judgement.published.integration
        call = calls.change(
            "decided",
            call.id,
            valid=True,
            integration=integration.name,
            system=integration.system,
            credential=integration.credential,
            effects=judgement.effects,
            policy=ruling,
        )
        return self._deny(call, ruling) if ruling.decision is Decision.DENY else call

    def _deny(self, call: Call, ruling: PolicyDecision, cause: str = "") -> Call:
        return self._case.calls.change(
            "ended", call.id, policy=ruling, status=CallStatus.DENIED, error=cause or ruling.reason, ended_at=now()
        )

    async def _ask(self, waiting: list[_Cleared]) -> list[_Cleared]:
        """Step 4: one question for all the calls that need it. Returns those that may run."""
        asked = [entry.call for entry in waiting if entry.judgement.ruling.decision is Decision.ASK]
        if not asked:
            return waiting
        answers = await approval.ask(self._scope, asked)
        answered = await self._case.write(
            lambda: [self._answer(call, answer) for call, answer in zip(asked, answers, strict=True)]
        )
        self.announce(answered)
        refused = {call.id for call in answered if call.status is CallStatus.DENIED}
        return [entry for entry in waiting if entry.call.id not in refused]

    def _answer(self, call: Call, answer: Approval) -> Call:
        ruling = approval.accept(self._scope, call, answer)
        if not ruling.permits:
            return self._deny(call, ruling, approval.refusal(answer))
        return self._case.calls.change("approved", call.id, policy=ruling)

    async def _run_together(self, batch: list[_Cleared], judge_again: bool, written: set[str]) -> None:
        runs = (self._run(entry, judge_again, written) for entry in batch)
        results = await asyncio.gather(*runs, return_exceptions=True)
        for result in results:
            if isinstance(result, BaseException):
                raise result

    async def _run(self, entry: _Cleared, judge_again: bool, written: set[str]) -> None:
        call, judgement = entry.call, entry.judgement
        try:
            async with self._slots:
                in_doubt = judge_again or self._scope.tool_config(call.tool) != judgement.tool_config
                if in_doubt and (
                    denial := await in_thread(validation.recheck_call, self._scope, call, judgement, written)
                ):
                    await self._case.write(self._deny, call, denial)
                    return
                # The last thing before running: an approval binds the generation that it was given in.
                if self._scope.halt or self._scope.out_of_date():
                    await self._case.write(self._call_off, call)
                else:
                    self._scope.begun.add(call.id)
                    await jobs.run_or_background(ToolExecution(self._scope, call, judgement))
        finally:
            self.announce([self._case.calls.get(call.id)])

    def _call_off(self, call: Call) -> Call:
        cause = "The turn was stopped. The call never ran."
        return self._case.calls.change("ended", call.id, status=CallStatus.CANCELLED, error=cause, ended_at=now())

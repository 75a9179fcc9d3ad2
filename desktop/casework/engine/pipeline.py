"""The path that every tool call takes, from its request to the preview that the model sees.

1. Record the request.
2. Find the tool and validate the arguments (`validation.py`).
3. Decide policy (`policy.py`).
4. Ask the analyst, if policy requires it (`approval.py`).
5. Run the tool (`execution.py`).
6. Save its output and outcome (`execution.py`).
7. Build and save the preview (`preview.py`).
"""

import asyncio
from collections.abc import Sequence
from itertools import groupby

from msgspec import Struct
from msgspec.structs import asdict

from casework.analysis.tokens import estimate
from casework.engine import approval, arguments, jobs, preview, validation
from casework.engine.credential_mask import CredentialMask
from casework.engine.execution import ToolExecution
from casework.engine.limits import MOST_WHOLE_LINES
from casework.engine.turn_state import TurnState
from casework.engine.validation import CheckedCall, InvalidCall
from casework.records.approvals import Approval
from casework.records.calls import Author, Call, CallRequest, CallStatus, Decision, EffectKind, PolicyDecision
from casework.records.formatting import now
from casework.records.updates import CallChanged
from casework.system.threads import in_thread

_MOST_IN_PARALLEL = 8


class _PendingCall(Struct, frozen=True):
    call: Call
    checked: CheckedCall


class CallPipeline:
    """Takes the calls of one turn through the seven steps."""

    def __init__(self, state: TurnState) -> None:
        self._state = state
        self._case = state.services.case
        self._previous: list[tuple[str, str]] = []
        self._slots = asyncio.Semaphore(_MOST_IN_PARALLEL)

    def record(self, requests: Sequence[CallRequest], asked_by: Author, message: str | None) -> list[Call]:
        """Store each request and return the new calls (step 1).

        Call it inside a transaction. Every request gets an evidence id, even if it never runs.
        """
        turn = self._state.turn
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

    async def run_calls(self, calls: Sequence[Call]) -> list[Call]:
        """Validate, approve, run and save the calls of one reply (steps 2 to 6), and return their updated records.

        Consecutive read-only calls run in parallel. Every other call runs alone, in order.
        """
        repeats = self._repeats(calls)
        checks = await in_thread(lambda: [validation.check_call(self._state, call) for call in calls])
        decided = await self._case.write(lambda: list(map(self._decide, calls, checks, repeats)))
        self.announce(decided)
        waiting = [
            _PendingCall(call, checked)
            for call, checked in zip(decided, checks, strict=True)
            if call.status is CallStatus.RUNNING and isinstance(checked, CheckedCall)
        ]
        allowed = await self._ask(waiting)
        # After waiting for the analyst, or after any call has run, an earlier check may be out of date.
        recheck = any(entry.checked.policy.decision is Decision.ASK for entry in waiting)
        written: set[str] = set()
        for read_only, group in groupby(allowed, key=lambda entry: entry.checked.read_only):
            for batch in [list(group)] if read_only else [[entry] for entry in group]:
                await self._run_together(batch, recheck, written)
                written |= {each.target for each in batch[0].checked.effects if each.kind is EffectKind.WRITE}
                recheck = True
        return [self._case.calls.get(call.id) for call in calls]

    async def discard(self, calls: Sequence[Call], problem: str) -> list[Call]:
        """End the calls of a reply that was cut off, and return them. None runs, even if it looks complete."""
        ended = await self._case.write(lambda: [self._decide(call, InvalidCall(problem), False) for call in calls])
        self.announce(ended)
        return ended

    async def show(self, calls: Sequence[Call], tokens: int, whole: int = 0) -> list[Call]:
        """Build each preview from the saved output (step 7), store it before anyone sees it, and return the calls.

        A preview may pass `tokens` only to show all of its output. All the previews then stay within `whole` tokens.
        """
        # A call that became a job was answered with the job's id.
        due = [call for call in calls if call.job is None]
        previews = await in_thread(self._previews, due, tokens, whole)

        def save() -> list[Call]:
            for call, built in zip(due, previews, strict=True):
                self._case.calls.change("shown", call.id, preview=built.text, truncated=built.truncated)
            return [self._case.calls.get(call.id) for call in calls]

        shown = await self._case.write(save)
        self.announce(shown)
        return shown

    def allow_repeat(self) -> None:
        """Let the model repeat its last call once, because it has been asked to check again."""
        self._previous = []

    def announce(self, calls: Sequence[Call]) -> None:
        """Send the front end the current record of each call."""
        for call in calls:
            self._state.services.emit(CallChanged(call))

    def _previews(self, calls: Sequence[Call], tokens: int, whole: int) -> list[preview.OutputPreview]:
        # Only a call that ran can have a credential in its output.
        mask = CredentialMask(self._state.services.credentials() if any(call.sha256 for call in calls) else ())
        previews = [self._preview(call, tokens, mask) for call in calls]
        cut = [number for number, each in enumerate(previews) if each.truncated]
        room = whole - sum(estimate(each.text) for each in previews) if cut and whole else 0
        for number in cut:
            if room > 0 and calls[number].lines <= MOST_WHOLE_LINES:
                allowed = room + estimate(previews[number].text)
                if not (longer := self._preview(calls[number], allowed, mask)).truncated:
                    previews[number], room = longer, allowed - estimate(longer.text)
        return previews

    def _preview(self, call: Call, tokens: int, mask: CredentialMask) -> preview.OutputPreview:
        state = self._state
        if self._instructs(call):
            return preview.of_instructions(self._case, call, state.instruction_tokens, mask)
        return preview.build(self._case, call, tokens, mask)

    def _instructs(self, call: Call) -> bool:
        registered = self._state.services.catalog.resolve(call.tool)
        return call.status is CallStatus.OK and registered is not None and registered.tool.spec.instructs

    def _repeats(self, calls: Sequence[Call]) -> list[bool]:
        """Return for each call whether it is a repeat.

        It is one if it equals the call before it, or if its whole reply equals the previous reply.
        """
        keys = [arguments.fingerprint(call.tool, call.arguments_raw) for call in calls]
        previous, self._previous = self._previous, keys
        before = [previous[-1] if previous else None, *keys]
        return [keys == previous or this == last for this, last in zip(keys, before, strict=False)]

    def _decide(self, call: Call, checked: CheckedCall | InvalidCall, repeated: bool) -> Call:
        calls = self._case.calls
        if isinstance(checked, InvalidCall):
            if repeated:
                return self._deny(calls.change("decided", call.id, valid=False), validation.REPETITION)
            return calls.change(
                "ended", call.id, valid=False, status=CallStatus.INVALID, error=checked.problem, ended_at=now()
            )
        policy = validation.REPETITION if repeated else checked.policy
        integration = checked.registered.integration
        call = calls.change(
            "decided",
            call.id,
            valid=True,
            integration=integration.name,
            system=integration.system,
            credential=integration.credential,
            effects=checked.effects,
            policy=policy,
        )
        return self._deny(call, policy) if policy.decision is Decision.DENY else call

    def _deny(self, call: Call, policy: PolicyDecision, cause: str = "") -> Call:
        return self._case.calls.change(
            "ended", call.id, policy=policy, status=CallStatus.DENIED, error=cause or policy.reason, ended_at=now()
        )

    async def _ask(self, waiting: list[_PendingCall]) -> list[_PendingCall]:
        """Ask one question for all the calls that need approval (step 4), and return the calls that may run."""
        asked = [entry.call for entry in waiting if entry.checked.policy.decision is Decision.ASK]
        if not asked:
            return waiting
        answers = await approval.ask(self._state, asked)
        answered = await self._case.write(
            lambda: [self._answer(call, answer) for call, answer in zip(asked, answers, strict=True)]
        )
        self.announce(answered)
        refused = {call.id for call in answered if call.status is CallStatus.DENIED}
        return [entry for entry in waiting if entry.call.id not in refused]

    def _answer(self, call: Call, answer: Approval) -> Call:
        policy = approval.accept(self._state, call, answer)
        if not policy.permits:
            return self._deny(call, policy, approval.refusal(answer))
        return self._case.calls.change("approved", call.id, policy=policy)

    async def _run_together(self, batch: list[_PendingCall], recheck: bool, written: set[str]) -> None:
        runs = (self._run(entry, recheck, written) for entry in batch)
        results = await asyncio.gather(*runs, return_exceptions=True)
        for result in results:
            if isinstance(result, BaseException):
                raise result

    async def _run(self, entry: _PendingCall, recheck: bool, written: set[str]) -> None:
        call, checked = entry.call, entry.checked
        try:
            async with self._slots:
                needs_recheck = recheck or self._state.tool_config(call.tool) != checked.tool_config
                if needs_recheck and (
                    denial := await in_thread(validation.recheck_call, self._state, call, checked, written)
                ):
                    await self._case.write(self._deny, call, denial)
                    return
                # Check this just before running: an approval is void once the conversation is stopped or archived.
                if self._state.halt or self._state.out_of_date():
                    await self._case.write(self._cancel, call)
                else:
                    self._state.begun.add(call.id)
                    await jobs.run_or_background(ToolExecution(self._state, call, checked))
        finally:
            self.announce([self._case.calls.get(call.id)])

    def _cancel(self, call: Call) -> Call:
        cause = "The turn was stopped. The call never ran."
        return self._case.calls.change("ended", call.id, status=CallStatus.CANCELLED, error=cause, ended_at=now())

"""Work out again the facts of a case's findings, when its sources have changed."""

from contextlib import suppress

from casework.engine.turn import Turn
from casework.records.approvals import Approval, ApprovalRequest, Confirmation, FormAnswer, InputForm
from casework.records.calls import Author, Call, CallRequest
from casework.records.conversations import StopReason, TurnOutcome
from casework.records.errors import CaseworkError, StoreError
from casework.records.memory import Finding
from casework.records.updates import Emit, Progress
from casework.store.case import Case
from casework.store.facts import WITH_PLACEMENTS, FactReader, placed_evidence
from casework.system.threads import in_thread
from casework.workspace.logs import CaseLogs
from casework.workspace.open_case import Frontend, OpenCase
from casework.workspace.workspace import Workspace


class _NobodyToAsk:
    """Refuses every question, since the analyst did not ask for this work."""

    name = "Casework"

    async def approve(self, request: ApprovalRequest) -> list[Approval]:
        return [Approval(reason="Nobody was asked.") for _ in request.calls]

    async def confirm(self, question: Confirmation) -> bool:
        return False

    async def fill(self, form: InputForm) -> FormAnswer:
        return FormAnswer()


async def any_due(case: OpenCase) -> bool:
    """Return whether a finding has a fact that is known to need working out again. This reads no source."""
    return bool(await in_thread(_due, case.store, ""))


async def recheck(workspace: Workspace, case: OpenCase, emit: Emit = lambda _: None) -> list[Finding]:
    """Work out again each fact of a draft or confirmed finding that rests on sources as they no longer are.

    Each measure is one recorded call, however many findings share it. Return the findings that were looked at again.
    If the case cannot be written to, nothing is done, and the facts go on showing that they are out of date.
    """
    store, index_key = case.store, ""
    if store.database.read_only or not (findings := await in_thread(_made_of_facts, store)):
        return []
    # If the sources cannot be read, the calls will say why.
    with suppress(CaseworkError):
        logs = CaseLogs(workspace, case)
        index_key = await logs.run(lambda loader: loader.index_key([loader.case_events()]), emit)
    if not (due := await in_thread(_due, store, index_key)):
        return []

    async def body(turn: Turn) -> TurnOutcome:
        calls = list({call.id: call for call in due.values()}.values())
        # One at a time, because each call has a worker that may use every core.
        for done, call in enumerate(calls):
            emit(Progress("Working out the findings' facts again", done / len(calls)))
            request = CallRequest(call.tool, call.arguments_raw, rerun_of=call.id)
            await turn.call_without_message([request], Author.HARNESS)
        return TurnOutcome(StopReason.COMPLETED)

    with suppress(StoreError):
        await case.run_unasked(body, Frontend(_NobodyToAsk(), lambda _: None))
    return [finding for finding in findings if due.keys() & set(placed_evidence(finding))]


def _made_of_facts(case: Case) -> list[Finding]:
    return list(filter(placed_evidence, case.memory.of(Finding).where(WITH_PLACEMENTS)))


def _due(case: Case, index_key: str) -> dict[str, Call]:
    """Return the call to make again for each fact that needs one, by the fact's evidence id."""
    if case.database.read_only:
        return {}
    reader = FactReader(case.database)
    placed = dict.fromkeys(each for finding in _made_of_facts(case) for each in placed_evidence(finding))
    return {evidence: call for evidence in placed if (call := reader.to_repeat(evidence, index_key))}

"""A call that moves to the background, and the report of its end to the conversation."""

import asyncio
import logging
from contextlib import suppress

from casework.engine import preview
from casework.engine.credential_mask import CredentialMask
from casework.engine.execution import ToolExecution
from casework.engine.turn_state import JobState, TurnState
from casework.records.calls import Author, CallStatus
from casework.records.conversations import Message
from casework.records.errors import CaseworkError
from casework.records.formatting import now
from casework.records.jobs import Job
from casework.records.updates import CallChanged, JobChanged, MessageSaved
from casework.store import jobs, turns
from casework.system.locks import ProcessLock
from casework.system.threads import in_thread, to_the_end

log = logging.getLogger(__name__)

_CLOSED = "Casework was closed or told to stop."


async def run_or_background(run: ToolExecution) -> None:
    """Returns once the call has ended on the record, or has become a job."""
    setup, call = run.scope.setup, run.call.id
    try:
        if not await run.see_through(setup.limits.call_timeout, lambda: call in setup.background.wanted):
            await to_the_end(asyncio.create_task(_adopt(run, setup.background.wanted[call])))
    finally:
        setup.background.wanted.pop(call, None)


async def report(scope: TurnState, *, in_turn: bool) -> list[Message]:
    """Append the result of each job that has ended. While a turn runs, only that turn may, between its requests."""
    setup, conversation = scope.setup, scope.turn.conversation
    if conversation is None or not (ended := jobs.untold(setup.case, conversation)):
        return []
    case, tokens = setup.case, scope.preview_tokens or setup.limits.preview_tokens

    def write_up() -> list[preview.OutputPreview]:
        mask = CredentialMask(setup.credentials())
        return [preview.of_job(case, case.calls.get(job.call), tokens, mask) for job in ended]

    def append(job: Job, built: preview.OutputPreview) -> Message | None:
        latest = case.turns.last("conversation = ?", [conversation])
        if latest is None or case.jobs.get(job.id).message or (latest in turns.running(case) and not in_turn):
            return None
        said = Message(conversation=conversation, turn=latest.id, author=Author.JOB, text=built.text, created_at=now())
        said = case.messages.add("said", said)
        case.jobs.change("told", job.id, message=said.id)
        case.calls.change("shown", job.call, truncated=built.truncated)
        return said

    previews = await in_thread(write_up)
    messages = await case.write(lambda: list(filter(None, map(append, ended, previews))))
    for message in messages:
        setup.emit(MessageSaved(message))
    return messages


async def _adopt(run: ToolExecution, owner: Author) -> None:
    turn_scope, setup = run.scope, run.scope.setup
    case, conversation = setup.case, turn_scope.conversation()

    def begin() -> tuple[Job, ProcessLock]:
        job, lock = jobs.begin(case, run.call, owner, setup.limits.job_timeout)
        case.calls.change("shown", job.call, preview=preview.job_notice(job))
        return job, lock

    try:
        job, lock = await case.write(begin)
    except CaseworkError as error:
        await run.end(CallStatus.ERROR, str(error))
        raise
    archivings = conversation.times_archived if conversation else 0
    run.move_to(JobState(setup, turn_scope.turn, preview_tokens=turn_scope.preview_tokens, times_archived=archivings))
    setup.background.tasks[job.call] = task = asyncio.create_task(_carry_on(run, job, lock))
    task.add_done_callback(lambda _: setup.background.tasks.pop(job.call))
    setup.emit(JobChanged(job))
    # A task that is cancelled before its first step would never clean up.
    await asyncio.sleep(0)


async def _carry_on(run: ToolExecution, job: Job, lock: ProcessLock) -> None:
    case = run.scope.setup.case
    try:
        if not await run.see_through(job.limit_seconds, lambda: case.jobs.get(job.id).called_off, _CLOSED):
            await run.end(CallStatus.CANCELLED, "The analyst cancelled the job.")
    except CaseworkError:
        log.exception("The output of a job could not be saved")
    finally:
        await to_the_end(asyncio.create_task(_conclude(run.scope, job, lock)))


async def _conclude(scope: TurnState, job: Job, lock: ProcessLock) -> None:
    case, emit = scope.setup.case, scope.setup.emit
    # If this cannot be written, the free lease has recovery write it later.
    with suppress(CaseworkError):
        try:
            job = await case.write(jobs.end, case, job)
        finally:
            lock.release()
        emit(CallChanged(case.calls.get(job.call)))
        emit(JobChanged(job))
        await report(scope, in_turn=False)

"""Move a call to the background as a job, and report its result to the conversation when it ends."""

import asyncio
import logging
from contextlib import suppress

from casework.engine import preview
from casework.engine.credential_mask import CredentialMask
from casework.engine.execution import ToolExecution
from casework.engine.limits import USUAL_PREVIEW
from casework.engine.turn_state import JobState, TurnState
from casework.records.calls import Author, CallStatus
from casework.records.conversations import Message
from casework.records.errors import CaseworkError
from casework.records.formatting import now
from casework.records.jobs import Job
from casework.records.updates import CallChanged, JobChanged, MessageSaved
from casework.store import jobs, turns
from casework.system.locks import ProcessLock
from casework.system.threads import in_thread, uninterruptible

log = logging.getLogger(__name__)

_CLOSED = "Casework was closed or told to stop."


async def run_or_background(execution: ToolExecution) -> None:
    """Wait until the call has ended and its result is stored, or until it has become a job."""
    setup, call = execution.state.services, execution.call.id
    try:
        if not await execution.wait(setup.limits.call_timeout, lambda: call in setup.background.wanted):
            await uninterruptible(asyncio.create_task(_start_job(execution, setup.background.wanted[call])))
    finally:
        setup.background.wanted.pop(call, None)


async def report(state: TurnState, *, in_turn: bool) -> list[Message]:
    """Add a message to the conversation for each job that has ended, and return the messages.

    While a turn runs, only that turn may add them (`in_turn`), and it does so between its requests.
    """
    setup, conversation = state.services, state.turn.conversation
    if conversation is None or not (ended := jobs.unreported(setup.case, conversation)):
        return []
    case, tokens = setup.case, state.preview_tokens or setup.limits.preview_tokens or USUAL_PREVIEW

    def build_previews() -> list[preview.OutputPreview]:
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

    previews = await in_thread(build_previews)
    messages = await case.write(lambda: list(filter(None, map(append, ended, previews))))
    for message in messages:
        setup.emit(MessageSaved(message))
    return messages


async def _start_job(execution: ToolExecution, owner: Author) -> None:
    turn_state, setup = execution.state, execution.state.services
    case, conversation = setup.case, turn_state.conversation()

    def begin() -> tuple[Job, ProcessLock]:
        job, lock = jobs.begin(case, execution.call, owner, setup.limits.job_timeout)
        case.calls.change("shown", job.call, preview=preview.job_notice(job))
        return job, lock

    try:
        job, lock = await case.write(begin)
    except CaseworkError as error:
        await execution.end(CallStatus.ERROR, str(error))
        raise
    archived = conversation.times_archived if conversation else 0
    execution.move_to(
        JobState(setup, turn_state.turn, preview_tokens=turn_state.preview_tokens, times_archived=archived)
    )
    setup.background.tasks[job.call] = task = asyncio.create_task(_watch_job(execution, job, lock))
    task.add_done_callback(lambda _: setup.background.tasks.pop(job.call))
    setup.emit(JobChanged(job))
    # A task that is cancelled before its first step would never clean up.
    await asyncio.sleep(0)


async def _watch_job(execution: ToolExecution, job: Job, lock: ProcessLock) -> None:
    case = execution.state.services.case
    try:
        if not await execution.wait(job.limit_seconds, lambda: case.jobs.get(job.id).called_off, _CLOSED):
            await execution.end(CallStatus.CANCELLED, "The analyst cancelled the job.")
    except CaseworkError:
        log.exception("The output of a job could not be saved")
    finally:
        await uninterruptible(asyncio.create_task(_end_job(execution.state, job, lock)))


async def _end_job(state: TurnState, job: Job, lock: ProcessLock) -> None:
    case, emit = state.services.case, state.services.emit
    # If this write fails, recovery later finds the lock free and stores the end of the job.
    with suppress(CaseworkError):
        try:
            job = await case.write(jobs.end, case, job)
        finally:
            lock.release()
        emit(CallChanged(case.calls.get(job.call)))
        emit(JobChanged(job))
        await report(state, in_turn=False)

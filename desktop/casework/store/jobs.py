"""Record the start and the end of a background job, and recover jobs after a crash."""

from casework.records.calls import Author, Call, CallStatus
from casework.records.formatting import now
from casework.records.jobs import Job
from casework.store.case import Case
from casework.system.locks import ProcessLock, claim, is_held

_UNSAVED = "Casework ended, or could not save, before this job did. Its effect is unknown."


def begin(case: Case, call: Call, owner: Author, seconds: int) -> tuple[Job, ProcessLock]:
    """Record a call as a job. Return the job, and the lock that shows other processes that it is running."""
    with case.database.transaction():
        job = case.jobs.add(
            "began",
            Job(call=call.id, conversation=call.conversation, owner=owner, limit_seconds=seconds, started_at=now()),
        )
        case.calls.change("backgrounded", call.id, job=job.id)
        lock = claim(case.lock_path(job.id), f"job {job.id}")
    return job, lock


def running(case: Case) -> list[Job]:
    """Return the jobs that have not ended. A read-only case has none."""
    return [] if case.database.read_only else case.jobs.where("ended_at IS NULL")


def unreported(case: Case, conversation: str) -> list[Job]:
    """Return the conversation's jobs that have ended, but that no message has reported yet."""
    return case.jobs.where("message IS NULL AND conversation = ? AND ended_at IS NOT NULL", [conversation])


def end(case: Case, job: Job) -> Job:
    """End a job with the status of its call, and return it. A call that is still running is marked as interrupted."""
    with case.database.transaction():
        call = case.calls.get(job.call)
        if call.status is CallStatus.RUNNING:
            call = case.calls.change("ended", call.id, status=CallStatus.INTERRUPTED, error=_UNSAVED, ended_at=now())
        return case.jobs.change("ended", job.id, status=call.status, ended_at=now())


def recover(case: Case) -> None:
    """End each job whose process no longer exists."""
    if running(case):
        with case.database.transaction():
            for job in running(case):
                if not is_held(case.lock_path(job.id)):
                    end(case, job)

"""Record which alerts and rules the analyst has marked as harmless."""

from collections.abc import Iterable

from msgspec.structs import replace

from casework.records.cases import Dismissal, DismissalIndex, NoticeKind
from casework.records.errors import UsageError
from casework.records.formatting import now
from casework.records.logs import RecordRef, source_of
from casework.store.case import Case

LONGEST_TEXT = 4000


def add(case: Case, rule_id: str, reason: str, author: str, *, ref: str = "", program: str = "") -> Dismissal:
    """Mark as harmless the rule's alert on the record `ref`, or its alerts on `program`, or with neither, all of them.

    Returns the dismissal, which is the earlier one if the same is already in force. Raises `UsageError` if an argument
    is not valid, and `NotFoundError` if the case does not have the record's source.
    """
    return add_all(case, [(rule_id, ref, program)], reason, author)[0]


def add_all(case: Case, scopes: Iterable[tuple[str, str, str]], reason: str, author: str) -> list[Dismissal]:
    """Do as `add` does for each rule's id, ref and program. All are written with the same time, or none is."""
    reason, time, found = " ".join(reason.split()), now(), []
    with case.database.transaction():
        known = {
            (each.rule_id, each.ref, each.program.casefold()): each
            for each in case.dismissals.where("withdrawn_at IS NULL")
        }
        for scope in scopes:
            rule_id, ref, program = scope[0].strip(), scope[1].strip().upper(), scope[2].strip()
            _check(rule_id, ref, program, reason)
            if (key := (rule_id, ref, program.casefold())) not in known:
                dismissal = Dismissal(
                    rule_id=rule_id,
                    ref=ref,
                    source_sha256=case.sources.get(source_of(ref)).sha256 if ref else "",
                    program=program,
                    reason=reason,
                    author=author,
                    created_at=time,
                )
                known[key] = case.dismissals.add("dismissed", dismissal)
            found.append(known[key])
    return found


def withdraw(case: Case, dismissal: str, author: str) -> Dismissal:
    """End a dismissal if it is in force, and return it. Raises `NotFoundError` if there is no such dismissal."""
    with case.database.transaction():
        if (known := case.dismissals.get(dismissal)).withdrawn_at:
            return known
        return case.dismissals.change("withdrawn", dismissal, withdrawn_by=author, withdrawn_at=now())


def listed(case: Case, *, with_withdrawn: bool = False) -> list[Dismissal]:
    """Return the dismissals that are in force, the oldest first.

    Where a source has been redacted since, `source_sha256` is the hash that it has now.
    """
    found = case.dismissals.where("1" if with_withdrawn else "withdrawn_at IS NULL")
    for notice in case.notices.where("kind = ?", [NoticeKind.REDACTION]):
        found = [
            replace(each, source_sha256=notice.details.get(each.source_sha256, each.source_sha256)) for each in found
        ]
    return found


def _check(rule_id: str, ref: str, program: str, reason: str) -> None:
    """Raise `UsageError` unless these make a dismissal."""
    if not rule_id:
        raise UsageError("Name the rule whose alerts are harmless.")
    if not reason:
        raise UsageError("Give the reason why it is harmless.")
    if ref and program:
        raise UsageError("Mark either one alert or a program as harmless, not both.")
    if ref:
        RecordRef.parse(ref)
    if max(map(len, (rule_id, program, reason))) > LONGEST_TEXT:
        raise UsageError(f"A rule's id, a program and a reason may each have at most {LONGEST_TEXT:,} characters.")


def in_force(case: Case) -> DismissalIndex:
    """Return the dismissals that have not been withdrawn, ready to be looked up."""
    marks = listed(case)
    sources = {source_of(mark.ref) for mark in marks if mark.ref}
    return DismissalIndex(marks, {each: case.sources.get(each).sha256 for each in sources})

"""Compose the message that an investigation ends with: the findings in order, and then what was not examined."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from casework.analysis.citations import Citation, brackets
from casework.analysis.placements import placements
from casework.records.calls import Author, CallStatus
from casework.records.formatting import series, shortened
from casework.records.memory import ChallengeVerdict, Finding, FindingState, Todo
from casework.store.case import Case
from casework.workflows.investigation.notebook import InvestigationNotebook
from casework.workflows.investigation.plan import said
from casework.workflows.investigation.progress import InvestigationProgress
from casework.workflows.investigation.subjects import TriagedCase
from casework.workflows.triage import summary

_TIME = re.compile(rb'"(?:timestamp|first|start|time)": ?"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?)')
_REF = re.compile(rb"\bS\d+(?:\.\d+)*:\d+")
_LINES_WITH_A_TIME, _READ_BYTES = 3, 2**20
_MOST_IDS, _LONGEST_TITLE = 30, 200
_UNANSWERED = (CallStatus.DENIED, CallStatus.TIMEOUT, CallStatus.ERROR)
_WRITERS = {Author.MODEL: "the model", Author.COMMAND: "code", Author.ANALYST: "you"}


def compose(
    progress: InvestigationProgress, triage: TriagedCase, notebooks: Sequence[InvestigationNotebook]
) -> tuple[str, str]:
    """Return the two parts of the report as Markdown: what was found, and what was not examined.

    Blocking: call it from a thread.
    """
    case, parts, refuted = progress.turn.services.case, [_opening(progress, notebooks)], list[str]()
    for notebook in notebooks:
        incident = notebook.subject.incident
        parts += summary.introduction(incident) if incident else [said("headings", "case")]
        findings = sorted(filter(_is_live, notebook.findings()), key=lambda each: _time_of(case, each))
        told = [each for each in findings if not _is_refuted(each)]
        parts += [part for each in told for part in _finding(each)] or [said("finding", "none")]
        refuted += [part for each in findings if _is_refuted(each) for part in _finding(each)]
    parts += [said("headings", "refuted"), *refuted] if refuted else []
    unseen = _section("cannot_show", list(summary.unseen(triage.results)))
    if limits := [part for each in notebooks for part in _cannot_show(each)]:
        unseen = [*(unseen or [said("headings", "cannot_show")]), *limits]
    closing = _section("not_examined", list(_not_examined(progress, triage, notebooks)))
    closing += [] if progress.model.small else [progress.stated()]
    return "\n\n".join([*parts, *unseen]), "\n\n".join(closing)


def _section(name: str, lines: Sequence[str]) -> list[str]:
    return [said("headings", name), "\n".join(f"- {line}" for line in lines)] if lines else []


def _opening(progress: InvestigationProgress, notebooks: Sequence[InvestigationNotebook]) -> str:
    authors = {todo.examination.author for each in notebooks for todo in each.todos() if todo.examination}
    unfinished, small = progress.halt or progress.left_open or progress.has_more, progress.model.small
    waiting = any(each.is_due(todo, by_model=False) for each in notebooks for todo in each.todos())
    applies = {
        "unfinished": unfinished,
        "finished": not (unfinished or waiting) and notebooks,
        "needs_model": waiting and not unfinished,
        "all_rejected": not unfinished and not notebooks,
        "nothing_new": not (unfinished or progress.has_worked) and notebooks,
        "no_incident": any(not each.subject.incident for each in notebooks),
        "by_model": Author.MODEL in authors,
        "small": small,
        "by_code": Author.COMMAND in authors and not small,
        "drafts": True,
    }
    return " ".join(said("opening", name) for name, wanted in applies.items() if wanted)


def _finding(finding: Finding) -> Iterator[str]:
    """Yield the paragraphs of a finding. Each begins with Casework's words, so that no text can pass for a heading."""
    head = said(
        "finding",
        "head",
        id=finding.id,
        severity=finding.severity and finding.severity.capitalize(),
        state=finding.state.capitalize(),
        writer=_WRITERS.get(finding.author),
    )
    yield f"{head} {_cited(finding.observation, finding)}"
    if finding.interpretation:
        yield f"{said('finding', 'interpretation')} {_cited(finding.interpretation, finding)}"
    if challenge := finding.challenge:
        cited = "" if brackets(challenge.reason) or not challenge.evidence else f" [{', '.join(challenge.evidence)}]"
        yield f"**{challenge.label}.** {_one_line(challenge.reason)}{cited}"
    elif finding.state is FindingState.DRAFT:
        yield said("finding", "unchecked")


def _cited(text: str, finding: Finding) -> str:
    has_sources = brackets(text) or placements(text) or not finding.evidence
    return _one_line(text) + ("" if has_sources else f" [{', '.join(finding.evidence[:_MOST_IDS])}]")


def _one_line(text: str) -> str:
    # Text that follows a fact is shown as a paragraph of its own, where these marks would act.
    return re.sub(r"(?<!\S)#+(?= )|\*\*", "", " ".join(text.split()))


def _cannot_show(notebook: InvestigationNotebook) -> list[str]:
    """Return a heading for the subject, and a paragraph for each item. There is none if no item has said anything."""
    subject, todos, parts = notebook.subject, sorted(notebook.todos(), key=lambda each: int(each.id[1:])), []
    for todo in todos:
        if (examination := todo.examination) and examination.cannot_show and not todo.removed:
            ids = [todo.id, *(each.id for each in todos if each.examination and each.examination.part_of == todo.id)]
            title = todo.title.partition(":")[0] if notebook.item_of(todo) else shortened(todo.title, _LONGEST_TITLE)
            title = said("finding", "together") if ids[1:] else title
            head = said("finding", "limit", title=title, ids=series(ids), writer=_WRITERS[examination.author])
            parts.append(f"{head} {_one_line(examination.cannot_show)}")
    heading = said("headings", "limits_of" if subject.id else "limits_of_case", id=subject.id, place=subject.place)
    return [heading, *parts] if parts else []


def _not_examined(
    progress: InvestigationProgress, triage: TriagedCase, notebooks: Sequence[InvestigationNotebook]
) -> Iterator[str]:
    case, planned = progress.turn.services.case, set[str]()
    if progress.halt:
        yield _one_line(progress.halt.cause)
    for notebook in notebooks:
        for todo in notebook.todos():
            planned.add(todo.id)
            if why := _why_not(progress, notebook, todo):
                yield f"{said('not_examined', 'item', id=todo.id, title=shortened(todo.title, _LONGEST_TITLE))} {why}"
    drafts = (each for notebook in notebooks for each in notebook.findings() if each.state is FindingState.DRAFT)
    unchecked = (x for x in drafts if not x.challenge or x.challenge.verdict is ChallengeVerdict.NOT_CHECKED)
    yield from _listed("unchecked", (each.id for each in unchecked if not each.removed))
    reported = {each.subject.id for each in notebooks}
    others = (each.id for each in triage.subjects if each.id and each.id not in reported)
    yield from _listed("incidents", others, evidence=triage.call.id)
    for notebook in notebooks:
        yield from _listed("steps", _steps_left(notebook), incident=notebook.subject.id)
    # A continued investigation has calls in several turns.
    turns = "turn = ? OR turn IN (SELECT turn FROM messages WHERE assignment != '')"
    failed = case.calls.where(
        f"({turns}) AND status != 'ok' AND integration != 'memory'", [progress.turn.state.turn.id]
    )
    for status in _UNANSWERED:
        named = (f"{each.id} ({each.tool})" for each in failed if each.status is status)
        yield from _listed(status, named)
    open_todos = case.memory.of(Todo).where("NOT removed AND state != 'done'")
    yield from _listed("todos", (each.id for each in open_todos if each.id not in planned))
    yield said("not_examined", "always")


def _why_not(progress: InvestigationProgress, notebook: InvestigationNotebook, todo: Todo) -> str:
    """Return why a to-do has not been examined in full, or "" if it has."""
    examination = todo.examination
    if outcome := progress.left_open.get(todo.id):
        measured = examination and examination.author is Author.COMMAND
        return f"{_one_line(outcome.cause)} {said('not_examined', 'measures_only') if measured else ''}".strip()
    if notebook.is_due(todo, by_model=False):
        return said("not_examined", "not_reached" if progress.halt else "needs_model")
    if examination is None:
        return said("not_examined", "removed" if todo.removed else "closed")
    return said("not_examined", "outdated") if notebook.is_outdated(todo) else ""


def _steps_left(notebook: InvestigationNotebook) -> Iterator[str]:
    """Yield the serious steps of which no record is in the evidence of an examination or a finding."""
    case, subject = notebook.case, notebook.subject
    evidence = {each for todo in notebook.todos() if todo.examination for each in todo.examination.evidence}
    evidence |= {each.partition(":")[0] for finding in notebook.findings() for each in finding.evidence}
    triage = subject.incident.citation.evidence if subject.incident else ""
    cited = {each for finding in notebook.findings() for each in finding.evidence}
    read = set[bytes]()
    for call in map(case.calls.get, evidence - {triage}):
        with case.output(call).open() as stream:
            read.update(_REF.findall(stream.read(_READ_BYTES)))
    for step in subject.serious_steps:
        if str(step.citation) not in cited and read.isdisjoint(each.encode() for each in step.value.refs):
            yield f"step {step.value.step} [{step.citation}]"


def _listed(name: str, items: Iterable[str], **values: str) -> Iterator[str]:
    if found := list(items):
        named = series([*found[:_MOST_IDS], *(["others"] if found[_MOST_IDS:] else [])])
        yield f"{said('not_examined', name, **values)} {named}."


def _time_of(case: Case, finding: Finding) -> tuple[bool, bytes]:
    """Return a key that sorts findings by the first record that they place or cite, and those with no time last."""
    text = finding.observation
    named = [(each.start, Citation(each.evidence)) for each in placements(text)]
    named += [(each.start, citation) for each in brackets(text) for citation in each.citations]
    for _, cited in sorted(named, key=lambda pair: pair[0]):
        if (call := case.calls.find(cited.evidence)) and call.sha256:
            with case.output(call).open() as stream:
                first = (cited.first or 1) - 1
                if found := _TIME.search(b"".join(islice(stream, first, first + _LINES_WITH_A_TIME))):
                    return False, found[1].replace(b" ", b"T")
    return True, b""


def _is_live(finding: Finding) -> bool:
    return not finding.removed and finding.state in (FindingState.DRAFT, FindingState.CONFIRMED)


def _is_refuted(finding: Finding) -> bool:
    refuted = finding.challenge is not None and finding.challenge.verdict is ChallengeVerdict.REFUTED
    return refuted and finding.state is FindingState.DRAFT

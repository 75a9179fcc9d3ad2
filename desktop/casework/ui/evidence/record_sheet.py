"""Show the record of a call or a source as labelled lines."""

import posixpath
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

from msgspec import Struct
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QScrollArea, QSizePolicy, QWidget

from casework.records.calls import Author, Call, Decision, PolicyDecision
from casework.records.cases import Source
from casework.records.coverage import FileCoverage
from casework.records.formatting import byte_size, counted, duration, moment, shortened
from casework.records.memory import NOUNS, MemoryItem
from casework.ui.widgets.controls import ElidedLabel, Label, as_tooltip, clear_layout
from casework.workspace import OpenCase

LINES = "Lines"
_NOTES_SHOWN, _FILES_LISTED = 3, 1000
_TWO_LINES = 72
_ASKERS = {Author.MODEL: "the model", Author.ANALYST: "the analyst", Author.COMMAND: "a command"}


class RecordField(Struct, frozen=True):
    """One labelled line of a record."""

    name: str
    text: str
    tone: str = ""
    # The full text, if `text` is shortened. It is shown as a tooltip.
    detail: str = ""
    wraps: bool = False


def short_hash(sha256: str) -> str:
    return f"{sha256[:8]}…{sha256[-4:]}"


def of_call(call: Call) -> list[RecordField]:
    took = f", {duration(call.duration_ms)}" if call.sha256 else ""
    # The outcome comes first, because a low window shows only the first lines without scrolling.
    facts = _outcome(call)
    facts.append(RecordField("When", f"{moment(call.started_at)}{took}, by {_ASKERS.get(call.asked_by, 'Casework')}"))
    if call.policy:
        facts.append(
            RecordField(
                "Policy", _describe_decision(call.policy), detail=f"Rule: {call.policy.rule}. {call.policy.reason}"
            )
        )
    if call.index_key:
        facts.append(RecordField("Index key", call.index_key[:16], detail=call.index_key))
    if call.rerun_of:
        facts.append(RecordField("Repeats", call.rerun_of))
    if call.job:
        facts.append(RecordField("Job", f"{call.job}, in the background"))
    for effect in call.effects:
        if effect.ruling:
            facts.append(RecordField("Later step", f"{_describe_decision(effect.ruling)}, {effect.target}"))
    if call.credential:
        facts.append(RecordField("Key used", call.credential))
    if call.reads:
        first, more = call.reads[0], len(call.reads) - 1
        text = f"{PurePath(first.path).name}  {short_hash(first.sha256)}" + (f", and {more:,} more" if more else "")
        facts.append(
            RecordField("Source", text, detail="\n".join(f"{read.path}\n{read.sha256}" for read in call.reads[:8]))
        )
    return facts


def _outcome(call: Call) -> list[RecordField]:
    facts = []
    if call.summary:
        facts.append(RecordField("Result", shortened(call.summary, _TWO_LINES), detail=call.summary, wraps=True))
    facts += [RecordField("Note", shortened(text, 300), detail=text, wraps=True) for text in call.note_details]
    if call.error:
        facts.append(RecordField("Cause", shortened(call.error, 300), "bad", call.error, wraps=True))
    if call.affected:
        facts.append(RecordField("Affected", call.affected, "warn", wraps=True))
    return facts


def of_use(case: OpenCase, call: Call, items: Sequence[MemoryItem]) -> list[RecordField]:
    """Return the fields that show later use of a call: what cites it, and the notes on it."""
    answers = Counter(case.conversation(message.conversation).title for message in case.citing(call.id))
    citing = [f"{counted(count, 'answer')} in “{title}”" for title, count in answers.items()]
    citing += [f"{NOUNS[type(item)]} {item.id}" for item in items]
    facts = [RecordField("Cited by", ", ".join(citing))] if citing else []
    notes = case.notes(call.id)
    for note in notes[-_NOTES_SHOWN:]:
        detail = "\n\n".join(f"{each.author}, {moment(each.created_at)}: {each.text}" for each in reversed(notes))
        facts.append(RecordField("Note", f"{shortened(note.text, 200)} ({note.author})", detail=detail, wraps=True))
    return facts


def of_source(source: Source) -> list[RecordField]:
    version = f", version {source.version}" if source.version > 1 else ""
    kept = (
        RecordField("Copy", "Preserved in the case")
        if source.preserved
        else RecordField("Copy", "Linked, not preserved", "warn")
    )
    return [
        RecordField("Attached", moment(source.attached_at) + version),
        RecordField("From", f"The output of {source.evidence}" if source.evidence else source.path),
        *([RecordField("Extent", "A partial result, so records may be missing", "warn")] if source.partial else []),
        kept,
        RecordField(LINES, counted(source.lines, "line")),
    ]


def of_files(source: str, files: Sequence[FileCoverage]) -> list[str]:
    """Return a line for each file of a source, which says what it was read as."""
    shared = posixpath.commonprefix([file.name for file in files]).rfind("/") + 1
    lines = [
        f"{file.name[shared:]}: "
        + (file.skipped.text if file.skipped else f"{counted(file.records, 'record')} ({_formats(file)})")
        for file in files[:_FILES_LISTED]
    ]
    more = [f"And {len(files) - len(lines):,} more."] if len(files) > len(lines) else []
    return [*lines, *more] or [f"{source} has not been read yet."]


def _formats(file: FileCoverage) -> str:
    return ", ".join(each.title for each in file.formats)


def of_bytes(size: int, sha256: str, intact: bool | None) -> RecordField:
    """Return the field for the size and hash of an output. `intact` is None while the hash is being checked."""
    state, tone = {None: ("checking…", ""), True: ("✓ hash verified", "good"), False: ("✗ hash differs", "bad")}[intact]
    return RecordField(
        "Output", f"{byte_size(size)}  {short_hash(sha256)}  {state}", tone, f"{size:,} bytes\nSHA-256 {sha256}"
    )


def _describe_decision(policy: PolicyDecision) -> str:
    rule = policy.rule.replace("_", " ")
    if policy.decision is Decision.ASK:
        return f"Approved by {policy.approver}: {rule}" if policy.approver else f"Asked, not approved: {rule}"
    return f"{'Allowed' if policy.decision is Decision.ALLOW else 'Denied'}: {rule}"


class CallSheet(QScrollArea):
    """A two-column grid of field names and values. It is as high as they are, and scrolls if there is no room."""

    def __init__(self) -> None:
        super().__init__()
        self.facts: list[RecordField] = []
        self.setAccessibleName("The call's record")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)
        self._grid = QGridLayout(content := QWidget())
        self.setWidget(content)
        content.setAutoFillBackground(False)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(4)
        self._grid.setHorizontalSpacing(12)
        self._grid.setColumnStretch(1, 1)

    def present(self, facts: list[RecordField]) -> None:
        if facts == self.facts:
            return
        self.facts = facts
        clear_layout(self._grid)
        # A fault, such as a hash that differs, must never be scrolled out of view.
        for index, fact in enumerate(sorted(facts, key=lambda each: each.tone != "bad")):
            value = Label(wrap=True) if fact.wraps else ElidedLabel()
            value.set_text(fact.text, fact.tone)
            value.setToolTip(as_tooltip(fact.detail or fact.text))
            self._grid.addWidget(Label(fact.name, tone="muted"), index, 0, Qt.AlignmentFlag.AlignTop)
            self._grid.addWidget(value, index, 1)
        # New widgets are shown later, and count for no height until then.
        for label in self.findChildren(Label):
            label.setVisible(self._grid.indexOf(label) >= 0)
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        wrapped = self._grid.heightForWidth(self.viewport().width())
        border = self.height() - self.viewport().height()
        return QSize(0, border + (wrapped if wrapped > 0 else self._grid.sizeHint().height()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.updateGeometry()

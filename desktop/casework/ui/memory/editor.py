"""The dialog that adds or edits any kind of memory item."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, TypeVar, cast

from msgspec.structs import asdict, replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from casework.records import approvals
from casework.records.errors import CaseworkError, ConflictError
from casework.records.formatting import shortened, visible
from casework.records.memory import NOUNS, Finding, FindingState, MemoryEntry, MemoryItem, OpenQuestion, Relation
from casework.ui.memory.forms import FORMS, EditorField, form_values
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import Label, line_edit
from casework.ui.widgets.dialogs import FieldsDialog, run_dialog
from casework.workspace import OpenCase
from casework.workspace.memory import CaseMemory

T = TypeVar("T", bound=MemoryItem)
Save = Callable[[MemoryEntry], Awaitable[MemoryItem]]

_FINDINGS_OFFERED = 500


async def add_item(
    parent: QWidget, session: WindowSession, kind: type[T], start: MemoryEntry | None = None
) -> T | None:
    """Show a form for a new item, filled from `start`. Return the saved item, or None if it was cancelled."""
    case, conversation = session.case, session.conversation

    async def save(entry: MemoryEntry) -> MemoryItem:
        memory = CaseMemory(session.workspace, case or await session.require_case())
        return await memory.add(kind, entry, conversation)

    values = {name: str(value) for name, value in asdict(start or MemoryEntry()).items() if value}
    question = approvals.Confirmation(f"New {NOUNS[kind]}", "", "Add")
    editor = MemoryEditor(parent, session, question, await _fields(session, case, kind), values, save, whole=True)
    return cast(T | None, await editor.outcome())


async def edit_item(parent: QWidget, session: WindowSession, item: T, *, focus: str = "") -> T | None:
    """Show a form to edit an item.

    Return the saved item, or None if it was cancelled. If someone else changed the item meanwhile, store the edit as a
    conflict and raise `ConflictError`.
    """
    case, conversation = session.case, session.conversation
    if case is None:
        return None
    memory, values = CaseMemory(session.workspace, case), form_values(item)
    if isinstance(item, Relation):
        values |= {end: (await memory.get(values[end])).headline for end in ("subject", "target")}

    async def save(entry: MemoryEntry) -> MemoryItem:
        return item if entry == MemoryEntry() else await memory.edit(item, entry, conversation)

    question = approvals.Confirmation(f"Edit {NOUNS[type(item)]} {item.id}", "", "Save")
    editor = MemoryEditor(
        parent, session, question, await _fields(session, case, type(item)), values, save, whole=False
    )
    if focus:
        editor.inputs[focus].setFocus()
    return cast(T | None, await editor.outcome())


async def _fields(session: WindowSession, case: OpenCase | None, kind: type[MemoryItem]) -> Sequence[EditorField]:
    if kind is not OpenQuestion or case is None:
        return FORMS[kind]
    answers = tuple(
        (finding.id, f"{finding.id}  {shortened(' '.join(case.facts().headline(finding).split()), 70)}")
        for finding in await CaseMemory(session.workspace, case).page(Finding, _FINDINGS_OFFERED)
        if finding.state in (FindingState.DRAFT, FindingState.CONFIRMED)
    )
    return [replace(each, choices=each.choices + answers) if each.name == "answer" else each for each in FORMS[kind]]


class MemoryEditor(FieldsDialog):
    """A form for one memory item.

    After Save, it closes only when the input has been stored. Unless `whole` is true, only the changed fields are
    saved, so that a conflict holds only the change.
    """

    def __init__(
        self,
        parent: QWidget,
        session: WindowSession,
        question: approvals.Confirmation,
        fields: Sequence[EditorField],
        values: Mapping[str, str],
        save: Save,
        *,
        whole: bool,
    ) -> None:
        inputs = {field.name: _input(field, values.get(field.name, "")) for field in fields}
        form = QFormLayout(verticalSpacing=8, horizontalSpacing=14)
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for field in fields:
            caption = Label(field.label, tone="muted")
            caption.setMinimumHeight(28)
            form.addRow(caption, inputs[field.name])
        problem = Label(tone="bad", wrap=True)
        super().__init__(parent, question, form, problem)
        self.setMinimumWidth(560)
        self.inputs, self.problem = inputs, problem
        self._session, self._save = session, save
        self._untouched = {} if whole else self._read()
        self._saving = False
        self._result: MemoryItem | ConflictError | None = None
        inputs[fields[0].name].setFocus()

    async def outcome(self) -> MemoryItem | None:
        """Show the dialog and return the saved item, or None. Raise `ConflictError` if the edit conflicted."""
        await run_dialog(self)
        self._session.catch_up()
        if isinstance(self._result, ConflictError):
            raise self._result
        return self._result

    def accept(self) -> None:
        if not self._saving:
            self._saving = True
            self._session.tasks.start(self._store())

    def reject(self) -> None:
        if not self._saving:
            super().reject()

    async def _store(self) -> None:
        changes: dict[str, Any] = {k: text for k, text in self._read().items() if text != self._untouched.get(k)}
        try:
            self._result = await self._save(MemoryEntry(**changes))
        except ConflictError as error:
            self._result = error
        except CaseworkError as error:
            self.problem.set_text(str(error))
            return
        finally:
            self._saving = False
        super().accept()

    def _read(self) -> dict[str, str]:
        return {name: _text(widget) for name, widget in self.inputs.items()}


class MultilineField(QPlainTextEdit):
    """A field of several lines, in which Enter accepts the dialog."""

    def __init__(self, field: EditorField, value: str) -> None:
        super().__init__(value, placeholderText=field.hint, tabChangesFocus=True)
        self.setAccessibleName(field.label)
        self.setFixedHeight(68)
        self.moveCursor(QTextCursor.MoveOperation.End)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        else:
            # The ignored event goes to the dialog's default button.
            event.ignore()


def _input(field: EditorField, value: str) -> QComboBox | QLineEdit | QPlainTextEdit:
    if field.multiline:
        return MultilineField(field, value)
    if not field.choices:
        line = line_edit(field.label, field.hint)
        line.setText(value)
        return line
    combo = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    combo.setAccessibleName(field.label)
    for choice, text in field.choices:
        combo.addItem(visible(text), choice)
    if value and combo.findData(value) < 0:
        combo.addItem(value, value)
    combo.setCurrentIndex(max(combo.findData(value), 0))
    return combo


def _text(widget: QComboBox | QLineEdit | QPlainTextEdit) -> str:
    if isinstance(widget, QComboBox):
        return str(widget.currentData())
    return widget.text() if isinstance(widget, QLineEdit) else widget.toPlainText()

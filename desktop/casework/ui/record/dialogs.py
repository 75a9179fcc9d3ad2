"""The dialogs that tag records and comment on them."""

from collections.abc import Awaitable, Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QWidget

from casework.records.approvals import Confirmation
from casework.records.errors import CaseworkError
from casework.records.formatting import counted
from casework.ui.memory.editor import MultilineField
from casework.ui.memory.forms import EditorField
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import STRETCH, Item, Label, column, escape_mnemonics, line_edit, scrolling
from casework.ui.widgets.dialogs import FieldsDialog

_State = Qt.CheckState
_TAGS_IN_VIEW, _TAG_HEIGHT = 8, 26


class _SavingDialog(FieldsDialog):
    """A dialog that closes only when its input has been stored, so that a refusal loses nothing."""

    def __init__(self, parent: QWidget, session: WindowSession, question: Confirmation, *fields: Item) -> None:
        problem = Label(tone="bad", wrap=True)
        super().__init__(parent, question, *fields, problem)
        self._session, self._problem, self._saving = session, problem, False

    async def store(self) -> None:
        raise NotImplementedError

    def accept(self) -> None:
        async def run() -> None:
            try:
                await self.store()
                super(_SavingDialog, self).accept()
            except CaseworkError as error:
                self._problem.set_text(str(error))
            finally:
                self._saving = False

        if not self._saving:
            self._saving = True
            self._session.tasks.start(run())

    def reject(self) -> None:
        if not self._saving:
            super().reject()


class TagDialog(_SavingDialog):
    """Offers the case's tags and a new one. `tagged` holds the tags of each record, and `save` gets the changes."""

    def __init__(
        self,
        parent: QWidget,
        session: WindowSession,
        tags: Sequence[str],
        tagged: Sequence[Sequence[str]],
        save: Callable[[dict[str, bool]], Awaitable[None]],
    ) -> None:
        new, boxes = line_edit("New tag", "A new tag, such as lateral movement"), {}
        for tag in tags:
            count = sum(tag in each for each in tagged)
            boxes[tag] = box = QCheckBox(escape_mnemonics(tag))
            if 0 < count < len(tagged):
                box.setText(f"{box.text()}  (on {count:,} of them)")
                box.setCheckState(_State.PartiallyChecked)
            else:
                box.setChecked(bool(count))
        known = [scrolling("Tags of this case", column(*boxes.values(), STRETCH, spacing=6))] if tags else []
        for area in known:
            area.setFixedHeight(min(len(tags), _TAGS_IN_VIEW) * _TAG_HEIGHT)
            area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        super().__init__(
            parent, session, Confirmation(f"Tag {counted(len(tagged), 'record')}", "", "Save"), new, *known
        )
        self.new, self.boxes, self._save = new, boxes, save
        self._before = {tag: box.checkState() for tag, box in boxes.items()}

    async def store(self) -> None:
        states = {tag: box.checkState() for tag, box in self.boxes.items()}
        changed = {
            t: s is _State.Checked for t, s in states.items() if s not in (self._before[t], _State.PartiallyChecked)
        }
        await self._save(changed | ({self.new.text(): True} if self.new.text().strip() else {}))


class CommentDialog(_SavingDialog):
    """Asks for a comment on some records."""

    def __init__(
        self, parent: QWidget, session: WindowSession, records: int, save: Callable[[str], Awaitable[None]]
    ) -> None:
        text = MultilineField(EditorField("comment", "Comment", "Shift+Enter starts a new line"), "")
        kept = "It is kept in the case's record, with your name and the time."
        super().__init__(parent, session, Confirmation(f"Comment on {counted(records, 'record')}", kept, "Add"), text)
        self.text, self._save = text, save
        text.setFocus()

    async def store(self) -> None:
        await self._save(self.text.toPlainText())

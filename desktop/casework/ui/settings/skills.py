"""The Skills page of the settings."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QPlainTextEdit, QWidget

from casework.records.errors import CaseworkError
from casework.records.workflows import Skill, SkillOrigin
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import STRETCH, ElidedLabel, Label, button, column, restyle, row
from casework.ui.widgets.dialogs import MARGINS
from casework.ui.widgets.status_list import StatusList, list_with_details

_ABOUT = (
    "A skill is a set of instructions. The assistant loads it when it is relevant, or when you type / and its name."
)


class SkillsPage(QWidget):
    """Lets the analyst list, create, edit and switch off skills, and shows why a skill cannot be used."""

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session, self._library = session, session.workspace.skills
        self._skills = self._library.read()
        self._skill: Skill | None = None
        self._seen = ""
        # What was typed and not saved, so that looking at another skill loses nothing.
        self._drafts: dict[object, str] = {}
        self.status_list, self.editor, self.on = (
            StatusList("Skills"),
            QPlainTextEdit(tabChangesFocus=True),
            QCheckBox("On"),
        )
        restyle(self.editor, role="output")
        self.editor.setAccessibleName("SKILL.md")
        self._folder, self.outcome = ElidedLabel(tone="muted"), Label(wrap=True)
        self._save_button = button("Save", self._save, "primary")
        foot = row()
        foot.addWidget(self.outcome, 1)
        foot.addWidget(self._save_button)
        buttons = row(button("New", lambda: self._choose(None)), STRETCH)
        right = column(row(self.on, self._folder, STRETCH), self.editor, foot)
        self.setLayout(
            column(
                Label(_ABOUT, tone="muted", wrap=True),
                list_with_details(self.status_list, buttons, right),
                spacing=12,
                margins=MARGINS,
            )
        )
        self.status_list.picked.connect(lambda: QTimer.singleShot(0, self, self._choose_current))
        self.on.clicked.connect(self._switch)
        self._choose(next(iter(self._skills), None))

    def _choose_current(self) -> None:
        self._choose(self._skills[self.status_list.currentIndex().row()])

    def _choose(self, wanted: Skill | None) -> None:
        if self.editor.document().isModified():
            self._drafts[self._skill and self._skill.folder] = self.editor.toPlainText()
        self._skills = self._library.read()
        self._skill = skill = next((each for each in self._skills if wanted and each.folder == wanted.folder), None)
        self.status_list.present(list(map(_entry, self._skills)), self._skills.index(skill) if skill else -1)
        try:
            self._seen = self._library.text(skill)
        except CaseworkError:
            self._seen = ""
        draft = self._drafts.pop(skill and skill.folder, None)
        self.editor.setPlainText(self._seen if draft is None else draft)
        self.editor.document().setModified(draft is not None)
        self.on.setVisible(skill is not None)
        self.on.setChecked(bool(skill and skill.on))
        self._folder.set_text(str(skill.folder) if skill else "A new skill")
        self._save_button.setText("Save" if not skill or skill.origin is SkillOrigin.OWN else "Save as my own")
        if skill and skill.problem:
            self.outcome.set_text(f"✗ {skill.problem}", "bad")
        else:
            self.outcome.set_text(skill.warning if skill else "", "warn")

    def _switch(self, on: bool) -> None:
        preferences = self._session.workspace.preferences
        if skill := self._skill:
            try:
                others = [name for name in preferences.read().skills_off if name != skill.name]
                preferences.update(skills_off=tuple(others) if on else (*others, skill.name))
            except CaseworkError as error:
                self.outcome.set_text(f"✗ {error}", "bad")
            else:
                self._changed(skill)

    def _save(self) -> None:
        try:
            saved = self._library.save(self.editor.toPlainText(), self._skill, self._seen)
        except CaseworkError as error:
            self.outcome.set_text(f"✗ {error}", "bad")
        else:
            self.editor.document().setModified(False)
            self._changed(saved)
            self.outcome.set_text(f"✓ Saved. {saved.warning}".strip(), "warn" if saved.warning else "good")

    def _changed(self, skill: Skill) -> None:
        self._choose(skill)
        self._session.changed.emit()


def _entry(skill: Skill) -> tuple[str, str, str]:
    if skill.problem:
        return skill.name, "not used", "bad"
    return skill.name, skill.origin if skill.on else "off", "muted"

"""The menu bar, and the keys that go with it."""

from functools import partial
from typing import TYPE_CHECKING, get_args

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from casework.records.settings import EMBEDDED, ThemeName
from casework.ui.finder import find
from casework.ui.kit.controls import add_action, refill_on_show
from casework.ui.memory.section import Section

if TYPE_CHECKING:
    from casework.ui.window import Window


class Menus:
    def __init__(self, window: "Window") -> None:
        self._window = window

    def _enter(self, section: Section) -> None:
        self._window.tabs.setCurrentWidget(self._window.panel)
        section.enter()

    def _enter_tab(self, index: int) -> None:
        self._window.tabs.setCurrentIndex(index)
        self._window.tabs.currentWidget().setFocus(Qt.FocusReason.ShortcutFocusReason)

    async def find(self) -> None:
        if hit := await find(self._window, self._window.session):
            self._window.panel.memory_actions.visit(hit)

    def build(self) -> None:
        actions, session = self._window.case_actions, self._window.session
        file = self._window.menuBar().addMenu("&File")
        actions.offer(file, "New case…", actions.new_case, keys="Ctrl+Shift+N")
        add_action(file, "New conversation", lambda: session.go(session.case), keys="Ctrl+N")
        actions.offer(file, "Open a case's folder…", actions.open_folder)
        actions.offer(file, "Open a bundle…", actions.record.open_bundle)
        actions.offer(file, "Try the sample case", actions.demo)
        file.addSeparator()
        actions.offer(file, "Attach files…", actions.attach, keys="Ctrl+O")
        actions.offer(file, "Stop the turn", session.stop, keys="Ctrl+.")
        file.addSeparator()
        actions.offer(file, "Settings…", actions.open_settings, keys="Ctrl+,")
        add_action(file, "Quit", self._window.close, keys="Ctrl+Q")
        go = self._window.menuBar().addMenu("&Go")
        actions.offer(go, "Search all cases…", self.find, keys="Ctrl+K")
        add_action(go, "Question", self._window.chat.composer.setFocus, keys="Ctrl+L")
        add_action(go, "Case memory", partial(self._enter, self._window.panel.memory), keys="Ctrl+E")
        add_action(go, "To-do", partial(self._enter, self._window.panel.todos), keys="Ctrl+T")
        go.addSeparator()
        for index in range(self._window.tabs.count()):
            add_action(go, self._window.tabs.tabText(index), partial(self._enter_tab, index), keys=f"Ctrl+{index + 1}")
        refill_on_show(self._window.menuBar().addMenu("&View"), self._fill_themes)

    def _fill_themes(self, menu: QMenu) -> None:
        for name in get_args(ThemeName):
            text = "Match the system" if name == "system" else name.capitalize()
            self._window.case_actions.offer(
                menu, text, partial(self._set_theme, name), checked=name == self._window.settings().theme
            )

    def fill_models(self, menu: QMenu) -> None:
        settings = self._window.settings()
        for name in settings.profiles:
            text = "Local model" if name == EMBEDDED else name
            self._window.case_actions.offer(menu, text, partial(self._set_model, name), checked=name == settings.model)
        menu.addSeparator()
        self._window.case_actions.offer(menu, "Model settings…", self._window.case_actions.open_settings)

    async def _set_theme(self, name: ThemeName) -> None:
        self._window.session.workspace.preferences.update(theme=name)
        self._window.apply_theme()

    async def _set_model(self, name: str) -> None:
        self._window.session.workspace.preferences.update(model=name)
        await self._window.session.workspace.release_unused_models()

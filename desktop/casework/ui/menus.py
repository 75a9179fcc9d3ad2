"""The menu bar and its keyboard shortcuts."""

from collections.abc import Callable
from functools import partial
from typing import get_args

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QAction, QDesktopServices, QKeySequence
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QTabWidget, QWidget

from casework import __version__
from casework.records.errors import NotFoundError
from casework.records.settings import ThemeName
from casework.ui.case_actions import CaseActions
from casework.ui.chat.pane import ChatPane
from casework.ui.chat.turn_view import TurnView
from casework.ui.export import export_case
from casework.ui.manual import ManualWindow
from casework.ui.memory.panel import MemoryPanel
from casework.ui.middle_pane import MiddlePane
from casework.ui.record_actions import VerificationDialog
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import add_action, refill_on_show
from casework.ui.widgets.dialogs import run_dialog
from casework.ui.widgets.tasks import Work
from casework.workspace import in_thread, manual

_Key, _Role, _BY_KEY = QKeySequence.StandardKey, QAction.MenuRole, Qt.FocusReason.ShortcutFocusReason
_EDITING = {
    "Undo": ("undo", _Key.Undo),
    "Redo": ("redo", _Key.Redo),
    "Cut": ("cut", _Key.Cut),
    "Copy": ("copy", _Key.Copy),
    "Paste": ("paste", _Key.Paste),
    "Select all": ("selectAll", _Key.SelectAll),
}


class MenuBar:
    """Builds the menus of the main window. It is given the parts of the window that the menus act on."""

    def __init__(
        self,
        window: QMainWindow,
        session: WindowSession,
        actions: CaseActions,
        *,
        sidebar: QWidget,
        middle: MiddlePane,
        chat: ChatPane,
        tabs: QTabWidget,
        panel: MemoryPanel,
        search: Callable[[], Work],
        apply_theme: Callable[[], None],
    ) -> None:
        self._window, self._session, self._actions = window, session, actions
        self._sidebar, self._chat, self._tabs, self._panel = sidebar, chat, tabs, panel
        self._middle, self._search, self._apply_theme = middle, search, apply_theme

    def _enter_view(self, index: int) -> None:
        if self._middle.tabs.isTabVisible(index):
            self._middle.tabs.setCurrentIndex(index)
            self._middle.current.setFocus(_BY_KEY)

    def _enter_tab(self, index: int) -> None:
        self._tabs.setCurrentIndex(index)
        self._tabs.currentWidget().setFocus(_BY_KEY)

    def build(self) -> None:
        bar = self._window.menuBar()
        self._fill_file(bar.addMenu("&File"))
        self._fill_edit(bar.addMenu("&Edit"))
        refill_on_show(bar.addMenu("&Case"), self._middle.fill_case_menu)
        self._fill_go(bar.addMenu("&Go"))
        refill_on_show(bar.addMenu("&View"), self._fill_themes)
        self._fill_help(bar.addMenu("&Help"))

    def _fill_file(self, menu: QMenu) -> None:
        actions, session = self._actions, self._session
        actions.offer(menu, "New case…", actions.new_case, keys="Ctrl+Shift+N")
        add_action(menu, "New conversation", self._new_conversation, keys="Ctrl+N")
        actions.offer(menu, "Open a case's folder…", actions.open_folder)
        actions.offer(menu, "Open a bundle…", actions.record.open_bundle)
        actions.offer(menu, "Try the sample case", actions.demo)
        menu.addSeparator()
        actions.offer(menu, "Attach files…", actions.attach, keys="Ctrl+O")
        actions.offer(menu, "Attach a folder…", partial(actions.attach, folder=True), keys="Ctrl+Shift+O")
        actions.offer(menu, "Stop the turn", session.stop, keys="Ctrl+.")
        menu.addSeparator()
        actions.offer(menu, "Export…", partial(export_case, self._window, session), keys="Ctrl+Shift+E")
        menu.addSeparator()
        # macOS moves these two to the application's own menu, by their roles.
        actions.offer(menu, "Settings…", actions.open_settings, keys="Ctrl+,").setMenuRole(_Role.PreferencesRole)
        add_action(menu, "Quit", self._window.close, keys="Ctrl+Q").setMenuRole(_Role.QuitRole)

    def _fill_edit(self, menu: QMenu) -> None:
        for text, (method, key) in _EDITING.items():
            # The keys are only shown here. Each field and each list handles them itself.
            keys = QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText)
            add_action(menu, f"{text}\t{keys}", partial(_in_focused_field, method))
        menu.addSeparator()
        add_action(menu, "Copy the last answer", partial(self._on_last_turn, TurnView.copy), keys="Ctrl+Shift+C")
        add_action(menu, "Edit the last question", partial(self._on_last_turn, TurnView.edit), keys="Ctrl+Up")
        add_action(menu, "Retry the last question", partial(self._on_last_turn, TurnView.retry), keys="Ctrl+R")

    def _fill_go(self, menu: QMenu) -> None:
        self._actions.offer(menu, "Search everything…", self._search, keys="Ctrl+K")
        add_action(menu, "Cases and sources", partial(self._sidebar.setFocus, _BY_KEY), keys="Ctrl+0")
        add_action(menu, "Question", partial(self._enter_view, 0), keys="Ctrl+L")
        add_action(menu, "Case memory", self._panel.memory.enter, keys="Ctrl+E")
        add_action(menu, "To-do", self._panel.todos.enter, keys="Ctrl+T")
        menu.addSeparator()
        views = self._middle.tabs.count()
        for index in range(views):
            add_action(
                menu, self._middle.tabs.tabText(index), partial(self._enter_view, index), keys=f"Ctrl+{index + 1}"
            )
        menu.addSeparator()
        for index in range(self._tabs.count()):
            add_action(
                menu, self._tabs.tabText(index), partial(self._enter_tab, index), keys=f"Ctrl+{views + index + 1}"
            )

    def _fill_help(self, menu: QMenu) -> None:
        offer, helping = self._actions.offer, HelpActions(self._window, self._session)
        offer(menu, "The manual", helping.manual).setShortcuts(
            [QKeySequence(_Key.HelpContents), QKeySequence("Ctrl+/")]
        )
        offer(menu, "Keyboard shortcuts", partial(helping.manual, "window.md#keys"))
        add_action(menu, "Welcome", partial(self._session.go, None))
        menu.addSeparator()
        offer(menu, "Check this installation", helping.check)
        offer(menu, "Show the error log", helping.show_log)
        offer(menu, "About Casework", helping.about).setMenuRole(_Role.AboutRole)

    def _new_conversation(self) -> None:
        self._session.go(self._session.case)
        self._enter_view(0)

    def _on_last_turn(self, action: Callable[[TurnView], object]) -> None:
        if (last := self._chat.transcript.last) and not self._session.running:
            action(last)

    def _fill_themes(self, menu: QMenu) -> None:
        current = self._session.settings_or_defaults().theme
        for name in get_args(ThemeName):
            text = "Match the system" if name == "system" else name.capitalize()
            self._actions.offer(menu, text, partial(self._set_theme, name), checked=name == current)

    async def _set_theme(self, name: ThemeName) -> None:
        self._session.workspace.preferences.update(theme=name)
        self._apply_theme()


def _in_focused_field(method: str) -> None:
    if action := getattr(QApplication.focusWidget(), method, None):
        action()


class HelpActions:
    """The actions of the Help menu."""

    def __init__(self, window: QWidget, session: WindowSession) -> None:
        self._window, self._session = window, session
        self._manual: ManualWindow | None = None

    async def manual(self, page: str = "") -> None:
        """Show the manual. `page` is a link to open in it, such as window.md#keys."""
        dialog, opened_here = self._manual or ManualWindow(self._window), self._manual is None
        dialog.show()
        dialog.activateWindow()
        if page:
            dialog.page.anchorClicked.emit(QUrl(page))
        if opened_here:
            self._manual = dialog
            try:
                await run_dialog(dialog, modal=False)
            finally:
                self._manual = None

    async def check(self) -> None:
        from casework.workspace import doctor

        with self._session.working("Checking the keyring, model, servers and cases"):
            found = await doctor.examine(self._session.workspace)
        signs, faulty = {"ok": "✓", "note": "·", "fault": "✗"}, any(each.state == "fault" for each in found)
        lines = [f"{signs[each.state]} {each.subject}: {each.text}" for each in found]
        title, tone = ("✗ Problems were found", "bad") if faulty else ("✓ No problems were found", "good")
        await run_dialog(VerificationDialog(self._window, title, tone, lines))

    async def show_log(self) -> None:
        if not (log := self._session.workspace.home.error_log).exists():
            raise NotFoundError("There is no error log, because nothing has failed unexpectedly.")
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(log.parent)))

    async def about(self) -> None:
        lead = ["Casework sends no telemetry. It uses the following components, each under its own licence.", ""]
        await run_dialog(
            VerificationDialog(
                self._window, f"Casework {__version__}", "", lead + (await in_thread(manual.licences)).splitlines()
            )
        )

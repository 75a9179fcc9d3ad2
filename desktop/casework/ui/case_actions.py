"""Actions on a case or a conversation. The menu bar, the chat header and the sidebar share them."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from casework.records.approvals import Confirmation
from casework.records.browsing import EventFilter
from casework.records.cases import Tlp
from casework.records.conversations import Conversation
from casework.ui.record_actions import BUNDLE_ENDING, RecordActions
from casework.ui.session import WindowSession
from casework.ui.settings.tabs import SettingsTab
from casework.ui.widgets.controls import add_action
from casework.ui.widgets.dialogs import ask_text, choose_files, confirm, run_dialog
from casework.ui.widgets.tasks import Work
from casework.workspace import SAMPLE_QUESTION, OpenCase, is_case, triage_command

_TLP = {
    Tlp.CLEAR: "Saved rules can allow lookups",
    Tlp.GREEN: "Saved rules can allow lookups",
    Tlp.AMBER: "Lookups need approval in each conversation",
    Tlp.RED: "Nothing leaves this computer",
}


class CaseActions:
    """Runs actions on the open case and its conversations, and fills the menus that offer them."""

    def __init__(self, window: QWidget, session: WindowSession) -> None:
        self._window = window
        self._session = session
        self.record = RecordActions(window, session)

    def start(self, action: Callable[[], Work]) -> None:
        """Run an action, then show whatever it changed."""

        async def run() -> None:
            try:
                await action()
            finally:
                await self._session.refresh()

        self._session.tasks.start(run())

    def offer(
        self, menu: QMenu, text: str, action: Callable[[], Work], *, checked: bool | None = None, keys: str = ""
    ) -> QAction:
        """Add a menu item that runs an async action, and return the item."""
        return add_action(menu, text, partial(self.start, action), checked=checked, keys=keys)

    def fill_case_menu(self, menu: QMenu) -> None:
        if case := self._session.case:
            info = case.info
            levels = menu.addMenu(f"TLP level: {info.tlp}")
            for level, meaning in _TLP.items():
                self.offer(
                    levels, f"{level}\t{meaning}", partial(case.amend, info, tlp=level), checked=level is info.tlp
                )
            self.offer(menu, "Verify the record", partial(self.record.verify, case))
            self.offer(menu, "Redact a secret…", partial(self.record.redact, case))
            menu.addSeparator()
            self.offer(menu, "Rename case…", partial(self._rename_case, case))
            archive = partial(case.amend, info, archived=not info.archived)
            self.offer(menu, "Restore case" if info.archived else "Archive case", archive)
            self.offer(menu, "Delete case…", partial(self._delete_case, case))

    def fill_conversation_menu(self, menu: QMenu, conversation: Conversation) -> None:
        if case := self._session.case:
            self.offer(menu, "Rename conversation…", partial(self._rename_conversation, case, conversation))
            text = "Restore conversation" if conversation.archived else "Archive conversation"
            self.offer(menu, text, partial(self._archive_conversation, case, conversation))

    def fill_source_menu(self, menu: QMenu, name: str, *, can_triage: bool) -> None:
        """Offer the actions on a source, a folder of sources, or a path inside an archive."""
        add_action(menu, "Show its events", partial(self._session.events_wanted.emit, EventFilter(sources=(name,)), ""))
        self.offer(menu, "Correct its year or time zone…", partial(self._correct_reading, name))
        if can_triage:
            self.offer(menu, "Triage it", partial(self.triage, [name]))

    async def new_case(self) -> None:
        if (
            title := await ask_text(self._window, Confirmation("New case", "Enter a title for the case.", "Create"))
        ) is not None:
            self._session.go(await self._session.workspace.create_case(title))

    async def open_folder(self) -> None:
        for folder in await choose_files(self._window, "Open a case's folder", QFileDialog.FileMode.Directory):
            self._session.open(folder)

    async def attach(self, *, folder: bool = False) -> None:
        mode = QFileDialog.FileMode.Directory if folder else QFileDialog.FileMode.ExistingFiles
        if paths := await choose_files(self._window, "Attach to the case", mode):
            await self._session.attach(paths)

    async def open_settings(self, tab: SettingsTab = SettingsTab.MODELS, service: str = "") -> None:
        """Show the settings dialog. If `service` is given, prepare the Models page for that service."""
        from casework.ui.settings.dialog import SettingsDialog

        dialog = SettingsDialog(self._window, self._session, tab)
        if service:
            dialog.models.select_service(service)
        await run_dialog(dialog)

    async def open_paths(self, paths: Sequence[Path]) -> None:
        """Open paths from the system or the command line: bundles, case folders, and files to attach."""
        others = []
        for path in paths:
            if path.name.lower().endswith(BUNDLE_ENDING):
                await self.record.import_bundle(path)
            elif is_case(path):
                self._session.open(path)
            else:
                others.append(path)
        if others:
            # The files go into a case that was opened with them, or into a new one. Never into an unrelated case.
            self._session.go(self._session.case if len(others) < len(paths) else None)
            await self._session.attach(others)

    async def verify(self) -> None:
        if self._session.case:
            await self.record.verify(self._session.case)

    async def demo(self) -> None:
        """Open the sample case, triage it, and put a sample question in the composer."""
        self._session.go(await self._session.workspace.sample_case())
        await self._session.refresh()
        await self._session.ask("/triage")
        self._session.drafted.emit(SAMPLE_QUESTION)

    async def triage(self, names: Sequence[str]) -> None:
        await self._session.ask(triage_command(names))

    async def _correct_reading(self, name: str) -> None:
        from casework.ui.reading_options import correct_reading

        await correct_reading(self._window, self._session, name)

    async def _rename_case(self, case: OpenCase) -> None:
        seen = case.info
        if (title := await ask_text(self._window, Confirmation("Rename case", "", "Rename"), seen.title)) is not None:
            await case.amend(seen, title=title)

    async def _delete_case(self, case: OpenCase) -> None:
        text = f"“{case.info.title}” will be deleted permanently, with its evidence, source copies and backups."
        if await confirm(self._window, Confirmation("Delete this case?", text, "Delete"), risky=True):
            self._session.go(None)
            async with self._session.indexer.paused():
                await self._session.workspace.delete_case(case)

    async def _rename_conversation(self, case: OpenCase, seen: Conversation) -> None:
        if (
            title := await ask_text(self._window, Confirmation("Rename conversation", "", "Rename"), seen.title)
        ) is not None:
            await case.rename_conversation(seen, title)

    async def _archive_conversation(self, case: OpenCase, conversation: Conversation) -> None:
        await case.archive_conversation(conversation.id, not conversation.archived)
        if not conversation.archived and self._session.conversation == conversation.id:
            self._session.open(case.folder)

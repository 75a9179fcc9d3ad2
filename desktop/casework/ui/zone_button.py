"""The status bar's button that names and changes the zone in which the window shows the times of events."""

from functools import partial
from zoneinfo import available_timezones

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCompleter, QMenu, QPushButton

from casework.records.approvals import Confirmation
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import add_action, line_edit, refill_on_show, restyle
from casework.ui.widgets.dialogs import FieldsDialog, run_dialog
from casework.workspace import in_thread

_ADVICE = "Type a city, and choose its zone. Only the display changes: queries and exports stay in UTC."


class ZoneButton(QPushButton):
    """Says "Times in UTC", and offers UTC, this computer's zone, the analyst's usual zone and any other."""

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        restyle(self, role="link", tone="muted", menu=True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMenu(menu := QMenu(self))
        refill_on_show(menu, self._fill)
        session.zone_changed.connect(self._name_zone)
        self._name_zone()

    def _name_zone(self) -> None:
        self.setText(f"Times in {self._session.zone}")

    def _fill(self, menu: QMenu) -> None:
        # Qt's binding builds the types of all locales with this one, which would delay the launch.
        from PySide6.QtCore import QTimeZone

        session, current = self._session, str(self._session.zone)
        own = bytes(QTimeZone.systemTimeZoneId().data()).decode().removeprefix("Etc/")
        for name in dict.fromkeys(
            filter(None, ["UTC", own, session.settings_or_defaults().analyst.time_zone, current])
        ):
            add_action(menu, name, partial(session.set_zone, name), checked=name == current)
        add_action(menu, "Another zone…", lambda: session.tasks.start(self._ask()))

    async def _ask(self) -> None:
        names = sorted(await in_thread(available_timezones) - {"localtime"})
        text, typed = _ADVICE, ""
        while True:
            field = line_edit("Time zone", "Such as Europe/Berlin")
            field.setText(typed)
            completer = QCompleter(names, field)
            completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
            completer.setFilterMode(Qt.MatchFlag.MatchContains)
            field.setCompleter(completer)
            if not await run_dialog(FieldsDialog(self.window(), Confirmation("Show times in", text, "Show"), field)):
                return
            typed = field.text().strip()
            wanted = typed.lower().replace(" ", "_")
            whole = [name for name in names if name.lower() == wanted]
            if len(found := whole or [name for name in names if name.lower().endswith(f"/{wanted}")]) == 1:
                self._session.set_zone(found[0])
                return
            text = f"That is not the name of one zone. {_ADVICE}"

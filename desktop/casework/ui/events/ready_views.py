"""The views that compare hosts: what starts automatically, and which programs ran."""

from typing import NamedTuple

from PySide6.QtGui import QKeySequence

from casework.records.browsing import PROGRAM_COMMAND, PROGRAM_PATH, EventCondition, EventFilter, EventView
from casework.ui.events.navigation import ViewPlace


class ReadyView(NamedTuple):
    """The events of some actions, counted by their programs, with the rarest across hosts first."""

    title: str
    keys: str
    actions: tuple[str, ...]
    counted: str

    @property
    def place(self) -> ViewPlace:
        wanted = EventFilter(conditions=(EventCondition("action", self.actions),))
        return ViewPlace(EventView(wanted), self.counted, rarest_first=True)

    @property
    def shown_keys(self) -> str:
        return QKeySequence(self.keys).toString(QKeySequence.SequenceFormat.NativeText)


READY_VIEWS = (
    ReadyView("Starts automatically", "Ctrl+Shift+A", ("autostart", "service_install", "task_create"), PROGRAM_COMMAND),
    ReadyView("Programs that ran", "Ctrl+Shift+P", ("program_ran", "process_start"), PROGRAM_PATH),
)

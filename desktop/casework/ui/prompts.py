"""The person at the window. A question waits, marked "needs you", until its conversation is in view."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication, QWidget

from casework.records.approvals import Approval, ApprovalRequest, Form, FormAnswer, Question
from casework.ui.approval import ApprovalDialog
from casework.ui.server_form_dialog import FormDialog
from casework.ui.session import Spot
from casework.ui.widgets.dialogs import answered, confirm
from casework.workspace import Workspace, rules


class Questions(QObject):
    changed = Signal()
    # A question has begun to wait.
    asked = Signal()

    def __init__(self, window: QWidget, workspace: Workspace, in_view: Callable[[], Spot]) -> None:
        super().__init__(window)
        self.window = window
        self.workspace = workspace
        self.waiting: list[Spot] = []
        self._in_view = in_view
        self._moved = asyncio.Event()

    def look_again(self) -> None:
        self._moved.set()

    @asynccontextmanager
    async def turn_of(self, spot: Spot) -> AsyncIterator[None]:
        self.waiting.append(spot)
        self.changed.emit()
        self.asked.emit()
        QApplication.alert(self.window)
        try:
            while spot.conversation is not None and spot != self._in_view():
                self._moved.clear()
                await self._moved.wait()
            yield
        finally:
            self.waiting.remove(spot)
            self.changed.emit()


class WindowAsker:
    def __init__(self, questions: Questions, spot: Spot) -> None:
        self.name = f"{questions.workspace.analyst} (window)"
        self._questions = questions
        self._spot = spot

    async def approve(self, request: ApprovalRequest) -> list[Approval]:
        async with self._questions.turn_of(self._spot):
            titles = {spec.name: spec.title for spec in self._questions.workspace.tools()}
            dialog = ApprovalDialog(self._questions.window, request, titles)
            await answered(dialog, modal=False)
            for tool, definition in dialog.marked_safe().items():
                rules.mark_as_safe(self._questions.workspace.preferences, tool, definition)
            return dialog.answers(self.name)

    async def fill(self, form: Form) -> FormAnswer:
        async with self._questions.turn_of(self._spot):
            dialog = FormDialog(self._questions.window, form)
            await answered(dialog, modal=False)
            return dialog.answer

    async def confirm(self, question: Question) -> bool:
        async with self._questions.turn_of(self._spot):
            parent = QApplication.activeModalWidget() or self._questions.window
            return await confirm(parent, question, risky=True)

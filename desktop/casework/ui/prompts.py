"""Ask the analyst questions in the window. A question waits, marked "needs you", until its conversation is shown."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication, QWidget

from casework.records.approvals import Approval, ApprovalRequest, Confirmation, FormAnswer, InputForm
from casework.ui.session import ConversationRef
from casework.ui.widgets.dialogs import confirm, run_dialog
from casework.workspace import Workspace, rules


class PromptQueue(QObject):
    """Tracks the questions that wait for the analyst, and holds each until its conversation is shown."""

    changed = Signal()
    # A question has begun to wait.
    asked = Signal()

    def __init__(self, window: QWidget, workspace: Workspace, in_view: Callable[[], ConversationRef]) -> None:
        super().__init__(window)
        self.window = window
        self.workspace = workspace
        self.waiting: list[ConversationRef] = []
        self._in_view = in_view
        self._moved = asyncio.Event()

    def recheck(self) -> None:
        self._moved.set()

    @asynccontextmanager
    async def wait_until_shown(self, conversation_ref: ConversationRef) -> AsyncIterator[None]:
        """Mark a conversation as waiting for an answer, and enter the block once that conversation is shown."""
        self.waiting.append(conversation_ref)
        self.changed.emit()
        self.asked.emit()
        QApplication.alert(self.window)
        try:
            while conversation_ref.conversation is not None and conversation_ref != self._in_view():
                self._moved.clear()
                await self._moved.wait()
            yield
        finally:
            self.waiting.remove(conversation_ref)
            self.changed.emit()


class WindowPrompter:
    """The window's `UserPrompter`. It shows approvals, forms and confirmations as dialogs."""

    def __init__(self, questions: PromptQueue, conversation_ref: ConversationRef) -> None:
        self.name = f"{questions.workspace.analyst} (window)"
        self._questions = questions
        self._conversation_ref = conversation_ref

    async def approve(self, request: ApprovalRequest) -> list[Approval]:
        async with self._questions.wait_until_shown(self._conversation_ref):
            titles = {spec.name: spec.title for spec in self._questions.workspace.tools()}
            from casework.ui.approval import ApprovalDialog

            dialog = ApprovalDialog(self._questions.window, request, titles)
            await run_dialog(dialog, modal=False)
            for tool, definition in dialog.marked_safe().items():
                rules.mark_as_safe(self._questions.workspace.preferences, tool, definition)
            return dialog.answers(self.name)

    async def fill(self, form: InputForm) -> FormAnswer:
        async with self._questions.wait_until_shown(self._conversation_ref):
            from casework.ui.server_form_dialog import FormDialog

            dialog = FormDialog(self._questions.window, form)
            await run_dialog(dialog, modal=False)
            return dialog.answer

    async def confirm(self, question: Confirmation) -> bool:
        async with self._questions.wait_until_shown(self._conversation_ref):
            parent = QApplication.activeModalWidget() or self._questions.window
            return await confirm(parent, question, risky=True)

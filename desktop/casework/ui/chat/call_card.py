"""The cards that show tool calls in the transcript."""

from collections.abc import Callable
from itertools import takewhile

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QWidget

from casework.records.calls import Call, CallStatus
from casework.records.formatting import counted, duration, shortened
from casework.records.updates import Progress
from casework.ui.widgets.controls import ElidedLabel, Label, button, column, escape_mnemonics, restyle, row
from casework.ui.widgets.statuses import argument_summary, style_of


class CallCard(QFrame):
    """One line that shows a tool call and its status. A click opens the call's evidence."""

    opened = Signal(str)
    # `backgrounded` carries the id of a call, and `cancelled` carries the id of a job.
    backgrounded = Signal(str)
    cancelled = Signal(str)

    def __init__(self, call: Call, title: str) -> None:
        super().__init__()
        restyle(self, role="card", clickable=True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._id = call.id
        self._title = shortened(title, 40)
        self._sign = Label(role="strong")
        self._sign.setFixedWidth(14)
        self._result = ElidedLabel()
        self._result.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        name = Label(role="strong")
        name.set_text(self._title)
        arguments = ElidedLabel(argument_summary(call), "mono", "muted")
        arguments.setMinimumWidth(90)
        layout = row(self._sign, Label(call.id, "chip"), name, margins=(10, 6, 10, 6))
        layout.addWidget(arguments, 1)
        layout.addWidget(self._result)
        self._action = button("", self._act, "link")
        layout.addWidget(self._action)
        self.setLayout(layout)
        self.present(call)

    def present(self, call: Call) -> None:
        self._call, style = call, style_of(call)
        self._action.setText("Cancel" if call.job else "Move to background")
        self._action.setVisible(call.status is CallStatus.RUNNING and bool(call.policy and call.policy.permits))
        self._sign.set_text(style.sign, style.tone)
        if call.status.succeeded:
            summary = shortened(call.summary.partition(". ")[0].rstrip("."), 44)
            cut = ", partial" if call.partial else ", preview only" if call.truncated else ""
            self._result.set_text(f"{summary}{cut} · {duration(call.duration_ms)}", "warn" if call.partial else "muted")
        else:
            cause = f": {shortened(call.error, 44)}" if call.error and call.status is CallStatus.ERROR else ""
            self._result.set_text(style.words + cause, style.tone)
        self.setAccessibleName(f"{call.id}, {self._title}, {style.words}")

    def advance(self, progress: Progress) -> None:
        """Show the progress of the call, if it is still running."""
        if self._call.status is CallStatus.RUNNING:
            share = "" if progress.fraction is None else f" {progress.fraction:.0%}"
            self._result.set_text(f"{shortened(progress.text, 36)}{share}", "muted")

    def _act(self) -> None:
        (self.cancelled if self._call.job else self.backgrounded).emit(self._call.job or self._id)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.opened.emit(self._id)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self.opened.emit(self._id)
        else:
            super().keyPressEvent(event)


class CallGroup(QWidget):
    """The calls of one command, collapsed to one line. Calls that have not succeeded stay visible."""

    def __init__(self, card_for: Callable[[Call], CallCard]) -> None:
        super().__init__()
        self._card_for = card_for
        self._calls: dict[str, Call] = {}
        self._cards: dict[str, CallCard] = {}
        self._open = False
        self._toggle = button("", self._toggle_open, "link", "muted")
        self._lines = column(self._toggle, spacing=6)
        self.setLayout(self._lines)

    def present(self, call: Call) -> None:
        if self._calls.get(call.id) != call:
            self._calls[call.id] = call
            self._update_card(call)
            self._update_title()

    def _update_card(self, call: Call) -> None:
        """Update the card of a call. Create it only when it must be visible, because there can be hundreds."""
        wanted = self._open or not call.status.succeeded
        if card := self._cards.get(call.id):
            card.present(call)
            card.setVisible(wanted)
        elif wanted:
            before = sum(each in self._cards for each in takewhile(call.id.__ne__, self._calls))
            self._cards[call.id] = card = self._card_for(call)
            self._lines.insertWidget(before + 1, card)

    def _update_title(self) -> None:
        first, last = next(iter(self._calls)), next(reversed(self._calls))
        span = first if first == last else f"{first} to {last}"
        self._toggle.setText(
            escape_mnemonics(f"{'▾' if self._open else '▸'} {counted(len(self._calls), 'call')}, {span}")
        )

    def _toggle_open(self) -> None:
        self._open = not self._open
        for call in self._calls.values():
            self._update_card(call)
        self._update_title()

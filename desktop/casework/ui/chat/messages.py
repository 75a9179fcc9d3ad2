"""Widgets for the analyst's question, the model's reply, and collapsed text."""

import math
import re
from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QProgressBar, QWidget

from casework.records.claims import AnswerBasis, Assessment, check_summary, remarks
from casework.records.placed_facts import PlacedText
from casework.ui.chat.text_view import AnswerView, TextView
from casework.ui.stream_buffer import StreamBuffer
from casework.ui.widgets import theme
from casework.ui.widgets.banner import Banner
from casework.ui.widgets.controls import (
    STRETCH,
    Handler,
    Label,
    button,
    clear_layout,
    column,
    escape_mnemonics,
    frame,
    row,
)

_PADDING = 12
_UNFINISHED_PLACEMENT = re.compile(r"\{(?:\{ ?(?:[Ee]\d{0,15} ?\}?)?)?\Z")


class QuestionBubble(QWidget):
    """Shows the analyst's question. It is as wide as its text, up to most of the pane's width."""

    def __init__(self, text: str) -> None:
        super().__init__()
        text_view = TextView("Question")
        text_view.document().setDefaultFont(theme.font(14))
        text_view.set_text(text)
        measure = text_view.document().clone(self)
        measure.setTextWidth(-1)
        self._natural_width = math.ceil(measure.idealWidth()) + 2 * _PADDING + 4
        self._box = frame(row(text_view, margins=(_PADDING, 9, _PADDING, 9)), "bubble")
        self._box.setMaximumWidth(self._natural_width)
        self._row = row(STRETCH, margins=(0, 0, 0, 2))
        self._row.addWidget(self._box, 1000)
        self.setLayout(self._row)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._box.setMaximumWidth(min(self._natural_width, self.width() * 85 // 100))


class Collapsible(QWidget):
    """A title that shows or hides a widget when it is clicked. The widget starts hidden."""

    def __init__(self, content: QWidget) -> None:
        super().__init__()
        self._title = ""
        self._content = content
        self._toggle = button("", self._toggle_open, "link", "muted")
        self.setLayout(column(self._toggle, content, spacing=4))
        content.hide()

    def set_title(self, title: str) -> None:
        self._title = title
        self._toggle.setText(escape_mnemonics(f"{'▸' if self._content.isHidden() else '▾'} {title}"))

    def _toggle_open(self) -> None:
        self._content.setVisible(self._content.isHidden())
        self.set_title(self._title)


class AssignmentView(Collapsible):
    """One piece of the model's work, collapsed to its title. Its messages get widgets only once it has been opened."""

    opened = Signal()

    def __init__(self) -> None:
        self.lines = column(spacing=10, margins=(16, 0, 0, 6))
        super().__init__(frame(self.lines))
        self.was_opened = False

    def _toggle_open(self) -> None:
        super()._toggle_open()
        if not self.was_opened:
            self.was_opened = True
            self.opened.emit()


class CollapsedNote(Collapsible):
    """Collapsed plain text that is stored in the ledger but seldom read, such as the model's reasoning."""

    def __init__(self, title: str, text: str) -> None:
        self._text_view, self._text = TextView(title), ""
        super().__init__(frame(row(self._text_view, margins=(12, 8, 12, 8)), "banner"))
        self.present(title, text)

    def present(self, title: str, text: str) -> None:
        self.set_title(title)
        if text != self._text:
            self._text = text
            self._text_view.set_text(text)


class ReplyView(QWidget):
    """Shows one message of the model: its reasoning, its text, the result of the claim check, and its calls."""

    def __init__(self) -> None:
        super().__init__()
        self.answer = AnswerView()
        self.cards: QBoxLayout = column(spacing=6)
        self._summary = column()
        self._checked: object = None
        self._reasoning: CollapsedNote | None = None
        self._superseded: Collapsible | None = None
        self._lines = column(self.answer, self._summary, self.cards, spacing=6)
        self.setLayout(self._lines)

    def show_reasoning(self, title: str, reasoning: str) -> None:
        if reasoning and self._reasoning is None:
            self._reasoning = CollapsedNote(title, "")
            self._lines.insertWidget(0, self._reasoning)
        if self._reasoning is not None:
            self._reasoning.present(title, reasoning)
            self._reasoning.setVisible(bool(reasoning))

    def present_check(self, text: PlacedText, assessment: Assessment, follow_up: Handler | None) -> None:
        if self._checked == (assessment, follow_up is None):
            return
        self._checked = (assessment, follow_up is None)
        self.answer.present(text, assessment.claims)
        clear_layout(self._summary)
        if assessment.claims or assessment.caveats:
            is_doubted = assessment.warnings or assessment.basis is AnswerBasis.NO_CALL
            tone = "warn" if is_doubted or assessment.caveats else ""
            action = ("Ask to check it", follow_up) if is_doubted and follow_up else None
            lines = filter(None, [check_summary(assessment), *remarks(assessment)])
            self._summary.addWidget(Banner(tone, *lines, action=action))

    def supersede(self, title: str) -> None:
        """Collapse this reply because a later answer replaces it. It stays in the ledger, and one click opens it."""
        if self._superseded is None:
            self._lines.removeItem(self._summary)
            self._superseded = Collapsible(frame(column(self.answer, self._summary, margins=(14, 2, 0, 4))))
            self._superseded.set_title(title)
            self._lines.addWidget(self._superseded)


class StreamingView(QWidget):
    """Shows the reply that is still arriving, with the turn's announcements and progress."""

    def __init__(self, place: Callable[[str], PlacedText]) -> None:
        super().__init__()
        self._place = place
        self.reply = ReplyView()
        self.busy_with_calls = False
        self._announcements = Label(tone="warn", wrap=True)
        self._status = Label(tone="muted")
        self._bar = QProgressBar(textVisible=False, maximum=1000)
        self._bar.setFixedWidth(140)
        self._progress = frame(row(self._status, self._bar, STRETCH, spacing=10))
        self.setLayout(column(self._announcements, self.reply, self._progress, spacing=6))

    def present(self, live: StreamBuffer | None) -> None:
        """Show what has been streamed so far. None means that another process is running the turn."""
        elsewhere = live is None
        live = live or StreamBuffer()
        self._announcements.set_text("\n".join(live.announcements))
        self._announcements.setVisible(bool(live.announcements))
        self.reply.show_reasoning("Thought" if live.text else "Thinking…", live.reasoning)
        self.reply.answer.present(self._place(_UNFINISHED_PLACEMENT.sub("", live.text)))
        self.reply.answer.setVisible(bool(live.text))
        self.reply.setVisible(bool(live.text or live.reasoning))
        fraction = live.progress.fraction if live.progress else None
        status = live.progress.text if live.progress else "Running in another process" if elsewhere else "Working"
        self._status.set_text(f"{status}…" if fraction is None else f"{status}, {fraction:.0%}")
        self._bar.setVisible(fraction is not None)
        self._bar.setValue(round((fraction or 0) * 1000))
        self._progress.setVisible(not (live.text or live.reasoning or self.busy_with_calls))

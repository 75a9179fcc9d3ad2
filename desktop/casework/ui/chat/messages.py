"""The analyst's question, the model's reply, and text that stays folded until it is wanted."""

import math

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QWidget

from casework.records.claim_wording import remarks, tally
from casework.records.claims import Assessment
from casework.records.wording import counted
from casework.ui.chat.prose import Answer, Prose
from casework.ui.kit import theme
from casework.ui.kit.banner import Banner
from casework.ui.kit.controls import STRETCH, Handler, button, column, empty, frame, literal, row

_PADDING = 12


class Bubble(QWidget):
    """What the analyst typed, as wide as it needs, up to most of the pane."""

    def __init__(self, text: str) -> None:
        super().__init__()
        prose = Prose("Question")
        prose.document().setDefaultFont(theme.font(14))
        prose.say(text)
        measure = prose.document().clone(self)
        measure.setTextWidth(-1)
        self._natural = math.ceil(measure.idealWidth()) + 2 * _PADDING + 4
        self._box = frame(row(prose, margins=(_PADDING, 9, _PADDING, 9)), "bubble")
        self._box.setMaximumWidth(self._natural)
        self._row = row(STRETCH, margins=(0, 0, 0, 2))
        self._row.addWidget(self._box, 1000)
        self.setLayout(self._row)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._box.setMaximumWidth(min(self._natural, self.width() * 85 // 100))


class Fold(QWidget):
    def __init__(self, content: QWidget) -> None:
        super().__init__()
        self._title = ""
        self._content = content
        self._toggle = button("", self._flip, "link", "muted")
        self.setLayout(column(self._toggle, content, spacing=4))
        content.hide()

    def entitle(self, title: str) -> None:
        self._title = title
        self._toggle.setText(literal(f"{'▸' if self._content.isHidden() else '▾'} {title}"))

    def _flip(self) -> None:
        self._content.setVisible(self._content.isHidden())
        self.entitle(self._title)


class Aside(Fold):
    """Plain text that is on the record but seldom wanted, such as the model's reasoning."""

    def __init__(self, title: str, text: str) -> None:
        self._prose, self._text = Prose(title), ""
        super().__init__(frame(row(self._prose, margins=(12, 8, 12, 8)), "banner"))
        self.present(title, text)

    def present(self, title: str, text: str) -> None:
        self.entitle(title)
        if text != self._text:
            self._text = text
            self._prose.say(text)


class Reply(QWidget):
    """One message of the model: its reasoning, its text, what the check found, and the cards of its calls."""

    def __init__(self) -> None:
        super().__init__()
        self.answer = Answer()
        self.cards: QBoxLayout = column(spacing=6)
        self._summary = column()
        self._checked: object = None
        self._thoughts: Aside | None = None
        self._superseded: Fold | None = None
        self._lines = column(self.answer, self._summary, self.cards, spacing=6)
        self.setLayout(self._lines)

    def think(self, title: str, reasoning: str) -> None:
        if reasoning and self._thoughts is None:
            self._thoughts = Aside(title, "")
            self._lines.insertWidget(0, self._thoughts)
        if self._thoughts is not None:
            self._thoughts.present(title, reasoning)
            self._thoughts.setVisible(bool(reasoning))

    def present_check(self, text: str, assessment: Assessment, follow_up: Handler | None) -> None:
        if self._checked == (assessment, follow_up is None):
            return
        self._checked = (assessment, follow_up is None)
        self.answer.present(text, assessment.claims)
        empty(self._summary)
        verdicts = {claim.verdict for claim in assessment.claims}
        warns = any(verdict.warns for verdict in verdicts)
        if verdicts or assessment.caveats:
            tone = "warn" if warns or assessment.caveats else ""
            action = ("Ask to check it", follow_up) if warns and follow_up else None
            self._summary.addWidget(Banner(tone, tally(assessment), *remarks(assessment), action=action))

    def supersede(self, assessment: Assessment) -> None:
        """Fold this version away under a later one. It stays on record, and one click opens it."""
        if self._superseded is None:
            self._lines.removeItem(self._summary)
            self._superseded = Fold(frame(column(self.answer, self._summary, margins=(14, 2, 0, 4))))
            self._superseded.entitle(
                f"An earlier answer had {counted(len(assessment.unsupported), 'value')} in no evidence"
            )
            self._lines.addWidget(self._superseded)

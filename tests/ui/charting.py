"""Mouse actions for tests of the histogram and the Graph."""

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from casework.workspace.memory import CaseMemory
from tests.support.window_driver import LEFT


def open_graph(hands, desk):
    """Open the Graph tab, and return its view with the memory of the driver's case."""
    hands.session.go(desk.case)
    hands.window.tabs.setCurrentWidget(hands.window.graph)
    return hands.window.graph.content, CaseMemory(desk.workspace, desk.case)


def drag(hands, widget, start, end):
    hands.qtbot.mousePress(widget, LEFT, pos=start)
    hands.qtbot.mouseMove(widget, end)
    hands.qtbot.mouseRelease(widget, LEFT, pos=end)


def scroll(widget, point, notches):
    where = QPointF(point), QPointF(widget.mapToGlobal(point))
    plain = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase, False
    QApplication.sendEvent(widget, QWheelEvent(*where, QPoint(), QPoint(0, 120 * notches), *plain))


def accessible_text(cards):
    return "\n".join(card.accessible_text for card in cards.cards)


def click_piece(hands, cards, text):
    row, box = next((r, p.box) for r in range(len(cards.cards)) for p in cards.placed(r) if p.piece.text == text)
    hands.qtbot.mouseClick(cards.viewport(), LEFT, pos=(cards.origin(row) + box.center()).toPoint())


def requests_for_evidence(hands):
    wanted = []
    hands.session.evidence_wanted.connect(lambda *citation: wanted.append(citation))
    return wanted

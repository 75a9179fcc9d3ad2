"""The widget that draws the graph and handles the mouse and the keyboard."""

from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

from casework.ui.graph import painting
from casework.ui.graph.details import sentence
from casework.ui.graph.scene import GraphScene
from casework.ui.widgets import theme
from casework.ui.widgets.controls import as_tooltip

ZOOM_STEP = 1.25
_MIN_ZOOM, _MAX_ZOOM = 0.1, 3.0
_MARGIN, _PAN_STEP = 14, 40
_DIRECTIONS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1, Qt.Key.Key_Up: -1j, Qt.Key.Key_Down: 1j}
_HELP = (
    "Arrow keys select an entity, and Space moves through its relations. E opens the evidence, Enter edits, "
    "and F shows only the neighbours. + and − zoom, 0 shows everything, and Shift with an arrow key moves the view."
)


class GraphCanvas(QWidget):
    """Draws a `GraphScene`, and lets the analyst pan, zoom, drag cards and select items."""

    chose = Signal()
    # The analyst has finished dragging.
    rearranged = Signal()
    activated = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.scene = GraphScene()
        # The id of the selected entity or relation.
        self.chosen: str | None = None
        self.zoom, self._origin = 1.0, 0j
        # The whole scene is kept in view until the analyst pans or zooms.
        self._fitting = True
        self._pressed: complex | None = None
        self._held: str | None = None
        self.dragging = False
        self._entity: str | None = None
        self.setMinimumHeight(90)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleDescription(_HELP)
        self.choose(None)

    def present(self, scene: GraphScene) -> None:
        self.scene = scene
        if self._fitting and not self.chosen:
            self.fit()
        self.choose(self.chosen)

    def choose(self, item: str | None) -> None:
        self.chosen = item if item in self.scene.entities or item in self.scene.relations else None
        if self.chosen not in self.scene.relations:
            self._entity = self.chosen
        self.setAccessibleName(f"Graph: {sentence(self.scene, self.chosen)}" if self.chosen else "Graph of entities")
        self.chose.emit()
        self.update()

    def on_screen(self, point: complex) -> complex:
        return self._origin + point * self.zoom

    def fit(self) -> None:
        bounds = self.scene.bounds()
        room = (self.width() - 2 * _MARGIN) / bounds.size.real, (self.height() - 2 * _MARGIN) / bounds.size.imag
        self.zoom = max(min(*room, 1.0), _MIN_ZOOM)
        self._origin, self._fitting = self._middle - bounds.centre * self.zoom, True
        self.update()

    def zoom_by(self, factor: float, pivot: complex | None = None) -> None:
        if pivot is None:
            pivot = self.on_screen(self.scene.box_of(self.chosen).centre) if self.chosen else self._middle
        before, self.zoom = self.zoom, min(max(self.zoom * factor, _MIN_ZOOM), _MAX_ZOOM)
        self._pan((self._origin - pivot) * (self.zoom / before - 1))

    def reveal(self, item: str) -> None:
        """Select an item, and pan just far enough to make it visible."""
        self.choose(item)
        box = self.scene.box_of(item).grown(_MARGIN)
        near, far = self.on_screen(box.corner), self.on_screen(complex(box.right, box.bottom))
        across = max(-near.real, 0) or min(self.width() - far.real, 0)
        self._origin += complex(across, max(-near.imag, 0) or min(self.height() - far.imag, 0))

    def resizeEvent(self, event: QResizeEvent) -> None:
        # A click opens the details, which makes the canvas shorter. The clicked item must not move because of that.
        if self._fitting and (not self.chosen or event.size().width() != event.oldSize().width()):
            self.fit()
        elif self.chosen and event.size().height() < event.oldSize().height():
            self.reveal(self.chosen)

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(0, 0, self.width(), 1, theme.colour("accent" if self.hasFocus() else "border"))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(painting.to_point(self._origin))
            painter.scale(self.zoom, self.zoom)
            painting.paint(painter, self.scene, self.zoom, self.chosen)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            item = self._item_at(_complex(QPointF(event.pos())))
            text = sentence(self.scene, item) if item and item not in self.scene.frames else ""
            QToolTip.showText(event.globalPos(), as_tooltip(text), self)
            return True
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(ZOOM_STEP ** (event.angleDelta().y() / 120), _complex(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = _complex(event.position())
        self._held = self._item_at(self._pressed) if event.button() != Qt.MouseButton.MiddleButton else None
        if event.button() == Qt.MouseButton.RightButton:
            # The context menu that opens next receives the release event.
            self._pressed = None
            self.choose(self._held)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed is None:
            return
        by = _complex(event.position()) - self._pressed
        if self.dragging or abs(by) >= QApplication.startDragDistance():
            self.dragging, self._pressed = True, self._pressed + by
            self.setCursor(Qt.CursorShape.ClosedHandCursor)
            if self._held and self._held in self.scene.boxes:
                self.scene.move(self._held, by / self.zoom)
                by = 0
            self._pan(by)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        dragged, clicked = self.dragging, self._pressed is not None and event.button() == Qt.MouseButton.LeftButton
        self.dragging, self._pressed = False, None
        self.unsetCursor()
        if dragged:
            self.rearranged.emit()
        elif clicked:
            self.choose(self._held)

    def mouseDoubleClickEvent(self, _: QMouseEvent) -> None:
        if self.chosen:
            self.activated.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        match Qt.Key(event.key()):
            case key if key in _DIRECTIONS and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._pan(-_DIRECTIONS[key] * _PAN_STEP)
            case key if key in _DIRECTIONS and self.scene.entities:
                self.reveal(self._nearest_entity(_DIRECTIONS[key]))
            case Qt.Key.Key_Space:
                self._next_relation()
            case Qt.Key.Key_Plus | Qt.Key.Key_Equal | Qt.Key.Key_Minus as key:
                self.zoom_by(1 / ZOOM_STEP if key == Qt.Key.Key_Minus else ZOOM_STEP)
            case Qt.Key.Key_0:
                self.fit()
            case _:
                event.ignore()

    @property
    def _middle(self) -> complex:
        return complex(self.width(), self.height()) / 2

    def _pan(self, by: complex) -> None:
        self._origin, self._fitting = self._origin + by, False
        self.update()

    def _item_at(self, point: complex) -> str | None:
        return self.scene.at((point - self._origin) / self.zoom, 4 / self.zoom)

    def _nearest_entity(self, direction: complex) -> str:
        """Return the nearest entity in a direction. Distance to the side counts twice as much as distance ahead."""
        if self.chosen is None:
            return next(iter(self.scene.entities))
        here = self.scene.box_of(self.chosen).centre
        offsets = {name: (self.scene.boxes[name].centre - here) / direction for name in self.scene.entities}
        ahead = {name: offset.real + 2 * abs(offset.imag) for name, offset in offsets.items() if offset.real > 1}
        return min(ahead, key=ahead.__getitem__, default=self.chosen)

    def _next_relation(self) -> None:
        if self._entity in self.scene.entities:
            own = [r.id for r in self.scene.relations.values() if self._entity in (r.subject, r.target)]
            ring = [self._entity, *own]
            self.reveal(ring[(ring.index(self.chosen) + 1) % len(ring) if self.chosen in ring else 0])


def _complex(point: QPointF) -> complex:
    return complex(point.x(), point.y())

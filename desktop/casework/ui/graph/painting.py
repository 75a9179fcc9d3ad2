"""Paint the cards, frames and arrows of the graph. Kinds and verdicts are shown as text as well as colour."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath, QPen

from casework.records.formatting import counted, shortened, visible
from casework.records.memory import Entity, EntityGraph, EntityVerdict
from casework.ui.graph.geometry import Box
from casework.ui.graph.scene import UNRELATED, Arrow, GraphScene, NodeSizes
from casework.ui.memory.forms import KINDS
from casework.ui.memory.phrases import defanged
from casework.ui.widgets import theme

# For each verdict: a sign, the colour of the text and the border, and the fill colour.
VERDICTS = {
    EntityVerdict.UNKNOWN: ("", "muted", "page"),
    EntityVerdict.BENIGN: ("✓", "good", "good_soft"),
    EntityVerdict.SUSPICIOUS: ("?", "warn", "warn_soft"),
    EntityVerdict.MALICIOUS: ("✗", "bad", "bad_soft"),
}
_CARD_HEIGHT, _WIDEST_CARD, _LABEL_HEIGHT, _WIDEST_LABEL, _PAD = 38, 148, 16, 104, 8
# Below this zoom two lines are too small to read, so a card has one line in a larger font.
_ONE_LINE_BELOW = 0.68
_FADED = 0.45


def kind_and_verdict(entity: Entity) -> str:
    verdict = "" if entity.verdict is EntityVerdict.UNKNOWN else f" · {entity.verdict}"
    return KINDS[entity.kind] + verdict


def measure(graph: EntityGraph) -> NodeSizes:
    value, small, label = (QFontMetricsF(font) for font in (theme.font(11, mono=True), theme.font(10), theme.font(11)))
    cards, labels = {}, {}
    for entity in graph.entities:
        needed = max(
            value.horizontalAdvance(_line(defanged(entity))), small.horizontalAdvance(kind_and_verdict(entity))
        )
        cards[entity.id] = complex(min(int(needed) + 2 * _PAD + 2, _WIDEST_CARD), _CARD_HEIGHT)
    for text in {relation.label for relation in graph.relations}:
        labels[text] = complex(min(int(label.horizontalAdvance(_line(text))) + 8, _WIDEST_LABEL), _LABEL_HEIGHT)
    return NodeSizes(cards, labels)


def to_point(point: complex) -> QPointF:
    return QPointF(point.real, point.imag)


def paint(painter: QPainter, scene: GraphScene, zoom: float, chosen: str | None) -> None:
    """Paint the scene. Fade everything that is not connected to the selected entity or relation."""
    touching = {each.id: each for each in scene.relations.values() if chosen in (each.id, each.subject, each.target)}
    near = {chosen, *(end for each in touching.values() for end in (each.subject, each.target))}
    highlighted = [arrow for arrow in scene.arrows if any(each.id in touching for each in arrow.relations)]
    rest = [arrow for arrow in scene.arrows if arrow not in highlighted]
    background = _FADED if touching else 1
    for name, members in scene.frames.items():
        caption = "No relations shown" if name == UNRELATED else counted(len(members), "entity", "entities")
        _rounded_box(painter, scene.boxes[name], "well", QPen(theme.colour("border")), 9)
        _write(painter, _rect(scene.boxes[name]).adjusted(_PAD, 6, 0, 0), caption, theme.font(11), "muted")
    for arrows, opacity, colour in ((rest, background, "muted"), (highlighted, 1, "accent")):
        painter.setOpacity(opacity)
        for arrow in arrows:
            _arrow(painter, scene, arrow, theme.colour(colour))
    for arrow in rest:
        if arrow.route.label_at:
            _label(painter, scene.label(arrow), arrow, "page", "muted", background)
    for name, entity in scene.entities.items():
        _card(painter, scene.boxes[name], entity, zoom, name == chosen, 1 if name in near else background)
    for arrow in highlighted:
        if arrow.route.label_at or chosen in scene.relations:
            _label(painter, scene.label(arrow), arrow, "accent_soft", "accent", 1)


def _line(text: str) -> str:
    text = " ".join(text.split())
    # The end of a path or a domain is the most useful part, so the middle is removed.
    return visible(text if len(text) <= 80 else shortened(text, 40) + text[-40:])


def _rect(box: Box) -> QRectF:
    return QRectF(box.left, box.top, box.size.real, box.size.imag)


def _rounded_box(painter: QPainter, box: Box, fill: str, border: QPen | Qt.PenStyle, radius: float) -> None:
    painter.setPen(border)
    painter.setBrush(theme.colour(fill))
    painter.drawRoundedRect(_rect(box), radius, radius)


def _write(painter: QPainter, area: QRectF, text: str, font: QFont, colour: str, *, centred: bool = False) -> None:
    # Font hinting gives correct spacing at only one zoom level.
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    painter.setFont(font)
    painter.setPen(theme.colour(colour))
    text = QFontMetricsF(font).elidedText(text, Qt.TextElideMode.ElideMiddle, area.width())
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter if centred else Qt.AlignmentFlag.AlignLeft, text)


def _card(painter: QPainter, box: Box, entity: Entity, zoom: float, chosen: bool, opacity: float) -> None:
    sign, tone, fill = VERDICTS[entity.verdict]
    painter.setOpacity(1)
    _rounded_box(painter, box, "page", QPen(theme.colour("accent"), 2) if chosen else Qt.PenStyle.NoPen, 7)
    painter.setOpacity(opacity)
    border = QPen(theme.colour("accent"), 2) if chosen else QPen(theme.colour(tone if sign else "edge"))
    _rounded_box(painter, box, fill, border, 7)
    inside, value = _rect(box).adjusted(_PAD, 4, -_PAD, -3), _line(defanged(entity))
    if zoom < _ONE_LINE_BELOW:
        area = inside.adjusted(-5, 0, 5, 0)
        _write(painter, area, f"{sign} {value}".strip(), theme.font(14), "text", centred=True)
    else:
        _write(painter, inside, kind_and_verdict(entity), theme.font(10), tone)
        _write(painter, inside.adjusted(0, 14, 0, 0), value, theme.font(11, mono=True), "text")


def _arrow(painter: QPainter, scene: GraphScene, arrow: Arrow, colour: QColor) -> None:
    curve = scene.curve(arrow)
    direction = (curve.end - curve.control) or 1
    direction /= abs(direction)
    path = QPainterPath(to_point(curve.start))
    path.quadTo(to_point(curve.control), to_point(curve.end - 6 * direction))
    painter.strokePath(path, QPen(colour, 1.1))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(colour)
    painter.drawPolygon([to_point(curve.end - corner * direction) for corner in (1, 9 + 3.6j, 9 - 3.6j)])


def _label(painter: QPainter, box: Box, arrow: Arrow, fill: str, colour: str, opacity: float) -> None:
    painter.setOpacity(1)
    _rounded_box(painter, box, fill, Qt.PenStyle.NoPen, 4)
    painter.setOpacity(opacity)
    _write(painter, _rect(box), _line(arrow.relations[0].label), theme.font(11), colour, centred=True)

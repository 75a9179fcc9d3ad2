"""The meter in the composer that shows how full the context window is."""

from itertools import accumulate

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QWidget

from casework.records.updates import ContextUsed
from casework.ui.session import WindowSession
from casework.ui.widgets import theme
from casework.ui.widgets.controls import ElidedLabel, as_tooltip, row

# The label and the colour of each part of a request.
_PARTS = {
    "instructions": ("Instructions", "muted"),
    "tools": ("Tool schemas", "violet"),
    "memory": ("Case memory", "good"),
    "history": ("Conversation", "accent_fill"),
}


class _Bar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedSize(44, 6)
        self.shares = [0.0] * len(_PARTS)

    def paintEvent(self, _: QPaintEvent) -> None:
        outline = QPainterPath()
        outline.addRoundedRect(QRectF(self.rect()), 3, 3)
        layers = zip(
            [*accumulate(self.shares), 1.0], [*(colour for _, colour in _PARTS.values()), "border"], strict=True
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setClipPath(outline)
            for share, colour in reversed(list(layers)):
                painter.fillRect(QRectF(0, 0, self.width() * share, self.height()), theme.colour(colour))


class ContextMeter(QWidget):
    """A bar and a percentage that show how much of the context window the last request used."""

    def __init__(self, session: WindowSession) -> None:
        super().__init__()
        self._session = session
        self._metered: ContextUsed | None = None
        self._bar, self._usage = _Bar(), ElidedLabel(tone="muted")
        self.setLayout(row(self._bar, self._usage))
        session.changed.connect(self._update)
        session.streamed.connect(self._update)
        self._update()

    def _update(self) -> None:
        used = self._session.live.context
        for widget in (self._bar, self._usage):
            widget.setVisible(used is not None)
        if used is not None and used != self._metered:
            self._metered = used
            self._bar.shares = [getattr(used, part) / used.window for part in _PARTS]
            self._bar.update()
            assumed = ", assumed" if used.assumed else ""
            self._usage.set_text(f"{used.total / used.window:.0%} of {used.window / 1024:.0f}k{assumed}")
            lines = [f"{words}: {getattr(used, part):,}" for part, (words, _) in _PARTS.items()]
            lines += [f"Reserved for the reply: {used.reserve:,}", f"Context window: {used.window:,}, {used.source}"]
            lines += ["Set the real size of the context window in the model settings."] if used.assumed else []
            self.setToolTip(as_tooltip("\n".join(["Estimated tokens in the last request", *lines])))
            self._usage.setToolTip("")
            self.setAccessibleDescription(". ".join(lines))

"""Show raw output as a table, a JSON tree, an image or hex. Each view is built only when it is chosen."""

import json
from typing import Any

from PySide6.QtCore import QBuffer, QByteArray
from PySide6.QtGui import QImage, QImageReader, QPixmap
from PySide6.QtWidgets import QScrollArea, QTreeWidget, QTreeWidgetItem, QWidget

from casework.records.errors import UsageError
from casework.records.formatting import byte_size, counted
from casework.ui.evidence.lines import LineView
from casework.ui.widgets import theme
from casework.ui.widgets.controls import ElidedLabel, Label, button, column, frame, restyle, row
from casework.ui.widgets.grid import GridView, cell_text
from casework.ui.widgets.tasks import TaskRunner
from casework.workspace import EvidenceViewer, in_thread

_LARGEST_IMAGE = 50 * 10**6
# Only raster formats are allowed, because an SVG can refer to other files.
_IMAGE_FORMATS = (b"png", b"jpeg", b"gif", b"bmp")
_HEX_ROW, _HEX_PAGE = 8, 8192
_ONLY_THE_START = ", from the start of a longer output"


def _captioned(view: QWidget, caption: str) -> QWidget:
    return frame(column(view, ElidedLabel(caption, tone="muted"), spacing=6))


async def table(evidence: EvidenceViewer, _: TaskRunner) -> QWidget:
    grid, whole = await evidence.table()
    view = GridView("Output as a table")
    view.present(grid)
    return _captioned(view, counted(len(grid.rows), "row") + ("" if whole else _ONLY_THE_START))


async def json_tree(evidence: EvidenceViewer, _: TaskRunner) -> QWidget:
    documents, whole = await evidence.json()
    view = QTreeWidget()
    view.setUniformRowHeights(True)
    restyle(view, role="boxed")
    view.setAccessibleName("Output as JSON")
    view.setFont(theme.font(12, mono=True))
    view.setHeaderLabels(["Key", "Value"])
    view.setColumnWidth(0, 170)
    unexpanded: dict[QTreeWidgetItem, Any] = {}

    def fill(parent: QTreeWidgetItem, value: Any) -> None:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            nested = isinstance(inner, dict | list) and bool(inner)
            text = counted(len(inner), "item") if nested else inner if isinstance(inner, str) else json.dumps(inner)
            item = QTreeWidgetItem(parent, [cell_text(str(key)), cell_text(text)])
            if nested:
                unexpanded[item] = inner
                item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)

    view.itemExpanded.connect(lambda item: fill(item, unexpanded.pop(item, ())))
    single = len(documents) == 1 and isinstance(documents[0], dict | list)
    fill(view.invisibleRootItem(), documents[0] if single else documents)
    return _captioned(view, counted(len(documents), "document") + ("" if whole else _ONLY_THE_START))


async def image(evidence: EvidenceViewer, _: TaskRunner) -> QWidget:
    """Return a view of the output as an image. Raise `UsageError` if it is too large or not an image."""
    if evidence.blob.size > _LARGEST_IMAGE:
        raise UsageError(f"This output is over the limit of {byte_size(_LARGEST_IMAGE)} for an image.")
    picture = await in_thread(_decode_image, await evidence.picture())
    label = Label()
    label.setAccessibleName("Output as an image")
    label.setPixmap(QPixmap.fromImage(picture))
    area = QScrollArea()
    area.setWidget(label)
    return _captioned(area, f"{picture.width():,} × {picture.height():,} pixels")


def _decode_image(data: bytes) -> QImage:
    for kind in _IMAGE_FORMATS:
        buffer = QBuffer()
        buffer.setData(QByteArray(data))
        reader = QImageReader(buffer, QByteArray(kind))
        reader.setAutoDetectImageFormat(False)
        if reader.canRead() and not (picture := reader.read()).isNull():
            return picture
    raise UsageError("This output is not a PNG, JPEG, GIF or BMP image that can be shown.")


async def hex_dump(evidence: EvidenceViewer, tasks: TaskRunner) -> QWidget:
    view, status, offset = LineView("Output as hex"), ElidedLabel(tone="muted"), 0
    view.wrap(False)

    async def move(by: int) -> None:
        nonlocal offset
        data = await evidence.bytes_at(offset + by, _HEX_PAGE)
        offset += by
        view.present([_hex_line(offset + at, data[at : at + _HEX_ROW]) for at in range(0, len(data), _HEX_ROW)])
        status.set_text(f"Bytes {offset:,}–{offset + len(data):,} of {evidence.blob.size:,}")
        back.setEnabled(offset > 0)
        forward.setEnabled(offset + len(data) < evidence.blob.size)

    back = button("‹", lambda: tasks.replace(evidence, move(-_HEX_PAGE)), "small")
    forward = button("›", lambda: tasks.replace(evidence, move(_HEX_PAGE)), "small")
    view.destroyed.connect(lambda: tasks.replace(evidence, None))
    await move(0)
    return frame(column(view, row(back, forward, status, spacing=6), spacing=6))


def _hex_line(offset: int, data: bytes) -> str:
    letters = "".join(chr(byte) if 32 <= byte < 127 else "." for byte in data)
    return f"{offset:08x}  {data.hex(' '):<{_HEX_ROW * 3}} {letters}"


VIEWS = {"Table": table, "JSON": json_tree, "Image": image, "Hex": hex_dump}

"""Draw the app's icon in each system's format, from one SVG file."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from contents import ROOT

SOURCE = ROOT / "resources" / "icons" / "casework.svg"


def draw(path: Path, size: int) -> None:
    """Write the icon in the format that the path's extension names. Raises `OSError` if Qt cannot write it."""
    image = QImage(size, size, QImage.Format.Format_ARGB32)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(str(SOURCE)).render(painter)
    path.parent.mkdir(parents=True, exist_ok=True)
    if not image.save(str(path)):
        raise OSError(f"Qt cannot write {path}")

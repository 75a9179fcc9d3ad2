"""A page of a tab whose content is imported and built only when it is first needed, which keeps launch quick."""

from collections.abc import Callable
from typing import Generic, TypeVar

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from casework.ui.widgets.controls import column

W = TypeVar("W", bound=QWidget)


class LazyPage(QWidget, Generic[W]):
    """Holds the widget that `build` makes, from the moment that the page is shown or `content` is used."""

    def __init__(self, build: Callable[[], W]) -> None:
        super().__init__()
        self._build = build
        self._content: W | None = None

    @property
    def is_built(self) -> bool:
        return self._content is not None

    @property
    def content(self) -> W:
        if self._content is None:
            self._content = self._build()
            self.setLayout(layout := column(self._content))
            self.setFocusProxy(self._content)
            self._content.setVisible(True)
            # Qt does not apply a layout that is set while the page is being shown.
            layout.activate()
        return self._content

    def showEvent(self, _: QShowEvent) -> None:
        self.setFocusProxy(self.content)

"""The data of a card, and the Qt model that holds a list of cards."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec import Struct
from PySide6.QtCore import QAbstractListModel, QObject, Qt

from casework.ui.memory.flow_layout import FlowLine
from casework.ui.widgets.controls import Handler
from casework.ui.widgets.grid import Index

ENTER = "Enter"


@dataclass(frozen=True)
class CardAction:
    """A command that a card offers, with its menu text and its key."""

    text: str
    run: Handler = field(compare=False)
    key: str = ""


class MemoryCard(Struct, frozen=True):
    """The content and the commands of one row of a `CardList`."""

    key: str
    lines: Sequence[FlowLine]
    commands: Sequence[CardAction] = ()
    # Adjacent cards with the same frame share one border. An empty string means no border.
    frame: str = ""
    warns: bool = False
    tip: str = ""

    @property
    def accessible_text(self) -> str:
        return " ".join(
            each.text for line in self.lines for each in (*line.pieces, *line.aside) if each.style != "offer"
        )


class CardModel(QAbstractListModel):
    """Holds the only list of the cards.

    Qt measures rows while it removes them, and a row with no card would crash it.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.cards: list[MemoryCard] = []

    def replace(self, cards: list[MemoryCard]) -> None:
        self.beginResetModel()
        self.cards = cards
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return 0 if parent is not None and parent.isValid() else len(self.cards)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        return self.cards[index.row()].accessible_text if role == Qt.ItemDataRole.AccessibleTextRole else None

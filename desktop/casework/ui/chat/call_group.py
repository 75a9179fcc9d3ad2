"""The many calls of a command, folded into one line. Those that are running or did not succeed stay in view."""

from collections.abc import Callable
from itertools import takewhile

from PySide6.QtWidgets import QWidget

from casework.records.calls import Call
from casework.records.wording import counted
from casework.ui.chat.call_card import CallCard
from casework.ui.kit.controls import button, column, literal


class CallGroup(QWidget):
    def __init__(self, card_for: Callable[[Call], CallCard]) -> None:
        super().__init__()
        self._card_for = card_for
        self._calls: dict[str, Call] = {}
        self._cards: dict[str, CallCard] = {}
        self._open = False
        self._toggle = button("", self._flip, "link", "muted")
        self._lines = column(self._toggle, spacing=6)
        self.setLayout(self._lines)

    def present(self, call: Call) -> None:
        if self._calls.get(call.id) != call:
            self._calls[call.id] = call
            self._place(call)
            self._entitle()

    def _place(self, call: Call) -> None:
        """A card is made only once it is to be seen, since there can be hundreds."""
        wanted = self._open or not call.status.succeeded
        if card := self._cards.get(call.id):
            card.present(call)
            card.setVisible(wanted)
        elif wanted:
            before = sum(each in self._cards for each in takewhile(call.id.__ne__, self._calls))
            self._cards[call.id] = card = self._card_for(call)
            self._lines.insertWidget(before + 1, card)

    def _entitle(self) -> None:
        first, last = next(iter(self._calls)), next(reversed(self._calls))
        span = first if first == last else f"{first} to {last}"
        self._toggle.setText(literal(f"{'▾' if self._open else '▸'} {counted(len(self._calls), 'call')}, {span}"))

    def _flip(self) -> None:
        self._open = not self._open
        for call in self._calls.values():
            self._place(call)
        self._entitle()

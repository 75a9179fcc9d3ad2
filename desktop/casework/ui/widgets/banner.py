"""A banner for messages that stay visible."""

from PySide6.QtWidgets import QFrame, QPlainTextEdit

from casework.ui.widgets.controls import Handler, Label, button, column, restyle, row

_MOST_LINES = 5


class Banner(QFrame):
    """Shows a headline and details in a coloured box, with an optional action link."""

    def __init__(self, tone: str, headline: str, *details: str, action: tuple[str, Handler] | None = None) -> None:
        super().__init__()
        restyle(self, role="banner", tone=tone)
        lines = column(spacing=3)
        for index, text in enumerate(filter(None, (headline, *details))):
            if text.count("\n") >= _MOST_LINES:
                text, _, listed = text.partition("\n")
                lines.addWidget(Label(text, wrap=True))
                lines.addWidget(_scrolling_list(text, listed))
                continue
            label = Label("", *(("strong", tone) if headline and not index else ()), wrap=True)
            label.set_text(text)
            lines.addWidget(label)
        layout = row(spacing=12, margins=(12, 8, 12, 8))
        layout.addLayout(lines, 1)
        if action:
            layout.addWidget(button(*action, role="link"))
        self.setLayout(layout)


def _scrolling_list(name: str, text: str) -> QPlainTextEdit:
    box = QPlainTextEdit(text)
    restyle(box, role="output")
    box.setAccessibleName(name)
    box.setReadOnly(True)
    box.setFixedHeight(_MOST_LINES * 17 + 16)
    return box

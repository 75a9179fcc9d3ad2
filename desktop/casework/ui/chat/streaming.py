"""The part of a running turn that is not saved yet."""

from PySide6.QtWidgets import QProgressBar, QWidget

from casework.ui.chat.messages import Reply
from casework.ui.kit.controls import STRETCH, Label, column, frame, row
from casework.ui.live import Live


class Streaming(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.reply = Reply()
        self.busy_with_calls = False
        self._announcements = Label(tone="warn", wrap=True)
        self._status = Label(tone="muted")
        self._bar = QProgressBar(textVisible=False, maximum=1000)
        self._bar.setFixedWidth(140)
        self._progress = frame(row(self._status, self._bar, STRETCH, spacing=10))
        self.setLayout(column(self._announcements, self.reply, self._progress, spacing=6))

    def present(self, live: Live | None) -> None:
        elsewhere = live is None
        live = live or Live()
        self._announcements.say("\n".join(live.announcements))
        self._announcements.setVisible(bool(live.announcements))
        self.reply.think("Thought" if live.text else "Thinking…", live.reasoning)
        self.reply.answer.present(live.text)
        self.reply.answer.setVisible(bool(live.text))
        self.reply.setVisible(bool(live.text or live.reasoning))
        fraction = live.progress.fraction if live.progress else None
        status = live.progress.text if live.progress else "Running in another process" if elsewhere else "Working"
        self._status.say(f"{status}…" if fraction is None else f"{status}, {fraction:.0%}")
        self._bar.setVisible(fraction is not None)
        self._bar.setValue(round((fraction or 0) * 1000))
        self._progress.setVisible(not (live.text or live.reasoning or self.busy_with_calls))

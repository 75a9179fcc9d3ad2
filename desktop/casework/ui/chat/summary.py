"""The view of a conversation summary in the transcript."""

from collections.abc import Callable

from casework.records.conversations import Message
from casework.records.formatting import shortened
from casework.ui.chat.fact_html import FactLink
from casework.ui.chat.messages import Collapsible
from casework.ui.chat.text_view import AnswerView, TextView
from casework.ui.widgets.controls import button, column, frame
from casework.workspace import Citation, Transcript

_PAGE_SIZE = 40


class SummaryView(Collapsible):
    """A collapsed summary. It opens to show the text that the model is sent, and then the original messages."""

    def __init__(
        self, summary: Message, condensed: Callable[[], Transcript], cited: Callable[[Citation | FactLink], None]
    ) -> None:
        self._condensed, self._cited, self._shown = condensed, cited, 0
        text_view = TextView("Summary")
        text_view.set_text(summary.text)
        self._messages = column(spacing=6)
        self._more = button("Show the messages", self._expand, "link")
        super().__init__(frame(column(text_view, self._messages, self._more, margins=(12, 8, 12, 8)), "banner"))
        self.set_title(f"Messages up to {summary.condenses} were summarised for the model")

    def _expand(self) -> None:
        transcript = self._condensed()
        paragraphs = []
        for message in transcript.messages[self._shown : self._shown + _PAGE_SIZE]:
            calls = " ".join(f"[{call.id}]" for call in transcript.calls if call.message == message.id)
            paragraphs.append(
                f"**{message.id} {message.author}** {calls}\n\n{shortened(transcript.text_of(message).plain(), 4000)}"
            )
        self._shown += _PAGE_SIZE
        page = AnswerView()
        page.present("\n\n".join(paragraphs))
        page.cited.connect(self._cited)
        self._messages.addWidget(page)
        self._more.setText("Show more")
        self._more.setVisible(self._shown < len(transcript.messages))

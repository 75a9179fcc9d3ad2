"""The view of one turn in the transcript."""

from collections import Counter
from functools import partial
from itertools import pairwise

from PySide6.QtWidgets import QApplication, QWidget

from casework.records.calls import Author, Call
from casework.records.claims import remark
from casework.records.conversations import Message, StopReason, TurnRecord
from casework.records.formatting import counted, duration
from casework.records.placed_facts import PlacedText
from casework.ui.chat.call_card import CallCard, CallGroup
from casework.ui.chat.fact_html import FactCommand, FactLink
from casework.ui.chat.messages import (
    AssignmentView,
    CollapsedNote,
    Collapsible,
    QuestionBubble,
    ReplyView,
    StreamingView,
)
from casework.ui.chat.summary import SummaryView
from casework.ui.event_links import open_citation
from casework.ui.session import WindowSession
from casework.ui.stream_buffer import StreamBuffer
from casework.ui.widgets.banner import Banner
from casework.ui.widgets.controls import (
    ElidedLabel,
    Handler,
    button,
    clear_layout,
    column,
    frame,
    on_selection_menu,
    restyle,
    row,
)
from casework.ui.widgets.statuses import STOP_REASONS
from casework.workspace import Citation, Transcript

CONTINUE = "Continue."
# This names no value. A value in the analyst's message would count as given, and would no longer be flagged.
CHECK_AGAIN = "Check the values of your last answer with tools, and correct whatever the evidence does not show."


class TurnView(QWidget):
    """Shows the question of a turn, each reply with its calls, and how the turn ended."""

    def __init__(self, session: WindowSession, turn: str) -> None:
        super().__init__()
        self.turn = turn
        self._session = session
        self._messages: dict[str, QWidget] = {}
        self._cards: dict[str, CallCard] = {}
        self._group: CallGroup | None = None
        self._assignments: dict[str, AssignmentView] = {}
        self._is_last = False
        self._streaming: StreamingView | None = None
        self._ended: object = None
        self._command = ""
        self._body = column(spacing=10)
        self._foot = column(spacing=8)
        self._shown: Transcript | None = None
        self._collapsed: Collapsible | None = None
        self._whole = frame(column(self._body, self._foot, spacing=6))
        self._outer = column(self._whole)
        self.setLayout(self._outer)

    @property
    def is_report(self) -> bool:
        """Return whether this is a command's report. A report appears all at once and is read from the top."""
        return self._group is not None or bool(self._assignments)

    @property
    def has_facts(self) -> bool:
        return bool(self._shown and any(message.id in self._shown.placed for message in self._shown.messages))

    def present(self, transcript: Transcript, *, last: bool) -> None:
        """Update the view from the saved records of this turn."""
        self._shown, turn = transcript, transcript.turns[0]
        self._is_last = last
        # To continue a command that the model has not answered in the conversation itself, it is sent again.
        answered = any(each.author is Author.MODEL and not each.assignment for each in transcript.messages)
        self._command = self._question if self._question.startswith("/") and not answered else ""
        texts = {message.id: transcript.text_of(message) for message in transcript.messages}
        self._present_messages(transcript, texts)
        for check in transcript.checks:
            if isinstance(reply := self._messages[check.message], ReplyView):
                follow_up = (
                    partial(self._ask, CHECK_AGAIN)
                    if last and check is transcript.checks[-1] and turn.stop_reason and turn.model
                    else None
                )
                reply.present_check(texts[check.message], check.result, follow_up)
                if check is not transcript.checks[-1]:
                    count = len(check.result.warnings) or len(check.result.caveats)
                    reply.supersede(f"An earlier answer had {counted(count, 'warning')}")
        self._collapse_replacements(transcript)
        self._present_calls(transcript)
        if turn.stop_reason is None:
            if self._streaming is None:
                self._streaming = StreamingView(self._place)
                self._streaming.reply.answer.cited.connect(self._open)
                self._foot.addWidget(self._streaming)
            self._streaming.busy_with_calls = any(not (call.ended_at or call.job) for call in transcript.calls)
            self.stream(self._session.live)
        elif self._ended != (turn, last):
            self._ended, self._streaming = (turn, last), None
            clear_layout(self._foot)
            self._add_footer(turn, last)

    def _collapse_replacements(self, transcript: Transcript) -> None:
        for before, message in pairwise(transcript.messages):
            is_replacement = message.author is Author.ASSEMBLED and not any(
                x.message == before.id for x in transcript.calls
            )
            is_replacement = is_replacement and not before.assignment
            if is_replacement and before.text.strip() and isinstance(reply := self._messages[before.id], ReplyView):
                reply.supersede("The model's corrections, which Casework put into the answer below")

    def stream(self, live: StreamBuffer) -> None:
        for call in live.calls.keys() & self._cards.keys():
            self._cards[call].advance(live.calls[call])
        if self._streaming is not None:
            self._streaming.present(live if live.turn == self.turn else None)

    def collapse(self) -> None:
        """Collapse this turn because its question was sent again. It stays in the ledger, and one click opens it."""
        if self._collapsed is None:
            self._collapsed = Collapsible(self._whole)
            self._collapsed.set_title("An earlier attempt at this question")
            self._outer.addWidget(self._collapsed)

    def copy(self) -> None:
        """Copy the answer to the clipboard. Add the claim check's warnings, because underlines are not copied."""
        if self._shown and self._shown.answer:
            checked = self._shown.assessment
            warnings = dict.fromkeys(filter(None, [*map(remark, checked.warnings), checked.basis.caveat]))
            warnings = warnings or dict.fromkeys(self._shown.placed_answer.warnings)
            QApplication.clipboard().setText(
                "\n\n".join([self._shown.placed_answer.plain(), *(f"Claim check: {each}" for each in warnings)])
            )

    def edit(self, *, last: bool = True) -> None:
        """Put the question in the composer. Only the last turn is replaced, because later turns use earlier ones."""
        self._session.edit_wanted.emit(self._question, self.turn if last else None)

    def retry(self) -> None:
        self._session.tasks.start(self._session.ask(self._question, self.turn))

    @property
    def _question(self) -> str:
        return self._shown.messages[0].text if self._shown and self._shown.messages else ""

    def choose(self, evidence: str) -> None:
        for each, card in self._cards.items():
            restyle(card, chosen=each == evidence)

    def _present_messages(self, transcript: Transcript, texts: dict[str, PlacedText]) -> None:
        claims = {check.message: check.result.claims for check in transcript.checks}
        for message in transcript.messages:
            group = self._assignment_view(message.assignment) if message.assignment else None
            if group and not group.was_opened:
                continue
            if message.id not in self._messages:
                self._messages[message.id] = widget = self._widget_for(message)
                (group.lines if group else self._body).addWidget(widget)
            if isinstance(view := self._messages[message.id], ReplyView):
                view.answer.present(texts[message.id], claims.get(message.id, ()))

    def _present_calls(self, transcript: Transcript) -> None:
        assignments = {message.id: message.assignment for message in transcript.messages}
        for call in transcript.calls:
            if call.message in self._messages or not assignments.get(call.message or ""):
                self._present_call(call)
        for title, calls in Counter(assignments.get(call.message or "") for call in transcript.calls).items():
            if title:
                self._assignments[title].set_title(f"{title} · {counted(calls, 'call')}")

    def _assignment_view(self, title: str) -> AssignmentView:
        if title not in self._assignments:
            self._assignments[title] = view = AssignmentView()
            view.set_title(title)
            view.opened.connect(self._present_again)
            self._body.addWidget(view)
        return self._assignments[title]

    def _present_again(self) -> None:
        if self._shown:
            self.present(self._shown, last=self._is_last)

    def _widget_for(self, message: Message) -> QWidget:
        if message.author is Author.ANALYST:
            return QuestionBubble(message.text)
        if message.author is Author.HARNESS and message.assignment:
            return CollapsedNote("What Casework asked the model", message.text)
        if message.author is Author.HARNESS:
            return CollapsedNote("Casework asked the model to correct that answer", message.text)
        if message.author is Author.JOB:
            return CollapsedNote("A background job has ended. The model was sent this message", message.text)
        if message.author is Author.SUMMARY and (case := self._session.case):
            return SummaryView(message, partial(case.condensed, message), self._open)
        reply = ReplyView()
        reply.show_reasoning(f"Thought for {duration(message.reasoning_ms)}", message.reasoning)
        reply.answer.setVisible(bool(message.text.strip()))
        reply.answer.cited.connect(self._open)
        selected = self._session.selected
        on_selection_menu(
            reply.answer, lambda menu, text: selected.emit(menu, text, reply.answer.citation_of_selection())
        )
        return reply

    def _present_call(self, call: Call) -> None:
        if call.message is None:
            if self._group is None:
                self._group = CallGroup(self._card_for)
                # The group goes below the command and above its report.
                self._body.insertWidget(1, self._group)
            self._group.present(call)
        elif call.id in self._cards:
            self._cards[call.id].present(call)
        else:
            owner = self._messages.get(call.message)
            (owner.cards if isinstance(owner, ReplyView) else self._body).addWidget(self._card_for(call))

    def _card_for(self, call: Call) -> CallCard:
        title = next((each.title for each in self._session.workspace.tools() if each.name == call.tool), call.tool)
        self._cards[call.id] = card = CallCard(call, title or "No name")
        card.opened.connect(lambda evidence: self._open(Citation(evidence)))
        if case := self._session.case:
            card.backgrounded.connect(case.move_to_background)
            card.cancelled.connect(lambda job: self._session.tasks.start(case.cancel(job)))
        return card

    def _add_footer(self, turn: TurnRecord, last: bool) -> None:
        assert turn.stop_reason is not None
        completed = turn.stop_reason is StopReason.COMPLETED
        if not completed:
            tone = "" if turn.stop_reason is StopReason.CANCELLED else "warn"
            action = ("Continue", lambda: self._ask(self._command or CONTINUE)) if last else None
            headline = f"Incomplete: {STOP_REASONS[turn.stop_reason].lower()}"
            self._foot.addWidget(Banner(tone, headline, turn.cause, action=action))
        tokens = turn.input_tokens + turn.output_tokens
        parts = {"for tool schemas": min(turn.schema_tokens, turn.input_tokens), "cached": turn.cached_tokens}
        shares = [f"{count:,} {words}" for words, count in parts.items() if count]
        facts = (
            "Completed" if completed else "",
            turn.cause if completed else "",
            counted(turn.steps, "step") if turn.model or turn.steps else "no model",
            counted(tokens, "token") + (f" ({', '.join(shares)})" if shares else "") if tokens else "",
            duration(turn.duration_ms) if turn.duration_ms else "",
            turn.model,
        )
        line = row(spacing=14)
        line.addWidget(ElidedLabel(" · ".join(filter(None, facts)), tone="muted"), 1)
        offers: dict[str, Handler] = {"Copy": self.copy} if self._shown and self._shown.answer else {}
        offers |= {"Edit": self.edit, "Retry": self.retry} if last else {"Ask again": partial(self.edit, last=False)}
        for text, offered in offers.items():
            line.addWidget(button(text, offered, "link", "muted"))
        self._foot.addLayout(line)

    def _ask(self, question: str) -> None:
        self._session.tasks.start(self._session.ask(question))

    def _place(self, text: str) -> PlacedText:
        case = self._session.case
        return case.facts().in_text(text) if case and "{{" in text else PlacedText(text)

    def _open(self, link: Citation | FactLink) -> None:
        if isinstance(link, Citation):
            self._session.tasks.replace(open_citation, open_citation(self._session, link))
        elif link.command is FactCommand.KEEP:
            self._session.finding_wanted.emit(link.fact.id)
        else:
            self._session.events_wanted.emit(link.fact.filter, "")

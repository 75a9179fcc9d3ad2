"""The pages that the middle pane shows when there is no conversation."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from casework.records.errors import CaseworkError
from casework.records.formatting import counted, shortened
from casework.records.settings import EMBEDDED
from casework.ui.case_actions import CaseActions
from casework.ui.session import WindowSession
from casework.ui.widgets.controls import STRETCH, Handler, Label, button, column, frame, row, scrolling


class _OptionCard(QWidget):
    def __init__(self, title: str, about: str, data: str, *actions: tuple[str, Handler], main: bool = False) -> None:
        super().__init__()
        self._in_use = Label("✓ In use", tone="good")
        buttons = [button(*action, "primary" if main and not number else "") for number, action in enumerate(actions)]
        buttons[0].setAccessibleDescription(f"{title}. {about} {data}")
        lines = (
            row(Label(title, "title"), STRETCH, self._in_use),
            Label(about, wrap=True),
            Label(data, tone="muted", wrap=True),
            STRETCH,
        )
        card = frame(column(*lines, row(*buttons, STRETCH), spacing=6, margins=(16, 12, 16, 12)), "card")
        self.setLayout(column(card))
        self.present(in_use=False)

    def present(self, *, in_use: bool) -> None:
        self._in_use.setVisible(in_use)


class WelcomePage(QWidget):
    """Shown when no case is open. It leads with opening logs and with the sample case. A model can wait."""

    def __init__(self, session: WindowSession, actions: CaseActions) -> None:
        super().__init__()
        self._session = session

        def settings(service: str) -> Handler:
            return partial(actions.start, partial(actions.open_settings, service=service))

        own = _OptionCard(
            "Your own logs",
            "Drop logs, mail, folders or archives anywhere on this window.",
            "Casework reads them, and tells you the incidents that it finds.",
            ("Open files…", partial(actions.start, actions.attach)),
            ("Open a folder…", partial(actions.start, partial(actions.attach, folder=True))),
            main=True,
        )
        sample = _OptionCard(
            "The sample case",
            "An intrusion across mail, Windows, Linux and the network.",
            "It needs no model or download.",
            ("Try the sample case", partial(actions.start, actions.demo)),
        )
        self._embedded = _OptionCard(
            "Built in",
            "No account is needed. Your first question starts a download of 3 to 6 GB.",
            "Case data stays on this computer.",
            ("Choose the model…", settings(EMBEDDED)),
        )
        self._local = _OptionCard(
            "A local server",
            "Ollama, LM Studio, llama.cpp or a similar server.",
            "Case data goes to that server. You are asked before an Ollama cloud model is used.",
            ("Connect a server…", settings("ollama")),
        )
        self._hosted = _OptionCard(
            "A hosted model",
            "Anthropic, OpenAI and others, with your own key.",
            "Case data goes to that company, after you agree for each case.",
            ("Enter a key…", settings("anthropic")),
        )
        starts, models = row(spacing=12), row(spacing=12)
        for line, choices in ((starts, (own, sample)), (models, (self._embedded, self._local, self._hosted))):
            for choice in choices:
                line.addWidget(choice, 1)
        self._kept = Label(tone="muted", wrap=True)
        self._kept.set_text(f"Cases are kept in {session.workspace.home.cases}. Casework sends no telemetry.")
        later = Label(
            "A model is needed only to ask questions. You can choose one now, or later.", tone="muted", wrap=True
        )
        later.setContentsMargins(0, 14, 0, 0)
        page = column(
            STRETCH,
            Label("Welcome to Casework", "headline"),
            starts,
            later,
            models,
            self._kept,
            STRETCH,
            spacing=12,
            margins=(24, 4, 24, 8),
        )
        self.setLayout(column(scrolling("Ways to begin", page)))
        session.changed.connect(self._update)
        self._update()

    def _update(self) -> None:
        if self._session.case is not None:
            return
        try:
            profile = self._session.workspace.preferences.profile()
            chosen = (
                self._embedded if profile.provider == "embedded" else self._hosted if profile.needs_key else self._local
            )
        except CaseworkError:
            chosen = None
        for choice in (self._embedded, self._local, self._hosted):
            choice.present(in_use=choice is chosen)


class BlankPage(QWidget):
    """Shown for an empty conversation. It tells the analyst what to do first in the case."""

    def __init__(self, actions: CaseActions) -> None:
        super().__init__()
        self._headline, self._advice = Label(role="headline"), Label(tone="muted", wrap=True)
        self._attach = button("Attach files…", partial(actions.start, actions.attach))
        for label in (self._headline, self._advice):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        middle = (self._headline, self._advice, row(STRETCH, self._attach, STRETCH))
        self.setLayout(column(STRETCH, *middle, STRETCH, spacing=12, margins=(70, 0, 70, 0)))

    def present(self, sources: list[str]) -> None:
        self._attach.setVisible(not sources)
        if sources:
            self._headline.set_text("Ask about this case")
            held = shortened(sources[0], 60) if len(sources) == 1 else counted(len(sources), "source")
            self._advice.set_text(
                f"The case has {held}. Type a question, or type /triage to find incidents. "
                "Each answer cites its evidence. Click a citation to see the record or the raw output."
            )
        else:
            self._headline.set_text("Drop a log here to begin")
            self._advice.set_text(
                "Casework keeps a copy of each file, saves every tool result as evidence, "
                "and asks you before it changes or runs anything."
            )

"""How soon the window shows a long conversation or 1 GB of evidence, and how long it ever stalls."""

import asyncio
import gc
import statistics
from contextlib import closing

from PySide6.QtWidgets import QApplication, QScrollArea, QTextBrowser, QVBoxLayout, QWidget

from casework.records.calls import Author
from casework.records.conversations import Message, StopReason, TurnRecord
from casework.records.formatting import now
from casework.records.settings import ModelProfile
from casework.ui.event_loop import EventLoop
from casework.ui.window import MainWindow
from casework.workspace import Workspace
from tests.benchmarks import logs
from tests.benchmarks.gauges import until_painted, worst_stall
from tests.benchmarks.speed.bulk import write_log
from tests.benchmarks.speed.rows import Row
from tests.support.case_driver import CaseDriver
from tests.support.scripted_model import ScriptedModel, call, says

QUESTION = "Who logged in?"
ANSWER = "`deploy` logged in from **203.0.113.77** [E1] after many failures. " * 4
ROUNDS = 5


class BareChat(QScrollArea):
    """The quickest design that is known: the last 60 messages as text browsers, and nothing else."""

    def __init__(self, size):
        super().__init__(widgetResizable=True)
        self.resize(size)
        self.show()

    def open(self):
        self.setWidget(QWidget())
        column = QVBoxLayout(self.widget())
        for text in (QUESTION, ANSWER) * 30:
            column.addWidget(browser := QTextBrowser())
            self.last = browser
            self.set(text)

    def set(self, text):
        self.last.setMarkdown(text)
        self.last.document().setTextWidth(self.viewport().width() - 40)
        self.last.setFixedHeight(round(self.last.document().size().height()) + 4)
        self.verticalScrollBar().setValue(self.verticalScrollBar().maximum())

    async def stream(self, text):
        for end in range(0, len(text), 7):
            self.set(text[:end])
            await asyncio.sleep(0.001)


def measure(folder):
    # As the app does. Otherwise a full collection goes through every object that the imports made.
    gc.freeze()
    application = QApplication([])
    application.setQuitOnLastWindowClosed(False)
    with closing(ScriptedModel()) as model, asyncio.Runner(loop_factory=lambda: EventLoop(application)) as runner:
        return runner.run(in_the_window(folder, model))


async def in_the_window(folder, model):
    workspace = Workspace()
    profile = ModelProfile(base_url=model.url, context_window=10**6)
    workspace.preferences.update(models={"test": profile}, model="test")
    case = await workspace.create_case("Benchmark")
    desk = CaseDriver(workspace, case, (await case.start_conversation()).id)
    window = MainWindow(workspace)
    window.show()
    await window.begin()
    model.script(call("files__read", path=write_log(folder / "ten.log", 10**7)), says(ANSWER), says(ANSWER))
    await window.session.ask(f"{QUESTION} See {folder / 'ten.log'}")
    rows = [row async for row in long_conversation(window, desk, model)]
    rows += [row async for row in large_files(window, desk, folder)]
    await window.end()
    return rows


async def long_conversation(window, desk, model):
    session, case, bare = window.session, desk.case, BareChat(window.chat.size())
    long = (await case.start_conversation()).id
    session.go(None)
    await case.store.write(fill, case.store, long)
    model.otherwise = says(ANSWER * 10)
    rounds = []
    for _ in range(ROUNDS):
        session.go(case, desk.conversation)
        await asyncio.sleep(0.1)
        ours = await until_painted(window, lambda: session.go(case, long), lambda: True)
        await asyncio.sleep(0.1)
        async with worst_stall() as our_stall:
            await session.ask("And again?")
        theirs = await until_painted(bare, bare.open, lambda: True)
        await asyncio.sleep(0.1)
        async with worst_stall() as their_stall:
            await bare.stream(ANSWER * 10)
        rounds.append((ours, theirs, our_stall.value, their_stall.value))
    bare.close()
    assert case.transcript(long, 1).turns[0].stop_reason is StopReason.COMPLETED
    ours, theirs, our_stalls, their_stalls = zip(*rounds, strict=True)
    peer = "Bare text browsers"
    yield Row("Open 5,000 messages", statistics.median(ours), "ms", peer, statistics.median(theirs), most=150)
    work = "Worst stall there, streaming an answer that cites 10 MB"
    yield Row(work, max(our_stalls), "ms", peer, max(their_stalls), most=50)


async def large_files(window, desk, folder):
    window.session.go(desk.case, desk.conversation)
    logs.generate(folder / "access.log", 300_000)
    async with worst_stall() as stall:
        loaded = await desk.call("logs__query", path=folder / "access.log", sql=logs.TOP)
    assert loaded.status == "ok", loaded.error
    yield Row("Worst stall loading a log of 300,000 lines", stall.value, most=50)

    write_log(folder / "big.log", 10**9)
    await asyncio.sleep(0.1)
    async with worst_stall() as stall:
        big = await desk.call("files__read", path=folder / "big.log")
    yield Row("Worst stall saving 1 GB", stall.value, most=50)
    view = window.evidence.output.text.view
    times = [await until_painted(window, lambda: window.evidence.open(big.id), view.toPlainText) for _ in range(ROUNDS)]
    yield Row("Open 1 GB of evidence", statistics.median(times))
    took = await until_painted(window, lambda: window.evidence.open(big.id, big.lines), view.extraSelections)
    yield Row("Go to its last line", took)


def fill(store, conversation):
    for _ in range(2500):
        ended = TurnRecord(conversation=conversation, generation=0, started_at=now(), stop_reason=StopReason.COMPLETED)
        turn = store.turns.add("admitted", ended).id
        for author, text in ((Author.ANALYST, QUESTION), (Author.MODEL, ANSWER)):
            store.messages.add(
                "said", Message(conversation=conversation, turn=turn, author=author, text=text, created_at=now())
            )

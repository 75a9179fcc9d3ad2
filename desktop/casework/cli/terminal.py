"""Show a turn in the terminal. Progress and calls go to standard error, and the answer to standard output."""

import json
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress

from casework.cli.facts import StreamedText
from casework.records.calls import Author, Call, CallStatus
from casework.records.formatting import shortened, visible
from casework.records.placed_facts import PlacedText
from casework.records.updates import (
    Announcement,
    CallChanged,
    CallProgress,
    EngineUpdate,
    MessageSaved,
    Progress,
    TextDelta,
)


def printable(text: str) -> str:
    """Return the text with its control characters escaped, so that a log line cannot control the terminal."""
    return visible(text, keep="\n\t")


def tell(text: str) -> None:
    """Print a message on standard error."""
    # A closed standard error must not end a turn.
    with suppress(OSError):
        print(printable(text), file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def call_line(call: Call) -> str:
    request = shortened(" ".join(f"{call.tool} {call.arguments_raw}".split()), 160)
    result = " ".join([shortened(call.error or call.summary, 400), *call.note_details])
    return visible(f"{call.id:<4} {call.status:<9} {request}  {result}")


class TerminalDisplay:
    """Prints the engine's updates. With `live_text`, it also prints the answer as it arrives."""

    def __init__(self, *, live_text: bool) -> None:
        self._live_text = live_text
        self._interactive = sys.stderr.isatty()
        self._reported: set[str] = set()
        self._progress = ""
        self._mid_line = False
        # Finds the facts in a reply. It is set once the case is open.
        self.place: Callable[[str], PlacedText] = PlacedText
        self._reply = StreamedText(lambda text: self.place(text))
        # The text of the last reply that was printed as it arrived.
        self.streamed = ""

    def __call__(self, event: EngineUpdate) -> None:
        match event:
            case TextDelta(text) if self._live_text:
                self._print(self._reply.add(text))
            case MessageSaved(message) if message.author is Author.MODEL and self._reply.text:
                self.settle()
                self.streamed, self._reply = self._reply.text, StreamedText(self.place)
            case Progress(text, fraction) | CallProgress(_, Progress(text, fraction)):
                self._show_progress(text, fraction)
            case Announcement(text):
                self.settle()
                tell(text)
            case MessageSaved(message) if message.author is Author.HARNESS and not message.assignment:
                self.settle()
                tell("The evidence does not bear out all of that answer, so the model was asked to correct it.")
            case CallChanged(call):
                self.settle()
                if call.status is not CallStatus.RUNNING and call.id not in self._reported:
                    self._reported.add(call.id)
                    tell(call_line(call))

    def settle(self) -> None:
        """Leave the cursor at the start of an empty line."""
        self._print(self._reply.rest())
        self._clear_progress()
        if self._mid_line:
            print(flush=True)
            self._mid_line = False

    def _print(self, text: str) -> None:
        if text:
            self._clear_progress()
            print(text, end="", flush=True)
            self._mid_line = not text.endswith("\n")

    def _show_progress(self, text: str, fraction: float | None) -> None:
        if self._interactive:
            self.settle()
            line = visible(text if fraction is None else f"{text} {fraction:.0%}")
            self._progress = shortened(line, shutil.get_terminal_size().columns - 1)
            print(self._progress, end="\r", file=sys.stderr, flush=True)
        elif (line := text if fraction is None else f"{text} {int(fraction * 4) * 25}%") != self._progress:
            self._progress = line
            tell(line)

    def _clear_progress(self) -> None:
        if self._interactive and self._progress:
            print(" " * len(self._progress), end="\r", file=sys.stderr, flush=True)
            self._progress = ""

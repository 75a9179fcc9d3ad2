"""Save the window's layout and the questions that were typed but not sent. Neither is part of a case's record."""

from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from casework.records.formatting import well_formed
from casework.store.blobs import CACHE
from casework.store.case import is_case
from casework.system.files import make_private_folder, replacing
from casework.system.held_files import retry_while_held
from casework.system.home import Home

T = TypeVar("T")


class WindowLayout(Struct, frozen=True):
    """The window's size and panes, and the tab, case and conversation that were open."""

    # These two are in Qt's own format.
    geometry: bytes = b""
    panes: bytes = b""
    # Evidence, which comes after Record.
    tab: int = 1
    case: str = ""
    conversation: str | None = None
    # The zone in which the times of events are shown.
    zone: str = "UTC"
    # The widths that the analyst has given to columns of `events`. A log's own fields are its case's, and not kept.
    column_widths: dict[str, int] = {}


class UiStateStore(Struct, frozen=True):
    """Reads and writes the layout and the drafts. A file that cannot be read or written is ignored."""

    home: Home

    def layout(self) -> WindowLayout:
        return _read(self.home.window, WindowLayout) or WindowLayout()

    def keep_layout(self, layout: WindowLayout) -> None:
        _write(self.home.window, layout)

    def drafts(self, case: Path | None) -> dict[str, str]:
        """Return the drafts by conversation id. The key "" is for a conversation that has not begun."""
        return _read(self._drafts(case), dict[str, str]) or {}

    def keep_drafts(self, case: Path | None, drafts: dict[str, str]) -> None:
        if case is None or is_case(case):
            _write(self._drafts(case), {key: well_formed(text) for key, text in drafts.items() if text.strip()})

    def _drafts(self, case: Path | None) -> Path:
        """Return the path of the drafts.

        A draft can quote evidence, so it is kept where a redaction, or deleting the case, removes it.
        """
        return (case / CACHE if case else self.home.root) / "drafts.json"


def _read(path: Path, kind: type[T]) -> T | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(path.read_bytes(), type=kind)
    return None


def _write(path: Path, value: Any) -> None:
    with suppress(OSError, UnicodeError):
        if not value:
            retry_while_held(path.unlink, missing_ok=True)
            return
        make_private_folder(path.parent)
        with replacing(path, durable=False) as stream:
            stream.write(msgspec.json.encode(value))

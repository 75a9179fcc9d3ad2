"""The log of unexpected errors. It says where in the code, and never with what.

An exception's message can quote a key or a line of evidence, so no message is written: only kinds and places.
"""

import logging
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from casework import __version__
from casework.records.formatting import stamp_of
from casework.system.files import make_private_folder

LARGEST = 10**6
KEPT = 3

log = logging.getLogger(__name__)


@contextmanager
def keeping(path: Path, uncaught: Callable[[BaseException], object]) -> Iterator[None]:
    """Log every error meanwhile. `uncaught` is told, on any thread, of one that no other code has reported."""

    def escaped(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        log.error("An error was not caught", exc_info=error)
        uncaught(error)

    def from_asyncio(record: logging.LogRecord) -> bool:
        if record.exc_info and record.exc_info[1]:
            uncaught(record.exc_info[1])
        return True

    handler, hooks = _Handler(path), (sys.excepthook, threading.excepthook)
    logging.getLogger().addHandler(handler)
    logging.getLogger("asyncio").addFilter(from_asyncio)
    sys.excepthook = escaped
    threading.excepthook = lambda failed: escaped(failed.exc_type, failed.exc_value or failed.exc_type(), None)
    try:
        yield
    finally:
        sys.excepthook, threading.excepthook = hooks
        logging.getLogger("asyncio").removeFilter(from_asyncio)
        logging.getLogger().removeHandler(handler)
        handler.close()


class _Handler(RotatingFileHandler):
    def __init__(self, path: Path) -> None:
        super().__init__(path, maxBytes=LARGEST, backupCount=KEPT, encoding="utf-8", delay=True)
        self.setLevel(logging.ERROR)

    def format(self, record: logging.LogRecord) -> str:
        # Our own sentences are fixed text, with the values apart. A library's may have values in them.
        said = f": {record.msg}" if record.name.startswith("casework.") else ""
        lines = [f"{stamp_of(record.created)} Casework {__version__} on {sys.platform}, {record.name}{said}"]
        if record.exc_info and record.exc_info[1]:
            lines += _places(traceback.TracebackException.from_exception(record.exc_info[1], lookup_lines=False))
        return "\n".join(lines)

    def emit(self, record: logging.LogRecord) -> None:
        super().emit(record)
        # Windows cannot rotate a file that another process holds open.
        if self.stream:
            with suppress(OSError):
                self.stream.close()
            self.stream = None

    def handleError(self, record: logging.LogRecord) -> None:
        """On a full disk, say nothing: the default would print the record's values."""

    def _open(self) -> TextIOWrapper:
        make_private_folder(Path(self.baseFilename).parent)
        return super()._open()


def _places(error: traceback.TracebackException) -> Iterator[str]:
    for earlier in filter(None, [error.__cause__ or error.__context__, *(error.exceptions or ())]):
        yield from _places(earlier)
    for frame in error.stack:
        # The end of the path is enough, and its start has the user's name.
        yield f"    {'/'.join(Path(frame.filename).parts[-3:])}:{frame.lineno} in {frame.name}"
    yield f"  {error.exc_type.__name__}"

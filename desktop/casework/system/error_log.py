"""Log unexpected errors with their place in the code, but without any data.

An exception's message can quote a key or a line of evidence. Only its type and its stack are therefore written.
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
BACKUP_COUNT = 3

log = logging.getLogger(__name__)


@contextmanager
def logging_errors(path: Path, uncaught: Callable[[BaseException], object]) -> Iterator[None]:
    """Log every error to `path` during the block.

    `uncaught` is called, on any thread, for each error that no other code has reported.
    """

    def on_uncaught(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        log.error("An error was not caught", exc_info=error)
        uncaught(error)

    def from_asyncio(record: logging.LogRecord) -> bool:
        if record.exc_info and record.exc_info[1]:
            uncaught(record.exc_info[1])
        return True

    handler, hooks = _Handler(path), (sys.excepthook, threading.excepthook)
    logging.getLogger().addHandler(handler)
    logging.getLogger("asyncio").addFilter(from_asyncio)
    sys.excepthook = on_uncaught
    threading.excepthook = lambda failed: on_uncaught(failed.exc_type, failed.exc_value or failed.exc_type(), None)
    try:
        yield
    finally:
        sys.excepthook, threading.excepthook = hooks
        logging.getLogger("asyncio").removeFilter(from_asyncio)
        logging.getLogger().removeHandler(handler)
        handler.close()


class _Handler(RotatingFileHandler):
    def __init__(self, path: Path) -> None:
        super().__init__(path, maxBytes=LARGEST, backupCount=BACKUP_COUNT, encoding="utf-8", delay=True)
        self.setLevel(logging.ERROR)

    def format(self, record: logging.LogRecord) -> str:
        # Casework's own messages are fixed text, with their values passed separately. A library's may contain values.
        message = f": {record.msg}" if record.name.startswith("casework.") else ""
        lines = [f"{stamp_of(record.created)} Casework {__version__} on {sys.platform}, {record.name}{message}"]
        if record.exc_info and record.exc_info[1]:
            lines += _stack_lines(traceback.TracebackException.from_exception(record.exc_info[1], lookup_lines=False))
        return "\n".join(lines)

    def emit(self, record: logging.LogRecord) -> None:
        super().emit(record)
        # Windows cannot rotate a file that another process holds open.
        if self.stream:
            with suppress(OSError):
                self.stream.close()
            self.stream = None

    def handleError(self, record: logging.LogRecord) -> None:
        """Ignore a failure to write, as on a full disk. The default handler would print the record's values."""

    def _open(self) -> TextIOWrapper:
        make_private_folder(Path(self.baseFilename).parent)
        return super()._open()


def _stack_lines(error: traceback.TracebackException) -> Iterator[str]:
    for earlier in filter(None, [error.__cause__ or error.__context__, *(error.exceptions or ())]):
        yield from _stack_lines(earlier)
    for frame in error.stack:
        # The end of the path is enough, and its start has the user's name.
        yield f"    {'/'.join(Path(frame.filename).parts[-3:])}:{frame.lineno} in {frame.name}"
    yield f"  {error.exc_type.__name__}"

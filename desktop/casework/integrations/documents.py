"""The tools that read mail and PDF files, and the function that parses a whole file in a worker."""

import hashlib
from collections.abc import Callable, Generator
from functools import partial
from typing import Annotated

from msgspec.structs import replace

from casework.integrations.definition import ToolContext, about, tool
from casework.integrations.files.paths import ResolvedPath, locate, reads_path
from casework.integrations.files.versions import version_note
from casework.records.calls import ToolOutcome
from casework.records.errors import FileError
from casework.records.formatting import byte_size
from casework.records.interfaces import Integration
from casework.store.case import Case
from casework.system import workers
from casework.system.files import open_ordinary

# Turns a file's bytes into the raw output. It runs in a worker, so it must be a module-level function.
Parser = Callable[[bytes], tuple[bytes, ToolOutcome]]

LARGEST_PDF = 200 * 10**6


def parse_file(context: ToolContext, path: str, parser: Parser, largest: int) -> ToolOutcome:
    """Parse a file in a worker, write the output, and return the outcome. Blocking: call it from a thread.

    Raises `FileError` if the file cannot be read or has more than `largest` bytes.
    """
    resolved = locate(context.case, path)
    resolved.require(context.case)
    if (size := resolved.location.stat().st_size) > largest:
        raise FileError(f"The file is {byte_size(size)}, over this tool's limit of {byte_size(largest)}.")
    outcome = workers.stream(partial(_parse, resolved, parser), context.write, context.on_stop)
    return replace(outcome, summary=outcome.summary + version_note(context.case, [resolved], outcome.reads))


def _parse(resolved: ResolvedPath, parser: Parser) -> Generator[bytes, None, ToolOutcome]:
    with open_ordinary(resolved.location) as stream:
        data = stream.read()
    consumed = resolved.consumed(hashlib.sha256(data).hexdigest(), len(data))
    output, outcome = parser(data)
    yield output
    return replace(outcome, reads=(consumed,))


@tool("mail__read", "Read mail", reads_path, keywords=".eml .msg email phishing outlook headers spf dkim dmarc")
def read_mail(context: ToolContext, path: str) -> ToolOutcome:
    """Analyse a saved email file: sender, route, links, attachments and warning signs. Not for a mailbox."""
    # Imported here, so that starting the app does not load the mail library.
    from casework.documents.mail.message import LARGEST

    return parse_file(context, path, _describe_mail, LARGEST)


def _describe_mail(data: bytes) -> tuple[bytes, ToolOutcome]:
    # Imported here, so that only the worker loads the parsers.
    from casework.documents.mail.report import describe

    return describe(data)


@tool("pdf__read", "Read PDF", reads_path, keywords=".pdf document report pages javascript")
def read_pdf(context: ToolContext, path: str, first_page: Annotated[int, about("From 1", ge=1)] = 1) -> ToolOutcome:
    """Read a PDF's text, links and active content. Not for other files."""
    return parse_file(context, path, partial(_describe_pdf, first_page), LARGEST_PDF)


def _describe_pdf(first_page: int, data: bytes) -> tuple[bytes, ToolOutcome]:
    # Imported here, so that only the worker loads the parser.
    from casework.documents.pdf.report import describe

    return describe(data, first_page)


MAIL = Integration[Case](name="mail", title="Mail", system="local files", tools=(read_mail,))


PDF = Integration[Case](name="pdf", title="PDF", system="local files", tools=(read_pdf,))

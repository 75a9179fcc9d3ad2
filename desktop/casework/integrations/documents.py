"""The tools that read mail and PDF files, and the function that parses a whole file in a worker."""

import hashlib
import re
from collections.abc import Callable, Generator
from functools import partial
from typing import Annotated

from msgspec.structs import replace

from casework.documents.file_types import HEAD, kind_of
from casework.integrations.definition import ToolContext, about, tool
from casework.integrations.files.members import one_file
from casework.integrations.files.paths import ResolvedPath, of_source, permit_secret_inside, reads_path
from casework.integrations.files.versions import version_note
from casework.integrations.logs import loader_for
from casework.records.calls import Effect, FileRead, ToolOutcome
from casework.records.errors import FileError
from casework.records.formatting import byte_size
from casework.records.interfaces import Arguments, Integration
from casework.records.logs import RecordRef
from casework.store import sources
from casework.store.case import Case
from casework.system import workers
from casework.system.files import open_ordinary
from casework.system.secret_files import is_secret

# Turns a file's bytes into the raw output. It runs in a worker, so it must be a module-level function.
Parser = Callable[[bytes], tuple[bytes, ToolOutcome]]

LARGEST_PDF = 200 * 10**6
_REF = re.compile(r"(S\d{1,9})(?:\.\d{1,9})*:\d{1,12}", re.ASCII)


def parse_file(context: ToolContext, path: str, parser: Parser, largest: int) -> ToolOutcome:
    """Parse a file in a worker, write the output, and return the outcome. Blocking: call it from a thread.

    Raises `FileError` if the file cannot be read or has more than `largest` bytes.
    """
    with one_file(context, path) as resolved:
        if (size := resolved.location.stat().st_size) > largest:
            raise FileError(f"The file is {byte_size(size)}, over this tool's limit of {byte_size(largest)}.")
        outcome = workers.stream(partial(_parse, resolved, parser), context.write, context.on_stop)
    summary = outcome.summary + version_note(context.case, [resolved], outcome.reads)
    return replace(outcome, summary=summary, reads=(*outcome.reads, *resolved.archive_reads))


def _parse(resolved: ResolvedPath, parser: Parser) -> Generator[bytes, None, ToolOutcome]:
    with open_ordinary(resolved.location) as stream:
        data = stream.read()
    consumed = resolved.consumed(hashlib.sha256(data).hexdigest(), len(data))
    output, outcome = parser(data)
    yield output
    return replace(outcome, reads=(consumed,))


def _source_of_ref(case: Case, path: str) -> ResolvedPath | None:
    """Return the source that a path points into, if the path is the ref of a record."""
    source = (ref := _REF.fullmatch(path)) and not sources.by_name(case, path) and case.sources.find(ref[1])
    return of_source(case, source) if source else None


def _reads_mail(arguments: Arguments, case: Case) -> list[Effect]:
    return file.effects() if (file := _source_of_ref(case, arguments["path"])) else reads_path(arguments, case)


@tool("mail__read", "Read mail", _reads_mail, keywords=".eml .msg email phishing outlook headers spf dkim dmarc")
def read_mail(context: ToolContext, path: str) -> ToolOutcome:
    """Analyse one saved email, by path or ref: sender, route, links, attachments, warning signs and body."""
    # Imported here, so that starting the app does not load the mail library.
    from casework.documents.mail.message import LARGEST

    if not ((file := _source_of_ref(context.case, path)) and file.source):
        return parse_file(context, path, _describe_mail, LARGEST)
    with context.extended_timeout():
        record = loader_for(context).original(RecordRef.parse(path), keep_unpacked=True)
    if kind_of(record.content[:HEAD]) != "mail":
        raise FileError(f"{path} is not a saved message. Only events whose format is mail have a body.")
    if is_secret(record.source, record.content):
        permit_secret_inside(context, file)
    output, outcome = workers.call(partial(_describe_mail, record.content), context.on_stop)
    context.write(output)
    message = FileRead(f"{file.path}/{path}", hashlib.sha256(record.content).hexdigest(), len(record.content))
    return replace(outcome, reads=(message, file.consumed(record.sha256, file.source.size)))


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

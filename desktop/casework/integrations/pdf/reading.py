"""The tool that reads a PDF."""

from functools import partial
from typing import Annotated

from casework.integrations.definition import Context, about, tool
from casework.integrations.documents import parse_file
from casework.integrations.files.places import reads_path
from casework.records.calls import Outcome

LARGEST = 200 * 10**6


@tool("pdf__read", "Read PDF", reads_path, keywords=".pdf document report pages javascript")
def read(context: Context, path: str, first_page: Annotated[int, about("From 1", ge=1)] = 1) -> Outcome:
    """Read a PDF's text, links and active content. Not for other files."""
    return parse_file(context, path, partial(_describe, first_page), LARGEST)


def _describe(first_page: int, data: bytes) -> tuple[bytes, Outcome]:
    # Here, so that only the worker loads the parser.
    from casework.integrations.pdf.report import describe

    return describe(data, first_page)

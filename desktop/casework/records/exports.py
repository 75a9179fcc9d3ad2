"""The formats in which a case can be exported, and the result of an export."""

from msgspec import Struct

from casework.records.errors import FileError
from casework.records.logs import TextGrid
from casework.records.verification import Verification


class ExportFormat(Struct, frozen=True):
    """One export format: its names, its file ending, and the function that renders it."""

    # As given on the command line.
    name: str
    title: str
    ending: str
    purpose: str
    # Its module in `reports/`, and the function there. The events have none, since they are written as a stream.
    renderer: str = ""


_ALL = (
    ExportFormat(
        "pdf",
        "PDF report",
        ".pdf",
        "The whole report, with the evidence that it cites, to send or print.",
        "pdf:render",
    ),
    ExportFormat(
        "html", "HTML report", ".html", "The whole report as one web page, which runs and loads nothing.", "html:render"
    ),
    ExportFormat(
        "markdown", "Markdown report", ".md", "The whole report, to edit or to keep in a wiki.", "markdown:render"
    ),
    ExportFormat(
        "note", "Ticket note", "-note.txt", "A short, defanged summary to paste into a ticket.", "note:render"
    ),
    ExportFormat(
        "timeline",
        "Timeline (CSV)",
        "-timeline.csv",
        "The events of case memory, in the columns that Timesketch imports.",
        "csv_exports:render_timeline",
    ),
    ExportFormat("events", "Events (CSV)", "-events.csv", "Every record of the case's logs, in time order."),
    ExportFormat(
        "indicators",
        "Indicators (CSV)",
        "-indicators.csv",
        "Every entity with its verdict, the worst first.",
        "csv_exports:render_indicators",
    ),
    ExportFormat(
        "stix",
        "STIX 2.1 bundle",
        "-stix.json",
        "Indicators and confirmed findings, for an intelligence platform.",
        "stix:render",
    ),
    ExportFormat(
        "navigator",
        "ATT&CK layer",
        "-layer.json",
        "The findings' techniques, for ATT&CK Navigator.",
        "navigator:render",
    ),
)
FORMATS = {each.name: each for each in _ALL}


class HtmlPreview(Struct, frozen=True):
    """A preview of a report, as HTML that holds only tags that Casework wrote."""

    html: str


class Rendering(Struct, frozen=True):
    """The bytes of an exported file, with a preview of them."""

    content: bytes
    preview: HtmlPreview | TextGrid | str
    # Whether the file goes on beyond its preview.
    preview_cut: bool = False
    # Whole sentences about what the case holds and the file does not.
    omissions: tuple[str, ...] = ()


class Export(Struct, frozen=True):
    """A rendered export that is ready to be saved."""

    format: ExportFormat
    rendering: Rendering
    # The verification of exactly the state of the case that was rendered.
    verification: Verification
    # Whether the last triage has not finished, so that the file may lack some of its results.
    is_incomplete: bool = False


class WrittenEvents(Struct, frozen=True):
    """A CSV file of events that has been written."""

    rows: int
    size: int
    sha256: str


class ExistingFileError(FileError):
    """Saving would replace a file that is not an earlier export. Nothing was written."""

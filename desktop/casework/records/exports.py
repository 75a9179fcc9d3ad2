"""The formats in which a case can be exported, and the result of an export."""

from pathlib import Path

from msgspec import Struct

from casework.records.errors import FileError
from casework.records.logs import TextGrid
from casework.records.report import PrintedPages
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
    # Whether it is a form of the report, which has exhibits and follows the analyst's choices.
    is_report: bool = False


class ExportOptions(Struct, frozen=True):
    """What is asked of one export, beyond the choices that the case keeps."""

    # Whether the report has the open items, the chat and the tool calls.
    with_chat: bool = False
    # A Word document whose styles, header and logo are used.
    template: Path | None = None


_ALL = (
    ExportFormat("pdf", "PDF report", ".pdf", "The report with its exhibits, to send or print.", "pdf:render", True),
    ExportFormat("docx", "Word report", ".docx", "The report, to edit in Word.", "docx:render", True),
    ExportFormat(
        "html", "HTML report", ".html", "The report as one web page, which runs and loads nothing.", "html:render", True
    ),
    ExportFormat("markdown", "Markdown report", ".md", "The report, to keep in a wiki.", "markdown:render", True),
    ExportFormat(
        "note", "Ticket note", "-note.txt", "A short, defanged summary to paste into a ticket.", "note:render"
    ),
    ExportFormat(
        "timeline",
        "Timeline (CSV)",
        "-timeline.csv",
        "The steps of the incidents, starred records and events of case memory, for Timesketch.",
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
        "Incidents, indicators and confirmed findings, for an intelligence platform.",
        "stix:render",
    ),
    ExportFormat(
        "navigator",
        "ATT&CK layer",
        "-layer.json",
        "The techniques of the incidents and findings, for ATT&CK Navigator.",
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
    preview: HtmlPreview | PrintedPages | TextGrid | str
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
    # Whether the file may lack something because the last triage has not finished, or the logs could not be read.
    is_incomplete: bool = False


class WrittenEvents(Struct, frozen=True):
    """A CSV file of events that has been written."""

    rows: int
    size: int
    sha256: str


class ExistingFileError(FileError):
    """Saving would replace a file that is not an earlier export. Nothing was written."""

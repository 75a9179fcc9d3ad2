"""The tool that reads a saved message."""

from casework.integrations.definition import Context, tool
from casework.integrations.documents import parse_file
from casework.integrations.files.places import reads_path
from casework.integrations.mail.limits import LARGEST
from casework.records.calls import Outcome


@tool("mail__read", "Read mail", reads_path, keywords=".eml .msg email phishing outlook headers spf dkim dmarc")
def read(context: Context, path: str) -> Outcome:
    """Analyse a saved email file: sender, route, links, attachments and warning signs. Not for a mailbox."""
    return parse_file(context, path, _describe, LARGEST)


def _describe(data: bytes) -> tuple[bytes, Outcome]:
    # Here, so that only the worker loads the parsers.
    from casework.integrations.mail.report import describe

    return describe(data)

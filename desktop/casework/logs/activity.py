"""Find when each host's logs have events, and where they have long gaps. This runs in a worker."""

from collections.abc import Generator
from typing import TYPE_CHECKING

import msgspec

from casework.records.coverage import ARTEFACT_FORMATS, LoggedActivity
from casework.system.home import resource_text

if TYPE_CHECKING:
    from casework.logs.index.connection import Connection


def case_activity(connection: "Connection") -> Generator[str, None, LoggedActivity]:
    """Return the activity of every log. At least one event that is no artefact's must have a time."""
    yield "Looking for gaps"
    [(found,)] = connection.execute(resource_text("logs/activity.sql"), [list(ARTEFACT_FORMATS)]).fetchall()
    return msgspec.json.decode(found, type=LoggedActivity)

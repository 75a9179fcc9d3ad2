"""What `casework doctor` finds."""

from dataclasses import dataclass
from enum import StrEnum


class Health(StrEnum):
    OK = "ok"
    # Worth knowing, but nothing is wrong: not set up, switched off, or not contacted.
    NOTE = "note"
    FAULT = "fault"


@dataclass(frozen=True)
class Checkup:
    subject: str
    state: Health
    # Whole sentences. A fault's say what to do.
    text: str

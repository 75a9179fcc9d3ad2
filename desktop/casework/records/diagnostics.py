"""What `casework doctor` finds."""

from enum import StrEnum

from msgspec import Struct


class DiagnosticState(StrEnum):
    OK = "ok"
    # Worth knowing, but nothing is wrong: not set up, switched off, or not contacted.
    NOTE = "note"
    FAULT = "fault"


class Diagnostic(Struct, frozen=True):
    subject: str
    state: DiagnosticState
    # Whole sentences. A fault's say what to do.
    text: str

"""The results of the checks that `casework doctor` runs."""

from enum import StrEnum

from msgspec import Struct


class DiagnosticState(StrEnum):
    """Whether a check passed, has a note, or found a fault."""

    OK = "ok"
    # Worth knowing, but nothing is wrong: not set up, switched off, or not contacted.
    NOTE = "note"
    FAULT = "fault"


class Diagnostic(Struct, frozen=True):
    """The result of one check of `casework doctor`."""

    subject: str
    state: DiagnosticState
    # Whole sentences. For a fault, they say what to do.
    text: str

"""/triage: the first pass over a case's sources, by fixed calls and with no model."""

from casework.workflows.triage.command import TRIAGE, triage_command

__all__ = ["TRIAGE", "triage_command"]

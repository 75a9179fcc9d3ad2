"""The /triage command, which makes a first pass over a case's sources with fixed tool calls and no model."""

from casework.workflows.triage.command import TRIAGE, triage_command

__all__ = ["TRIAGE", "triage_command"]

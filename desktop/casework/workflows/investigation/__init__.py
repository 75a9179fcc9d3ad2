"""The `/investigate` command, which works through the incidents of a triage unattended."""

from casework.workflows.investigation.command import investigate_command

__all__ = ["investigate_command"]

"""Build and connect the layers below. The window and the command line reach them only through this package."""

from casework.analysis.citations import Citation, CitationBracket, brackets
from casework.integrations.mcp.importing import known_files as other_programs_files
from casework.store.case import is_case
from casework.store.facts import FactReader
from casework.system.home import resource
from casework.system.single_instance import LaunchRequest, SingleInstance
from casework.system.threads import in_thread
from casework.workflows.sample import QUESTION as SAMPLE_QUESTION
from casework.workflows.triage import triage_command
from casework.workspace.evidence import EvidenceViewer, OutputPage
from casework.workspace.models import ProviderRegistry
from casework.workspace.open_case import Frontend, OpenCase
from casework.workspace.transcripts import Transcript
from casework.workspace.workspace import Workspace

__all__ = [
    "SAMPLE_QUESTION",
    "Citation",
    "CitationBracket",
    "EvidenceViewer",
    "FactReader",
    "Frontend",
    "LaunchRequest",
    "OpenCase",
    "OutputPage",
    "ProviderRegistry",
    "SingleInstance",
    "Transcript",
    "Workspace",
    "brackets",
    "in_thread",
    "is_case",
    "other_programs_files",
    "resource",
    "triage_command",
]

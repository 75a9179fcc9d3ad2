"""What an export needs from a case's events and triage. The workspace reads it before the export is rendered."""

from typing import Any, TypeVar, cast

from msgspec import Struct
from msgspec.structs import asdict, replace

from casework.engine.credential_mask import CredentialMask
from casework.records.coverage import Coverage, LoggedActivity
from casework.records.incidents import CoverageLine, Incident, IncidentStep
from casework.workflows.triage.results import Cited

T = TypeVar("T")

# These fields may have been cut in the middle of a credential.
_EXCERPTS = ("summary", "lines")


class TriagedIncident(Struct, frozen=True):
    """An incident of the last triage, with what the analyst has decided about it."""

    cited: Cited[Incident]
    # Its steps, without those that are marked as harmless.
    steps: tuple[Cited[IncidentStep], ...]
    # The id of the finding that tells it, or "", and whether that finding still has the words that triage gave it.
    finding: str = ""
    finding_is_standard: bool = False
    harmless: bool = False


class TriageMaterial(Struct, frozen=True):
    """The last triage. If its output cannot be read, `problem` says why, and the rest is empty."""

    at: str = ""
    incidents: tuple[TriagedIncident, ...] = ()
    coverage: tuple[CoverageLine, ...] = ()
    # A sentence for each thing that has changed since.
    outdated: tuple[str, ...] = ()
    problem: str = ""


class StarredRecord(Struct, frozen=True):
    """A record that the analyst has starred."""

    ref: str
    time: str | None
    host: str | None
    summary: str


class ExhibitRecord(Struct, frozen=True):
    """An original record, as read again from its source. If it could not be, `problem` says why."""

    file: str = ""
    position: str = ""
    source_sha256: str = ""
    lines: tuple[str, ...] = ()
    # The size of the whole record in bytes, if only its start is in `lines`.
    whole_size: int = 0
    problem: str = ""


class TracedCitation(Struct, frozen=True):
    """The first few records behind a citation."""

    refs: tuple[str, ...]
    has_more: bool = False
    # Whether the cited lines only count or describe records. The saved result is then quoted as well.
    is_derived: bool = False


class CaseMaterial(Struct, frozen=True):
    """Everything in an export that is not in the case's database. Only the report has the fields after `starred`."""

    triage: TriageMaterial | None = None
    starred: tuple[StarredRecord, ...] = ()
    # The ids of the starred events of case memory, and the number of stars whose records can no longer be found.
    starred_events: tuple[str, ...] = ()
    lost_stars: int = 0
    coverage: Coverage | None = None
    activity: LoggedActivity | None = None
    # By citation, as in E2:8, and by ref.
    traced: dict[str, TracedCitation] = {}
    originals: dict[str, ExhibitRecord] = {}
    # Why the events could not be read, if they could not.
    problem: str = ""


def masked(value: T, mask: CredentialMask, *, excerpt: bool = False) -> T:
    """Return a copy of some material with the credentials hidden in all of its text."""
    held: Any = value
    if not mask.longest:
        return value
    if type(held) is str:
        held = mask.over(held, excerpt=excerpt)
    elif isinstance(held, Struct):
        held = replace(held, **{name: masked(x, mask, excerpt=name in _EXCERPTS) for name, x in asdict(held).items()})
    elif isinstance(held, tuple):
        held = tuple(masked(each, mask, excerpt=excerpt) for each in held)
    elif isinstance(held, dict):
        held = {key: masked(each, mask) for key, each in held.items()}
    return cast(T, held)

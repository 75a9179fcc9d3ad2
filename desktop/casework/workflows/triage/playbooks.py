"""Load the playbooks in `resources/triage/`, which define the checks that triage runs."""

from enum import StrEnum
from functools import cache

import msgspec
from msgspec import field

from casework.records.memory import EntityKind, Level
from casework.records.settings import SettingsSection
from casework.system.home import resource


class SummarySection(StrEnum):
    """The sections of the summary, in their order."""

    ALARM = "alarm"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    SEEN = "seen"


class PlaybookCheck(SettingsSection, frozen=True, kw_only=True):
    """One question, and what to write for each row of its answer. Every text is a template; see `templates.py`."""

    section: SummarySection
    say: str
    # What was looked for, to be named if no row comes back.
    about: str = ""
    # For a log: a query. If it is empty, the check uses the row of the playbook's coverage query.
    sql: str = ""
    # The coverage counts that must not be 0 for the check to run.
    needs: str = ""
    # For mail or a PDF: the list that holds the rows ("" for the report's single values), and a filter on them.
    rows: str = ""
    where: dict[str, list[str]] = field(default_factory=dict)
    most: int = 3
    # With an interpretation, each row becomes a draft finding.
    interpretation: str = ""
    confidence: Level = Level.MEDIUM
    technique: str = ""
    # The kind of entity in each column. `relation` is the label that joins the first two.
    entities: dict[str, EntityKind] = field(default_factory=dict)
    relation: str = ""
    # The timeline's events, by the column that holds each one's time.
    events: dict[str, str] = field(default_factory=dict)
    todos: tuple[str, ...] = ()


class Playbook(SettingsSection, frozen=True, kw_only=True):
    """A group of checks, and the kinds of source that they apply to."""

    # For each kind of source that it suits, the SELECT that its queries know as `events`. $table is the table.
    sources: dict[str, str]
    # A query for one row of counts, and what each counts. A count of 0 is reported as not logged.
    coverage: str = ""
    counts: dict[str, str] = field(default_factory=dict)
    checks: tuple[PlaybookCheck, ...]

    def query(self, sql: str, kind: str, table: str) -> str:
        """Return a check's SQL with the definition of `events` for this kind of source in front of it."""
        events = " ".join(self.sources[kind].split()).replace("$table", table)
        # A query's own WITH clause is merged with this one.
        rest = f",{body[4:]}" if (body := sql.strip()).startswith("WITH") else f"\n{body}"
        return f"WITH events AS ({events}){rest}"


def suited_to(kind: str) -> list[Playbook]:
    return [playbook for playbook in _all() if kind in playbook.sources]


@cache
def _all() -> list[Playbook]:
    playbooks = [msgspec.toml.decode(path.read_bytes(), type=Playbook) for path in sorted(resource("triage").iterdir())]
    # One entry may serve several kinds, with spaces between them.
    return [
        msgspec.structs.replace(
            each, sources={kind: sql for kinds, sql in each.sources.items() for kind in kinds.split()}
        )
        for each in playbooks
    ]

"""Report that a file has changed since the case last saw it, or that a source has an earlier version."""

import json
from collections import Counter
from collections.abc import Sequence

from casework.integrations.files.paths import ResolvedPath
from casework.records.calls import FileRead
from casework.records.cases import Source
from casework.records.formatting import counted
from casework.store import sources
from casework.store.case import Case

# One index finds each file's last call, and another the few calls that read several files.
# With max(), SQLite takes the other columns from the same row.
_LAST_READS = """
    WITH likely AS (
        SELECT number, reads FROM calls WHERE number IN (
            SELECT (
                SELECT max(number) FROM calls
                WHERE json_extract(reads, '$[0].path') = +wanted.value AND json_extract(reads, '$[0].source') IS NULL
            ) FROM json_each(?1) AS wanted
        )
        UNION ALL SELECT number, reads FROM calls WHERE json_array_length(reads) > 1
    )
    SELECT json_extract(value, '$.path') AS path, json_extract(value, '$.sha256') AS sha256, max(number) AS number
    FROM likely, json_each(likely.reads)
    WHERE json_extract(value, '$.source') IS NULL AND json_extract(value, '$.path') IN (SELECT value FROM json_each(?1))
    GROUP BY 1
"""


def version_note(case: Case, files: Sequence[ResolvedPath], reads: Sequence[FileRead]) -> str:
    """Return sentences for a call's summary, about other versions of what it read. They never quote a name."""
    return _rotation_note(case, files) + _change_note(case, files, reads)


def unread_versions(case: Case, files: Sequence[ResolvedPath]) -> list[Source]:
    """Return the earlier versions of these sources that are still in view and are not among them."""
    named = {file.source.name for file in files if file.source and file.source.version > 1}
    read = {file.source.id for file in files if file.source}
    unread = (each for each in sources.current(case) if each.id not in read) if named else ()
    return [each for each in unread if sources.without_version(each) in named]


def _rotation_note(case: Case, files: Sequence[ResolvedPath]) -> str:
    if not (versions := sorted({f"@{each.version}" for each in unread_versions(case, files)})):
        return ""
    return f" Earlier content under this name was not read. To read it, add {' or '.join(versions)} to the name."


def _change_note(case: Case, files: Sequence[ResolvedPath], reads: Sequence[FileRead]) -> str:
    live = [(file, read) for file, read in zip(files, reads, strict=True) if read.source is None]
    if not live:
        return ""
    earlier = {row["path"]: row for row in case.database.rows(_LAST_READS, [json.dumps([r.path for _, r in live])])}
    changes: Counter[str] = Counter()
    for file, read in live:
        if (last := earlier.get(read.path)) and last["sha256"] != read.sha256:
            changes[f"{case.calls.spec.prefix}{last['number']} read it"] += 1
            continue
        source = file.source or case.sources.last("path = ?", [read.path])
        if source and not file.inner and not sources.has_hash(case, source, read.sha256):
            changes["it was attached"] += 1
    if len(reads) == 1:
        return "".join(f" This is a new version: the file has changed since {moment}." for moment in changes)
    return "".join(
        f" {counted(count, 'file has', 'files have each')} changed since {moment}." for moment, count in changes.items()
    )

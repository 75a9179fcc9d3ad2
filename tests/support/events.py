"""Index files and read their events in the test's own process, which is quicker than a worker."""

import json
import os
from contextlib import nullcontext
from datetime import UTC, datetime

from casework.logs.loader import LogLoader
from casework.records.logs import RecordRef
from casework.store import source_options, sources
from casework.system import workers

CHANGED = datetime(2026, 6, 1, tzinfo=UTC).timestamp()


class _Control:
    def progress(self, text, fraction=None): ...

    def check_cancelled(self): ...

    def on_stop(self, action): ...

    def extended_timeout(self):
        return nullcontext()


class InProcessLoader(LogLoader):
    def _run(self, job, take):
        with self._store.working_folder() as work:
            return workers.drain(job(work), take)


class CaseEvents:
    """Attaches files to a case, and gives the rows of its table `events`."""

    def __init__(self, case, home, folder, usual_zone=""):
        self.case, self.home, self.folder, self.usual_zone = case, home, folder, usual_zone

    @property
    def loader(self):
        return InProcessLoader(self.case, self.home, self.usual_zone, _Control())

    def add(self, content, name="a.log", changed=CHANGED, **options):
        """Attach text, bytes or an existing path, and store the options with it. A file is dated 1 June 2026."""
        path = content
        if isinstance(content, str | bytes):
            (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
            os.utime(path, (changed, changed))
        attached, _ = sources.attach(self.case, path, 10**10)
        if options:
            source_options.set_options(self.case, [each.name for each in attached], options, "analyst")

    def query(self, sql):
        output, loader = bytearray(), self.loader
        loader.select(loader.case_events(), {}, sql, output.extend)
        return [json.loads(line) for line in output.splitlines()]

    def rows(self, columns="*"):
        """Return every event in the order of the files: as objects for "*", and otherwise as tuples."""
        found = self.query(f"SELECT {columns} FROM event_rows ORDER BY file, number")
        return found if columns == "*" else [tuple(row.values()) for row in found]

    def read(self, content, columns="*", name="a.log", **options):
        self.add(content, name, **options)
        return self.rows(columns)

    @property
    def coverage(self):
        return self.loader.case_events().coverage

    @property
    def notes(self):
        return " ".join(note.text for note in self.coverage.caveats)

    def original(self, ref):
        return self.loader.original(RecordRef.parse(ref)).content

"""A change to how logs are read must raise `INDEX_VERSION`, or cases would keep the events of the old reading.

After such a change, `python -m tests.logs.test_index_version` raises the version and records the new reading.
"""

import json
import re
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from casework.logs.index import store
from casework.store.case import Case, create_case
from casework.system.home import Home
from tests.support.events import CaseEvents

FIXTURES = Path(__file__).parents[1] / "fixtures"
RECORDED = FIXTURES / "index_version.json"


def reading(events):
    """Return a hash of the events and the notes of each file."""
    for path in sorted((FIXTURES / "awkward-logs").iterdir()):
        if path.name not in ("README.md", "cases.json"):
            events.add(path.read_bytes(), path.name)
    # The hash function behind `identity` belongs to DuckDB, whose version is in the key anyway.
    rows, hashes = events.query("SELECT * EXCLUDE (identity, file) FROM event_rows ORDER BY file, number"), {}
    for file in events.coverage.files:
        hashes[file.name] = store.key_of([row for row in rows if row["source"] == file.name], file)[:12]
    return hashes


@pytest.mark.slow
def test_the_reading_of_fixed_files_changes_only_with_the_index_version(events):
    found = {"version": store.INDEX_VERSION, "files": reading(events)}

    assert found == json.loads(RECORDED.read_text()), "If it is meant, run: python -m tests.logs.test_index_version"


def update(folder):
    create_case(folder / "case", "Reading")
    home = Home(folder / "home")
    with closing(Case(folder / "case", home.heads)) as case:
        files = reading(CaseEvents(case, home, folder / "files"))
    version, recorded = store.INDEX_VERSION, json.loads(RECORDED.read_text())
    if files != recorded["files"] and version <= recorded["version"]:
        version, module = recorded["version"] + 1, Path(store.__file__)
        module.write_text(re.sub(r"(?m)^INDEX_VERSION = \d+", f"INDEX_VERSION = {version}", module.read_text()))
    RECORDED.write_text(json.dumps({"version": version, "files": files}, indent=2) + "\n")
    print(f"INDEX_VERSION is {version}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        update(Path(temporary))

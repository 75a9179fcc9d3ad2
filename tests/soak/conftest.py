import pytest

from casework.system import workers
from tests.support.failures import Disk


@pytest.fixture
def disk(small_disk, monkeypatch):
    """A disk that can be filled. It holds the home and the temporary files too, as most computers' disks do."""
    (small_disk / "tmp").mkdir()
    monkeypatch.setenv("CASEWORK_HOME", str(small_disk / "home"))
    monkeypatch.setenv("TMPDIR", str(small_disk / "tmp"))
    # A worker keeps the folder for temporary files that it started with.
    workers.end_idle_workers()
    yield Disk(small_disk)
    workers.end_idle_workers()

"""Syncing a file. macOS is played by a stand-in for its `fcntl`."""

import os
import sys
from types import SimpleNamespace

import pytest

from casework.system import files


@pytest.mark.parametrize(("supported", "expected"), [(True, ["full"]), (False, ["full", "plain"])])
def test_on_macos_evidence_is_synced_past_the_drive_s_cache(events, monkeypatch, supported, expected):
    synced = []

    def control(descriptor, command):
        synced.append(command)
        if not supported:
            raise OSError

    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setitem(sys.modules, "fcntl", SimpleNamespace(fcntl=control, F_FULLFSYNC="full"))
    monkeypatch.setattr(os, "fsync", lambda _: synced.append("plain"))
    writer = events.case.blobs.new_writer(as_file=True)

    writer.write(b"evidence")
    writer.seal()
    writer.discard()

    assert synced == expected

"""Read a Windows host's name from its event logs."""

import io
import struct
from pathlib import Path
from typing import Any

import msgspec

from casework.logs.collections.host import HostFacts

_EVTX_HEADER, _EVTX_CHUNK = 4096, 65536
# A chunk's signature, and the id of its last record.
_CHUNK_START = struct.Struct("<8s24xQ")


def event_log_facts(path: Path) -> HostFacts:
    """Return the computer of an event log's newest record, since a host is often renamed after it is installed."""
    from evtx import PyEvtxParser

    with path.open("rb") as stream:
        header, chunks = stream.read(_EVTX_HEADER), []
        for offset in range(_EVTX_HEADER, path.stat().st_size - _EVTX_CHUNK + 1, _EVTX_CHUNK):
            stream.seek(offset)
            signature, last = _CHUNK_START.unpack(stream.read(_CHUNK_START.size))
            # A chunk with no record has the highest possible id.
            if signature == b"ElfChnk\0" and last < 2**63:
                chunks.append((last, offset))
        stream.seek(max(chunks)[1])
        records: list[Any] = list(PyEvtxParser(io.BytesIO(header + stream.read(_EVTX_CHUNK))).records_json())
    return HostFacts(host=msgspec.json.decode(records[-1]["data"])["Event"]["System"]["Computer"])

"""Apply a hive's transaction logs to a copy in memory. Only the format of Windows 8.1 and later is applied."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import xor
from struct import iter_unpack, unpack_from
from typing import NamedTuple

from casework.logs.artefacts.hive import BASE_BLOCK
from casework.logs.artefacts.windows_values import number_at

LARGEST_HIVE = 10**9
HEADER = 512
_ENTRY_HEADER = 40
_WORD = 0xFFFFFFFF
_SEED = (0x7A4E55C5, 0x82EF4D88)


class Replay(NamedTuple):
    """How many entries of the logs were applied, and whether a damaged or missing one ended that early."""

    applied: int
    is_cut_short: bool


def is_dirty(hive: bytes | bytearray) -> bool:
    """Return whether a hive was copied while its latest changes were only in its logs."""
    return hive[4:8] != hive[8:12] or not _has_sound_header(hive)


def replay(hive: bytearray, logs: Sequence[bytes]) -> Replay:
    """Apply the entries that the hive lacks, in their order. A log of another hive is passed over."""
    logs = [log for log in logs if _has_sound_header(log) and log[HEADER : HEADER + 4] == b"HvLE"]
    logs.sort(key=lambda log: number_at(log, 4))
    if logs and not _has_sound_header(hive):
        hive[:HEADER] = (logs := logs[-1:])[0][:HEADER]
    # The header holds the end of the hive's path.
    own = [log for log in logs if log[48:112].lower() == hive[48:112].lower()]
    oldest, applied, wanted = int.from_bytes(hive[8:12], "little"), 0, None
    for log in (log for log in own if number_at(log, 4) >= oldest):
        for sequence, entry in _entries(log):
            if wanted not in (None, sequence) or not _apply(entry, hive):
                return Replay(applied, True)
            applied, wanted = applied + 1, sequence + 1
    return Replay(applied, False)


def _has_sound_header(data: bytes | bytearray) -> bool:
    if len(data) < HEADER:
        return False
    *words, stored = unpack_from("<128I", data)
    checksum = reduce(xor, words)
    return bool(stored == {0: 1, _WORD: _WORD - 1}.get(checksum, checksum))


def _entries(log: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield each entry with its number. Older entries may follow them, since a log is written over from its start."""
    at, sequence = HEADER, number_at(log, 4)
    while log[at : at + 4] == b"HvLE" and log[at + 12 : at + 16] == (sequence & _WORD).to_bytes(4, "little"):
        size = max(HEADER, number_at(log, at + 4))
        yield sequence, log[at : at + size]
        at, sequence = at + size, sequence + 1


def _apply(entry: bytes, hive: bytearray) -> bool:
    """Write an entry's pages into the hive. Return False, with nothing written, if the entry is damaged."""
    if not entry or len(entry) % HEADER:
        return False
    size, count, body_hash, header_hash = unpack_from("<IIQQ", entry, 16)
    at = _ENTRY_HEADER + 8 * count
    if at > len(entry) or (header_hash, body_hash) != (marvin(entry[:32]), marvin(entry[_ENTRY_HEADER:])):
        return False
    pages = list(iter_unpack("<II", entry[_ENTRY_HEADER:at]))
    if size > LARGEST_HIVE or at + sum(length for _, length in pages) > len(entry):
        return False
    if any(offset + length > size for offset, length in pages):
        return False
    hive += bytes(max(0, BASE_BLOCK + size - len(hive)))
    hive[40:44] = entry[16:20]
    for offset, length in pages:
        hive[BASE_BLOCK + offset : BASE_BLOCK + offset + length] = entry[at : at + length]
        at += length
    return True


def marvin(data: bytes) -> int:
    """Return the Marvin hash of data whose length is a multiple of four, with the seed that these logs use."""
    low, high = _SEED
    for (word,) in iter_unpack("<I", data + b"\x80" + bytes(7)):
        low = low + word & _WORD
        high ^= low
        low = (low << 20 | low >> 12) + high & _WORD
        high = (high << 9 | high >> 23) & _WORD ^ low
        low = (low << 27 | low >> 5) + high & _WORD
        high = (high << 19 | high >> 13) & _WORD
    return high << 32 | low

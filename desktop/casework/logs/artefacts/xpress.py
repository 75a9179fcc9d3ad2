"""Decompress XPRESS with Huffman coding, as MS-XCA describes it. Prefetch files have used it since Windows 10."""

from contextlib import suppress

from casework.logs.artefacts.windows_values import number_at

_BLOCK = 1 << 16
_LONGEST_CODE = 15
_TABLE_BYTES = 256


def decompressed(data: bytes, size: int) -> bytes:
    """Return the first `size` bytes. Data that is damaged or cut short gives fewer."""
    output, position = bytearray(), 0
    with suppress(IndexError, ValueError):
        while len(output) < size:
            position = _add_block(data, position, output, size)
    return bytes(output[:size])


def _codes(table: bytes) -> list[tuple[int, int]]:
    """Return, for each value of the next 15 bits, the length of the code that they begin with and its symbol."""
    lengths = [length for byte in table for length in (byte & 15, byte >> 4)]
    codes: list[tuple[int, int]] = []
    for code in sorted((length, symbol) for symbol, length in enumerate(lengths) if length):
        codes += [code] * (1 << _LONGEST_CODE - code[0])
        if len(codes) > 1 << _LONGEST_CODE:
            raise ValueError("more codes than their lengths allow")
    return codes


def _add_block(data: bytes, at: int, output: bytearray, size: int) -> int:
    """Add one block to the output, and return where the next one begins."""
    codes, at = _codes(data[at : at + _TABLE_BYTES]), at + _TABLE_BYTES
    # `bits` holds 16 unread bits, and `spare` more.
    bits, spare, at = number_at(data, at, 2) << 16 | number_at(data, at + 2, 2), 16, at + 4
    left = min(_BLOCK, size - len(output))
    while left > 0:
        used, symbol = codes[bits >> spare + 1 & 0x7FFF]
        if (spare := spare - used) < 0:
            bits, spare, at = (bits & 0xFFFF) << 16 | data[at + 1] << 8 | data[at], spare + 16, at + 2
        if symbol < 256:
            output.append(symbol)
            left -= 1
            continue
        length, used = (symbol & 15) + 3, symbol >> 4 & 15
        if length == 18:
            length, at = _long_length(data, at)
            length = min(length, size - len(output))
        distance = 1 << used | bits >> spare + 16 - used & (1 << used) - 1
        if (spare := spare - used) < 0:
            bits, spare, at = (bits & 0xFFFF) << 16 | data[at + 1] << 8 | data[at], spare + 16, at + 2
        if (start := len(output) - distance) < 0:
            raise ValueError("a match begins before the data")
        if length <= distance:
            output += output[start : start + length]
        else:
            output += (output[start:] * (length // distance + 1))[:length]
        left -= length
    return at


def _long_length(data: bytes, at: int) -> tuple[int, int]:
    """Return the length of a match that its symbol cannot hold, and the position after it."""
    if data[at] < 255:
        return data[at] + 18, at + 1
    if length := number_at(data, at + 1, 2):
        return length + 3, at + 3
    return number_at(data, at + 3) + 3, at + 7

"""The tool that decodes encoded text, layer by layer. The result is only shown, and never run."""

import base64
import hashlib
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Annotated, Literal
from urllib.parse import unquote_to_bytes

from msgspec import Struct

from casework.documents.mail.rewritten_links import unwrap
from casework.documents.mail.rules import type_by_signature
from casework.integrations.definition import ToolContext, about, tool
from casework.records.calls import CallStatus, ToolOutcome
from casework.records.errors import ToolError
from casework.records.formatting import byte_size, counted, visible

LONGEST = 200_000
DEEPEST = 10
MOST_RESULTS = 50
LARGEST_UNPACKED = 10**6

Encoding = Literal["auto", "base64", "hex", "url"]

_BASE64 = r"[A-Za-z0-9+/_-]"
_HEX_MARKS = re.compile(r"(?i)0x|\\x|[\s,:-]")
# PowerShell takes any start of -EncodedCommand, after a dash of any length or a slash.
_EMBEDDED = re.compile(
    rf"(?i)(?<!\S)[-/–—]e(?:c|n[a-z]*)?\s+['\"]?(?P<command>{_BASE64}{{8,}}=*)"
    # What is piped to a decoder is base64, however short it is.
    rf"|(?<![^\s'\"]){_BASE64}{{3,15}}={{0,2}}(?=['\"]? ?\| ?base64 )"
    rf"|(?P<bytes>(?:(?:\\x|0x)[0-9a-f]{{2}},? ?){{4,}})|(?P<word>{_BASE64}{{16,}}=*)"
)
_SHOWN_BYTES = 64


class EncodingLayer(Struct, frozen=True):
    """The result of one decoding, and the steps that gave it."""

    steps: str
    data: bytes
    # None if the bytes are not text.
    text: str | None


@tool("decode__text", "Decode text", lambda *_: [], keywords="encodedcommand obfuscated percent safelinks proofpoint")
def decode_text(
    context: ToolContext, text: Annotated[str, about("Copied exactly", max_length=LONGEST)], encoding: Encoding = "auto"
) -> ToolOutcome:
    """Decode base64, hex, URL encoding or an encoded PowerShell command, layer by layer. Not for hashes or ciphers."""
    text = text.strip()
    outermost = _layers_in(text) if encoding == "auto" else _decode_whole(text, encoding)
    if not outermost and encoding == "auto" and "%" not in text:
        # Shellcode is neither text nor a known kind of file.
        outermost = _decode_whole(text, "auto")[:1]
    if not outermost and encoding != "auto":
        raise ToolError(f"The text is not valid {encoding}.")
    if not outermost:
        return ToolOutcome("No base64, hex or URL encoding was found in the text.", CallStatus.EMPTY)
    found = list(islice(_descend(outermost, ""), MOST_RESULTS + 1))
    kept = [(number, layer) for number, layer in found[:MOST_RESULTS] if number.count(".") < DEEPEST]
    context.write("".join(f"[layer {number}: {layer.steps}]\n{_shown(layer)}\n" for number, layer in kept).encode())
    cut = len(kept) < len(found)
    limit = f" More is encoded, past the limit of {DEEPEST} layers deep or {MOST_RESULTS} in all." if cut else ""
    return ToolOutcome(
        f"Decoded {counted(len(kept), 'layer')}. Nothing was run.{limit}", partial=cut, counts=(len(kept),)
    )


def readable_layers(text: str) -> list[tuple[str, str]]:
    """Return the steps and the result of each layer that gives text or a known kind of file. Raises `ToolError`."""
    found = islice(_descend(_layers_in(text[:LONGEST].strip()), ""), MOST_RESULTS)
    return [(layer.steps, _shown(layer)) for _, layer in found]


def _descend(layers: list[EncodingLayer], prefix: str) -> Iterator[tuple[str, EncodingLayer]]:
    for position, layer in enumerate(layers, 1):
        yield f"{prefix}{position}", layer
        if layer.text and prefix.count(".") < DEEPEST:
            yield from _descend(_layers_in(layer.text.strip()), f"{prefix}{position}.")


def _layers_in(text: str) -> list[EncodingLayer]:
    """Return what decodes to text or a known kind of file. Any word is valid base64, so being valid is not enough."""
    inner, wrappers = unwrap(text)
    if wrappers:
        return [EncodingLayer(", ".join(wrappers), b"", inner)]
    if whole := [layer for layer in _decode_whole(text, "auto") if _is_recognisable(layer)]:
        return whole[:1]
    return list(islice(filter(_is_recognisable, _embedded(text)), MOST_RESULTS + 1))


def _embedded(text: str) -> Iterator[EncodingLayer]:
    for found in _EMBEDDED.finditer(text):
        if found["command"]:
            with suppress(ValueError):
                data = _from_base64(found["command"])
                yield EncodingLayer("encoded PowerShell", data, data.decode("utf-16-le"))
        else:
            encoding: Encoding = "auto" if found.lastgroup else "base64"
            yield from islice(filter(_is_recognisable, _decode_whole(found[0].strip(), encoding)), 1)


def _decode_whole(text: str, encoding: Encoding) -> list[EncodingLayer]:
    """Return each way in which the text as a whole can be decoded."""
    readings = []
    if encoding in ("auto", "url") and re.search(r"%[0-9a-fA-F]{2}", text):
        readings.append(_layer("URL encoding", unquote_to_bytes(text.encode(errors="replace"))))
    if encoding in ("auto", "hex"):
        with suppress(ValueError):
            readings.append(_layer("hex", bytes.fromhex(_HEX_MARKS.sub("", text))))
    if encoding == "base64" or (encoding == "auto" and len(text) >= 8 and " " not in text):
        with suppress(ValueError):
            readings.append(_layer("base64", _from_base64("".join(text.split()))))
    return [layer for layer in readings if layer.data]


def _from_base64(text: str) -> bytes:
    bare = text.rstrip("=")
    return base64.b64decode(bare + "=" * (-len(bare) % 4), altchars=b"-_", validate=True)


def _layer(step: str, data: bytes) -> EncodingLayer:
    for name, window in (("", None), (", gzip or zlib", 47), (", deflate", -15)):
        plain = data if window is None else _unpacked(data, window)
        for suffix, codec in (("", "utf-8-sig"), (", UTF-16", "utf-16-le")):
            if text := _as_text(plain, codec):
                return EncodingLayer(step + name + suffix, plain, text)
        if window and type_by_signature(plain):
            return EncodingLayer(step + name, plain, None)
    return EncodingLayer(step, data, None)


def _unpacked(data: bytes, window: int) -> bytes:
    unpacker = zlib.decompressobj(window)
    try:
        plain = unpacker.decompress(data, LARGEST_UNPACKED + 1)
    except zlib.error:
        return b""
    if len(plain) > LARGEST_UNPACKED:
        raise ToolError(f"A layer unpacks to more than the limit of {byte_size(LARGEST_UNPACKED)}.")
    return plain if unpacker.eof else b""


def _as_text(data: bytes, codec: str) -> str | None:
    # Nearly any bytes are valid UTF-16, but a script in it is mostly ASCII.
    if codec == "utf-16-le" and data[1::2].count(0) * 4 < len(data):
        return None
    try:
        text = data.decode(codec).removeprefix("\ufeff")
    except UnicodeDecodeError:
        return None
    return None if re.search(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]", text) else text


def _is_recognisable(layer: EncodingLayer) -> bool:
    return layer.text is not None or type_by_signature(layer.data) is not None


def _shown(layer: EncodingLayer) -> str:
    if layer.text is not None:
        return visible(layer.text.replace("\r\n", "\n").rstrip("\n"), keep="\n\t")
    kind, digest = type_by_signature(layer.data) or "no known type", hashlib.sha256(layer.data).hexdigest()
    start = layer.data[:_SHOWN_BYTES].hex(" ")
    return f"Not text: {counted(len(layer.data), 'byte')} of {kind}, SHA-256 {digest}, beginning {start}"

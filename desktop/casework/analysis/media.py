"""Find the pictures in a raw output. The whole output may be one, and so may each `data:` line."""

import base64
import binascii
import re
from contextlib import suppress

from casework.records.models import ImagePart

_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}
_LINE = re.compile(rb"^data:image/[\w.+-]+;base64,([A-Za-z0-9+/=]+)$", re.MULTILINE)


def images(output: bytes) -> list[ImagePart]:
    """Return the pictures. The type of each comes from its first bytes, not from its declared type."""
    candidates = [output]
    for line in _LINE.finditer(output):
        with suppress(binascii.Error):
            candidates.append(base64.b64decode(line[1]))
    return [
        ImagePart(kind, data)
        for data in candidates
        for kind, start in _SIGNATURES.items()
        if re.match(start, data, re.S)
    ]

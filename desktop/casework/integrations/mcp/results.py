"""Save a server's result as raw output, with every part whole and in order.

Text is saved unchanged. Binary data becomes a `data:` line, and anything else a line of JSON.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from casework.integrations.definition import ToolContext
from casework.records.calls import CallStatus, ToolOutcome
from casework.records.formatting import counted, shortened, well_formed

_ERROR_LENGTH = 300


def save_result(
    context: ToolContext, parts: Iterable[dict[str, Any]], result: dict[str, Any] | None = None
) -> ToolOutcome:
    """Write the parts of a result as the call's output, and return its outcome. Blocking: call it from a thread."""
    result = result or {}
    pieces = [piece for part in parts for piece in _pieces(part)]
    texts = [text for kind, text in pieces if kind == "text"]
    structured = result.get("structuredContent")
    if structured is not None and not any(_says(text, structured) for text in texts):
        pieces.append(("structured", _json(structured)))
    for number, (_, text) in enumerate(pieces, 1):
        context.write(well_formed(text).encode() + (b"\n" if number < len(pieces) and not text.endswith("\n") else b""))
    if result.get("isError"):
        cause = shortened(" ".join(" ".join(texts).split()), _ERROR_LENGTH) or "It gave no reason."
        return ToolOutcome("The server reported an error.", CallStatus.ERROR, error=cause, error_flag=True)
    if not any(text.strip() for _, text in pieces):
        return ToolOutcome("The server answered with no content.", CallStatus.EMPTY)
    kinds = Counter(kind for kind, _ in pieces)
    return ToolOutcome(f"{', '.join(counted(count, f'{kind} part') for kind, count in kinds.items())}.")


def _pieces(part: dict[str, Any]) -> list[tuple[str, str]]:
    if "resource" in part:
        about = {key: value for key, value in part["resource"].items() if key not in ("text", "blob")}
        return [("resource", _json(about)), *_pieces(part["resource"])]
    if "text" in part:
        return [("text", part["text"])]
    if (data := part.get("data", part.get("blob"))) is not None:
        kind = re.match(r"[\w.+-]{1,40}/[\w.+-]{1,59}", part.get("mimeType") or "")
        return [("binary", f"data:{kind[0] if kind else 'application/octet-stream'};base64,{''.join(data.split())}")]
    return [("resource", _json(part))]


def _says(text: str, value: object) -> bool:
    with suppress(ValueError, RecursionError):
        return bool(json.loads(text) == value)
    return False


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)

"""Turn the text of an export into its full bytes and a shorter preview for the window."""

import json

from casework.records.exports import Rendering

_LONGEST = 100_000


def of_text(text: str, omissions: tuple[str, ...] = ()) -> Rendering:
    return Rendering(text.encode(), text[:_LONGEST], len(text) > _LONGEST, omissions)


def of_json(value: object, omissions: tuple[str, ...] = ()) -> Rendering:
    return of_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n", omissions)

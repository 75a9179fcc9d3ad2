"""Lists as people type them into one field."""

import re


def listed(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(re.findall(r"[^\s,;]+", text)))

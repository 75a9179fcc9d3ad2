"""Format a document's report as JSON in which each value has a line that an answer can cite."""

import json
import re
import textwrap
from collections.abc import Mapping

from casework.records.formatting import visible, well_formed

_PASSAGE = 600


def one_line(value: object) -> str:
    """JSON in which letters of any script stay readable, and characters that hide or reorder text are escaped."""
    text = well_formed(json.dumps(value, ensure_ascii=False))
    return re.sub(r"[^ -~]", lambda found: c if visible(c := found[0]) == c else json.dumps(c)[1:-1], text)


def laid_out(report: Mapping[str, object]) -> bytes:
    """One object, with a line for each key and for each item of a list."""

    def spelled(value: object) -> str:
        if isinstance(value, list) and value:
            return "[\n" + ",\n".join(map(one_line, value)) + "\n]"
        return one_line(value)

    return ("{\n" + ",\n".join(f'"{key}": {spelled(value)}' for key, value in report.items()) + "\n}\n").encode()


def passages(text: str) -> list[str]:
    """Running text in pieces short enough to cite. No word, and so no address, is split."""
    paragraphs = (" ".join(paragraph.split()) for paragraph in re.split(r"\n\s*\n", text))
    wrapper = textwrap.TextWrapper(_PASSAGE, break_long_words=False, break_on_hyphens=False)
    return [piece for paragraph in paragraphs for piece in wrapper.wrap(paragraph)]

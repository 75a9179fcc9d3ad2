"""Tell the language of a text from its script, where fonts and Word need to know it."""

import re

from casework.reports.styles import styles

# The ranges of Chinese and Japanese, which are written without spaces, for use in a regular expression.
EAST_ASIAN = "\u2e80-\u312f\u3190-\u9fff\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff"


def east_asian_language(text: str) -> str:
    """Return the tag of the text's language if it holds Chinese, Japanese or Korean, and otherwise ""."""
    return _language(text, "east_asian")


def complex_language(text: str) -> str:
    """Return the tag of the text's language if it holds a script that Word calls complex, and otherwise ""."""
    return _language(text, "complex")


def _language(text: str, group: str) -> str:
    if text.isascii():
        return ""
    return next((str(tag) for tag, letters in styles()["languages"][group].items() if re.search(letters, text)), "")

"""Estimate a number of tokens without a tokenizer.

Characters divided by four is wrong by half on logs, because open models spend a token on each digit and punctuation
mark. This counts those, and one token for each run of up to six letters.
"""

import re

_PIECE = re.compile(r"[A-Za-z]{1,6}|[^\sA-Za-z]|\n|  +")
_MARGIN = 1.05
_SAMPLE = 50_000


def estimate(text: str) -> int:
    sample = text[:_SAMPLE]
    return round(len(_PIECE.findall(sample)) * _MARGIN * len(text) / max(len(sample), 1))

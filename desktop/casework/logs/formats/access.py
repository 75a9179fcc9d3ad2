"""Recognise the access logs of Apache and nginx. `resources/logs/access.sql` parses them."""

import re

from casework.logs.parser import LogFile, LogFormat, ParseResult

FORMAT = LogFormat("access", "web access log")
_LINE = re.compile(r'\S+ \S+ [^\[]{1,200} \[[^]]{20,35}\] ".*" \d{3} ')


def recognise(log_file: LogFile) -> ParseResult | None:
    return ParseResult(FORMAT) if log_file.most_lines_match(_LINE.match) else None

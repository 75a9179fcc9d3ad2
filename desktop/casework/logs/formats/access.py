"""Apache's and nginx's access logs. `resources/logs/access.sql` parses them."""

import re

from casework.logs.parser import LogFile, LogFormat, ParseResult

FORMAT = LogFormat("access", "web access log")
_LINE = re.compile(r'\S+ \S+ [^\[]{1,200} \[[^]]{20,35}\] ".*" \d{3} ')


def recognise(member: LogFile) -> ParseResult | None:
    return ParseResult(FORMAT) if member.mostly(_LINE.match) else None

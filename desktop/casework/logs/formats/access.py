"""Apache's and nginx's access logs. `resources/logs/access.sql` parses them."""

import re

from casework.logs.parser import Format, Member, Reading

FORMAT = Format("access", "web access log")
_LINE = re.compile(r'\S+ \S+ [^\[]{1,200} \[[^]]{20,35}\] ".*" \d{3} ')


def recognise(member: Member) -> Reading | None:
    return Reading(FORMAT) if member.mostly(_LINE.match) else None

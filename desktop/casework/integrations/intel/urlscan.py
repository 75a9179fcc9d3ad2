"""Search the scans that others have made on urlscan.io."""

import re

import msgspec
from msgspec.structs import replace

from casework.integrations.definition import FunctionTool, ToolContext, tool
from casework.integrations.intel.client import LookupClient
from casework.integrations.intel.indicators import HOSTS, LookupKind, kind_of
from casework.integrations.intel.replies import LookupReply, not_found, number
from casework.records.calls import ToolOutcome
from casework.records.formatting import counted
from casework.records.services import KeyNeed, ServiceKind

KIND = ServiceKind(
    "urlscan",
    "urlscan",
    "Earlier scans of a site by others. No scan is started. It works without a key, at a lower quota.",
    KeyNeed.OPTIONAL,
    "https://urlscan.io/api/v1",
)
_FIELDS = {
    LookupKind.IP: ["ip"],
    LookupKind.DOMAIN: ["domain"],
    LookupKind.URL: ["page.url", "task.url"],
    LookupKind.SHA256: ["hash"],
}
_MOST_SCANS = 100


def tools(client: LookupClient) -> list[FunctionTool]:
    @tool(
        "lookup_urlscan__search",
        "urlscan search",
        client.sends([*HOSTS, LookupKind.URL, LookupKind.SHA256]),
        keywords="urlscan phishing site screenshot reputation enrich ioc",
    )
    async def search(context: ToolContext, indicator: str) -> ToolOutcome:
        """Find earlier urlscan.io scans of one domain, URL, public IP or SHA-256. It does not visit the site."""
        subject = context.effects[0].target
        phrase = re.sub(r'["\\]', r"\\\g<0>", subject)
        query = {"q": " OR ".join(f'{field}:"{phrase}"' for field in _FIELDS[kind_of(subject)]), "size": _MOST_SCANS}
        return await client.ask(context, f"{client.info.address}/search/", "API-Key", _read, params=query)

    return [search]


def _read(reply: LookupReply) -> ToolOutcome:
    found = reply.json()
    shown = len(msgspec.convert(found["results"], list))
    total = max(number(found.get("total", 0)), shown)
    # Without a paid plan, the search goes back only so far.
    days = number(found.get("search_date_limit_days") or 0)
    limit = f" Only the last {counted(days, 'day')} could be searched." if days else ""
    searched = (days,) if days else ()
    if not total:
        fact = f"urlscan has no scan of it.{limit}"
        return replace(not_found(fact, *searched), partial=bool(days))
    # It stops counting at some point, and then sets `has_more`.
    more = " or more" if found.get("has_more") else ""
    if more or shown < total:
        summary = f"The newest {shown} of {counted(total, 'scan')}{more}.{limit}"
        return ToolOutcome(summary, partial=True, counts=(shown, total, *searched))
    return ToolOutcome(f"{counted(total, 'scan')}.{limit}", partial=bool(days), counts=(total, *searched))

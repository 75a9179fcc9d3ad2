"""Look up AbuseIPDB's reports on an IP address."""

from casework.integrations.definition import FunctionTool, ToolContext, tool
from casework.integrations.intel.client import LookupClient
from casework.integrations.intel.indicators import LookupKind
from casework.integrations.intel.replies import LookupReply, not_found, number
from casework.records.calls import ToolOutcome
from casework.records.formatting import counted
from casework.records.services import KeyNeed, ServiceKind

KIND = ServiceKind(
    "abuseipdb",
    "AbuseIPDB",
    "How often others have reported an IP address for abuse in the last year. Nothing is reported.",
    KeyNeed.REQUIRED,
    "https://api.abuseipdb.com/api/v2",
)
# The most that the service allows. An incident is often looked into months later.
_DAYS = 365


def tools(client: LookupClient) -> list[FunctionTool]:
    @tool(
        "lookup_abuseipdb__check",
        "AbuseIPDB",
        client.sends([LookupKind.IP]),
        keywords="abuseipdb reputation reported blocklist scanner enrich ioc",
    )
    async def check(context: ToolContext, indicator: str) -> ToolOutcome:
        """Get AbuseIPDB's abuse reports and score for one public IP address. Not for domains or hashes."""
        query = {"ipAddress": context.effects[0].target, "maxAgeInDays": _DAYS}
        return await client.ask(context, f"{client.info.address}/check", "Key", _read, params=query)

    return [check]


def _read(reply: LookupReply) -> ToolOutcome:
    data = reply.json()["data"]
    reports, score = number(data["totalReports"]), number(data["abuseConfidenceScore"])
    fact = f"{counted(reports, 'report')} in {_DAYS} days, and an abuse score of {score} out of 100."
    counts = (reports, _DAYS, score, 100)
    if not (reports or score):
        return not_found(fact, *counts)
    return ToolOutcome(fact if score else f"{fact} A score of 0 does not mean that it is clean.", counts=counts)

"""Look up VirusTotal's existing report on an indicator."""

import base64

from casework.integrations.definition import FunctionTool, ToolContext, tool
from casework.integrations.intel.client import LookupClient
from casework.integrations.intel.indicators import LookupKind, kind_of
from casework.integrations.intel.replies import LookupReply, failed, not_found, number
from casework.records.calls import ToolOutcome
from casework.records.formatting import counted
from casework.records.services import KeyNeed, ServiceKind

KIND = ServiceKind(
    "virustotal",
    "VirusTotal",
    "What antivirus engines have said of a hash, address, domain or URL. Nothing is uploaded or scanned.",
    KeyNeed.REQUIRED,
    "https://www.virustotal.com/api/v3",
)
_COLLECTIONS = {LookupKind.IP: "ip_addresses", LookupKind.DOMAIN: "domains", LookupKind.URL: "urls"}
_VERDICTS = ("malicious", "suspicious", "harmless", "undetected")
_LEADING = (
    *("id", "type", "last_analysis_stats", "last_analysis_date", "reputation", "popular_threat_classification"),
    *("meaningful_name", "type_description", "first_submission_date", "as_owner", "country", "categories", "tags"),
)


def tools(client: LookupClient) -> list[FunctionTool]:
    @tool(
        "lookup_virustotal__report",
        "VirusTotal",
        client.sends(list(LookupKind)),
        keywords="virustotal vt reputation malicious malware antivirus detections enrich ioc",
    )
    async def report(context: ToolContext, indicator: str) -> ToolOutcome:
        """Get VirusTotal's detections for one hash, public IP, domain or URL. It cannot scan a file."""
        subject = context.effects[0].target
        kind = kind_of(subject)
        name = base64.urlsafe_b64encode(subject.encode()).decode().rstrip("=") if kind is LookupKind.URL else subject
        url = f"{client.info.address}/{_COLLECTIONS.get(kind, 'files')}/{name}"
        return await client.ask(context, url, "x-apikey", _read, _LEADING)

    return [report]


def _read(reply: LookupReply) -> ToolOutcome:
    if reply.status == 404:
        missing = reply.json()["error"]["code"] == "NotFoundError"
        return not_found("VirusTotal has no report on it.") if missing else failed("The service answered HTTP 404.")
    stats = reply.json()["data"]["attributes"].get("last_analysis_stats")
    malicious, suspicious, *others = (number((stats or {}).get(name, 0)) for name in _VERDICTS)
    engines = malicious + suspicious + sum(others)
    if not engines:
        return not_found("VirusTotal knows of it, but no engine has given a verdict.")
    if not (malicious or suspicious):
        return not_found(f"0 of {counted(engines, 'engine')} flagged it.", 0, engines)
    summary = f"{malicious} of {counted(engines, 'engine')} called it malicious, and {suspicious} suspicious."
    return ToolOutcome(summary, counts=(malicious, engines, suspicious))

"""Look up indicators at URLhaus, MalwareBazaar and ThreatFox, which share one key."""

from collections.abc import Callable
from functools import partial
from typing import Any

from casework.integrations.definition import FunctionTool, ToolContext, tool
from casework.integrations.intel.client import LookupClient
from casework.integrations.intel.indicators import HASHES, HOSTS, LookupKind, kind_of
from casework.integrations.intel.replies import LookupReply, failed, not_found, number
from casework.records.calls import ToolOutcome
from casework.records.formatting import counted
from casework.records.services import KeyNeed, ServiceKind

KIND = ServiceKind(
    "abusech",
    "abuse.ch",
    "URLhaus, MalwareBazaar and ThreatFox, with one key. In the address, {service} is urlhaus, mb or threatfox.",
    KeyNeed.REQUIRED,
    "https://{service}-api.abuse.ch",
)
_KEY = "Auth-Key"
_MISSES = ("no_result", "no_results", "hash_not_found")
# The route, and the form's field.
_URLHAUS = {
    LookupKind.IP: ("host", "host"),
    LookupKind.DOMAIN: ("host", "host"),
    LookupKind.URL: ("url", "url"),
    LookupKind.MD5: ("payload", "md5_hash"),
    LookupKind.SHA256: ("payload", "sha256_hash"),
}
_THREATFOX_MONTHS = 6
_THREATFOX_LIMIT = f"Its API leaves out indicators that are more than {_THREATFOX_MONTHS} months old."
_NO_ENTRY = not_found(f"ThreatFox does not list it now. {_THREATFOX_LIMIT}", _THREATFOX_MONTHS)
_NO_SAMPLE = not_found("MalwareBazaar does not list it.")
_LEADING = ("query_status", "signature", "threat", "url_status", "tags", "first_seen", "file_name")


def tools(client: LookupClient) -> list[FunctionTool]:
    haus, bazaar, fox = (client.info.address.replace("{service}", name) for name in ("urlhaus", "mb", "threatfox"))

    @tool(
        "lookup_abusech__urlhaus",
        "URLhaus",
        client.sends(_URLHAUS, address=haus),
        keywords="urlhaus abuse.ch payload distribution reputation enrich ioc",
    )
    async def urlhaus(context: ToolContext, indicator: str) -> ToolOutcome:
        """Ask URLhaus whether one URL, domain, public IP or hash has served malware. Not for phishing pages."""
        subject = context.effects[0].target
        route, field = _URLHAUS[kind_of(subject)]
        read = partial(_read, "URLhaus", _of_urls, not_found("URLhaus does not list it."))
        return await client.ask(context, f"{haus}/v1/{route}/", _KEY, read, _LEADING, data={field: subject})

    @tool(
        "lookup_abusech__malwarebazaar",
        "MalwareBazaar",
        client.sends(HASHES, address=bazaar),
        keywords="malwarebazaar abuse.ch family signature reputation enrich ioc",
    )
    async def malwarebazaar(context: ToolContext, indicator: str) -> ToolOutcome:
        """Ask MalwareBazaar whether one file hash is a known malware sample. Only for hashes."""
        form = {"query": "get_info", "hash": context.effects[0].target}
        read = partial(_read, "MalwareBazaar", _of_samples, _NO_SAMPLE)
        return await client.ask(context, f"{bazaar}/api/v1/", _KEY, read, _LEADING, data=form)

    @tool(
        "lookup_abusech__threatfox",
        "ThreatFox",
        client.sends([*HOSTS, LookupKind.URL, LookupKind.MD5, LookupKind.SHA256], address=fox),
        keywords="threatfox abuse.ch c2 botnet family reputation enrich ioc",
    )
    async def threatfox(context: ToolContext, indicator: str) -> ToolOutcome:
        """Ask ThreatFox whether one public IP, domain, URL or hash is tied to malware or a botnet."""
        subject = context.effects[0].target
        # Not an exact match, since it lists an address together with a port.
        query = {"query": "search_ioc", "search_term": subject}
        read = partial(_read, "ThreatFox", partial(_of_entries, subject), _NO_ENTRY)
        return await client.ask(context, f"{fox}/api/v1/", _KEY, read, _LEADING, json=query)

    return [urlhaus, malwarebazaar, threatfox]


def _read(title: str, of_hit: Callable[[Any], ToolOutcome], miss: ToolOutcome, reply: LookupReply) -> ToolOutcome:
    found = reply.json()
    if found["query_status"] in _MISSES:
        return miss
    return of_hit(found) if found["query_status"] == "ok" else failed(f"{title} turned the query down.")


def _of_urls(found: Any) -> ToolOutcome:
    if "url_count" not in found:
        return ToolOutcome("URLhaus lists this URL.")
    total, shown = number(found["url_count"]), len(found.get("urls") or ())
    cut = f" The reply holds {shown} of them." if shown < total else ""
    return ToolOutcome(
        f"URLhaus lists it, with {counted(total, 'URL')}.{cut}", partial=bool(cut), counts=(total, shown)
    )


def _of_samples(found: Any) -> ToolOutcome:
    samples = len([sample["sha256_hash"] for sample in found["data"]])
    if not samples:
        return _NO_SAMPLE
    return ToolOutcome(f"MalwareBazaar has {counted(samples, 'sample')} with this hash.", counts=(samples,))


def _of_entries(subject: str, found: Any) -> ToolOutcome:
    """Return the outcome of a ThreatFox search.

    It matches text, so 1.2.3.4 also finds 11.2.3.45, which must not count as a listing.
    """
    listed = [entry["ioc"].lower() for entry in found["data"]]
    exact = sum(subject.lower() in (ioc, ioc.rpartition(":")[0].strip("[]")) for ioc in listed)
    if not listed:
        return _NO_ENTRY
    summary = f"{counted(exact, 'entry', 'entries')} for this very indicator"
    others = len(listed) - exact
    summary += f", and {others:,} for others that contain its text." if others else "."
    if exact:
        return ToolOutcome(summary, counts=(exact, others))
    summary += f" {_THREATFOX_LIMIT} That does not mean that it is clean."
    return ToolOutcome(summary, counts=(exact, others, _THREATFOX_MONTHS))

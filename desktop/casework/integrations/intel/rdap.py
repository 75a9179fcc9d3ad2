"""Look up who registered a domain or holds an address. IANA's list names the registry, which is then asked."""

from ipaddress import ip_address, ip_network

import msgspec

from casework.analysis.indicators import suffixes
from casework.integrations.definition import FunctionTool, ToolContext, tool
from casework.integrations.intel.client import LookupClient, fetch
from casework.integrations.intel.indicators import HOSTS, LookupKind, kind_of
from casework.integrations.intel.replies import LookupReply, not_found, save_reply
from casework.records.calls import Effect, EffectKind, ToolOutcome
from casework.records.errors import ToolError
from casework.records.services import KeyNeed, ServiceKind
from casework.system import http
from casework.system.threads import in_thread

KIND = ServiceKind(
    "rdap",
    "RDAP",
    "Who registered a domain and when, or who holds an address. The address here is that of the list of registries.",
    KeyNeed.NONE,
    "https://data.iana.org/rdap",
)
MOST_REDIRECTS = 5
_NOTE = "First the list of registries is fetched, which reveals nothing. Sending this to its registry is judged next"
_LEADING = ("ldhName", "name", "handle", "startAddress", "endAddress", "country", "events", "status", "nameservers")


class _Registries(msgspec.Struct):
    # The suffixes or ranges that a registry serves, and its addresses.
    services: list[tuple[list[str], list[str]]]


def tools(client: LookupClient) -> list[FunctionTool]:
    @tool(
        "lookup_rdap__registration",
        "Registration (RDAP)",
        client.sends(HOSTS, _NOTE),
        keywords="rdap whois registrar registered owner age netblock enrich",
    )
    async def registration(context: ToolContext, indicator: str) -> ToolOutcome:
        """Find who registered one domain and when, or who holds one public IP (whois). It gives no reputation."""
        subject = context.effects[0].target
        is_address = kind_of(subject) is LookupKind.IP
        listing = f"ipv{ip_address(subject).version}" if is_address else "dns"
        listed = await fetch(f"{client.info.address}/{listing}.json", {})
        registry = await in_thread(_registry, listed, subject)
        route = f"ip/{subject}" if is_address else f"domain/{await in_thread(_registered, subject)}"
        url = http.parse_url(f"{registry.rstrip('/')}/{route}")
        for _ in range(MOST_REDIRECTS + 1):
            note = "Sent to the registry, which learns that you are looking into it"
            await context.permit(Effect(EffectKind.SEND, str(url), note, url.raw_host.decode()))
            reply = await fetch(str(url), {"Accept": "application/rdap+json, application/json"})
            if not (300 <= reply.status < 400 and "Location" in reply.headers):
                return await save_reply(context, reply, _read, _LEADING, client.info)
            url = http.parse_url(reply.headers["Location"], base=url)
        raise ToolError(f"It was still being redirected after {MOST_REDIRECTS} redirects.")

    return [registration]


def _registry(listed: LookupReply, subject: str) -> str:
    try:
        services = msgspec.json.decode(listed.body, type=_Registries).services
        fits = [
            (_specificity(entry, subject), url.startswith("https:"), url)
            for e, urls in services
            for entry in e
            for url in urls
        ]
    except ValueError as error:
        raise ToolError(f"The list of registries could not be read (HTTP {listed.status}).") from error
    closeness, _, url = max(fits, default=(0, False, ""))
    if not closeness:
        raise ToolError("Its registry offers no RDAP, so nothing is known. That does not mean that it is unregistered.")
    return url


def _specificity(entry: str, subject: str) -> int:
    """Return 0 if the entry does not cover the subject. Otherwise a narrower entry gives a higher number."""
    if kind_of(subject) is LookupKind.IP:
        network = ip_network(entry, strict=False)
        return network.prefixlen + 1 if ip_address(subject) in network else 0
    return len(entry) if f".{subject}".endswith(f".{entry.lower()}") else 0


def _registered(name: str) -> str:
    """Return the registered domain of a name. A registry knows example.co.uk, but not www.example.co.uk."""
    return suffixes()(name).top_domain_under_public_suffix or ".".join(name.split(".")[-2:])


def _read(reply: LookupReply) -> ToolOutcome:
    if reply.status == 404:
        return not_found("The registry has no record of it.")
    kind = {"domain": "registered domain", "ip network": "network"}[reply.json()["objectClassName"]]
    return ToolOutcome(f"The registry's record of the {kind}.")

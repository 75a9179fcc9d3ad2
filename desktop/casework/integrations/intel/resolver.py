"""Look up DNS records, through this computer's resolver or a chosen one."""

from typing import TYPE_CHECKING, Literal

from casework.integrations.definition import FunctionTool, ToolContext, tool
from casework.integrations.intel.client import LookupClient
from casework.integrations.intel.indicators import HOSTS, LookupKind, checked_indicator, kind_of
from casework.integrations.intel.replies import failed, not_found
from casework.records.calls import Effect, EffectKind, ToolOutcome
from casework.records.errors import ToolError
from casework.records.formatting import counted
from casework.records.interfaces import Arguments
from casework.records.services import KeyNeed, ServiceKind
from casework.records.settings import resolver_at
from casework.store.case import Case
from casework.system import http

if TYPE_CHECKING:
    import dns.resolver

KIND = ServiceKind(
    "dns",
    "DNS",
    "A name's records, or an address's name. A query can reach the attacker's own name server, and tip them off.",
    KeyNeed.NONE,
)
SECONDS = 10
# A local resolver forwards the query, so policy is told that it goes to the DNS root, which is public and no web site.
_ANY_NAME_SERVER = "."
_NOTE = (
    "The resolver passes this on. It can reach the attacker's own name server, and tip them off. "
    "Approval for the conversation covers every DNS query"
)

Record = Literal["A", "AAAA", "MX", "NS", "TXT", "CNAME", "SOA"]


def tools(client: LookupClient) -> list[FunctionTool]:
    address = client.info.address

    def effects(arguments: Arguments, _: Case) -> list[Effect]:
        subject = checked_indicator(arguments["indicator"], HOSTS, client.analyst())
        resolver = http.canonical_host(resolver_at(address)[0].partition("%")[0]) if address else ""
        nearby = not resolver or http.is_private(resolver)
        return [Effect(EffectKind.SEND, subject, _NOTE, _ANY_NAME_SERVER if nearby else resolver)]

    @tool("lookup_dns__resolve", "DNS", effects, keywords="dns dig nslookup mx txt ptr reverse nameserver enrich")
    def resolve(context: ToolContext, indicator: str, record: Record = "A") -> ToolOutcome:
        """Get today's DNS records of one public domain, or the name of one public IP. Not for internal hosts."""
        return _query(context, _resolver(address), context.effects[0].target, record)

    return [resolve]


def _resolver(address: str) -> "dns.resolver.Resolver":
    import dns.resolver

    try:
        resolver = dns.resolver.Resolver(configure=not address)
    except dns.resolver.NoResolverConfiguration as error:
        raise ToolError("This computer names no resolver. Enter one in the settings.") from error
    if address:
        host, resolver.port = resolver_at(address)
        resolver.nameservers = [host]
    return resolver


def _query(context: ToolContext, resolver: "dns.resolver.Resolver", subject: str, record: str) -> ToolOutcome:
    import dns.resolver
    import dns.reversename

    is_address = kind_of(subject) is LookupKind.IP
    # With its final dot, so that no search domain of the analyst's is added.
    name, record = (dns.reversename.from_address(subject), "PTR") if is_address else (f"{subject}.", record)
    try:
        answer = resolver.resolve(name, record, raise_on_no_answer=False, lifetime=SECONDS)
    except dns.resolver.NXDOMAIN as error:
        context.write("".join(f"{response}\n" for response in error.kwargs["responses"].values()).encode())
        return not_found("The resolver says that the name does not exist now.")
    except dns.resolver.LifetimeTimeout as error:
        raise ToolError(f"The resolver did not answer within {SECONDS} s.") from error
    except dns.resolver.NoNameservers as error:
        responses = [attempt[-1] for attempt in error.kwargs["errors"] if attempt[-1]]
        context.write("".join(f"{response}\n" for response in responses).encode())
        return failed("The resolver failed, or refused the query.")
    context.write(f"{answer.response}\n".encode())
    if not len(answer):
        return not_found(f"The name has no {record} record now.")
    return ToolOutcome(f"{counted(len(answer), f'{record} record')}.", counts=(len(answer),))

"""The tool that fetches one web address with a plain GET. Policy checks each redirect before it is followed."""

from typing import TYPE_CHECKING, Any

from casework.integrations.definition import ToolContext, tool
from casework.records.calls import CallStatus, Effect, EffectKind, ToolOutcome
from casework.records.errors import ToolError, UsageError
from casework.records.formatting import counted, shortened
from casework.records.interfaces import Arguments, Integration
from casework.store.case import Case
from casework.system import http
from casework.system.threads import in_thread, stoppable

if TYPE_CHECKING:
    import httpx

MOST_REDIRECTS = 10
_WARNING = "A visit can tip off an attacker: the site sees this whole address, the time and your IP address."


def _visit(url: "httpx.URL", lead: str = "", host: str = "") -> Effect:
    return Effect(EffectKind.SEND, str(url), f"{lead} {_WARNING}".strip(), host or url.raw_host.decode())


def _effects(arguments: Arguments, _: Case) -> list[Effect]:
    return [_visit(http.parse_url(arguments["url"]))]


@tool("web__fetch", "Fetch web page", _effects, keywords="url site http visit")
async def fetch(context: ToolContext, url: str) -> ToolOutcome:
    """Download a web address. Only when the analyst asks. Not for addresses found in evidence."""
    import httpx

    address = http.parse_url(context.effects[0].target)
    for redirects in range(MOST_REDIRECTS + 1):
        try:
            # A new client for each hop, so that no cookie is carried along.
            async with (
                await in_thread(http.client_for, str(address)) as client,
                client.stream(
                    "GET",
                    address,
                    headers={"Accept-Encoding": "identity"},
                    extensions={"trace": _PeerCheck(context, address)},
                ) as response,
            ):
                if not response.has_redirect_location:
                    return await _save_response(context, response, redirects)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise ToolError(f"Fetching {address} failed: {http.root_cause(error)}.") from error
        if redirects < MOST_REDIRECTS:
            address = await _follow(context, address, response.headers["Location"])
    raise ToolError(f"It was still being redirected after {MOST_REDIRECTS} redirects.")


async def _follow(context: ToolContext, origin: "httpx.URL", location: str) -> "httpx.URL":
    try:
        target = http.parse_url(location, base=origin)
    except UsageError as error:
        raise ToolError(f"The redirect to {shortened(location, 300)} was not followed. {error}") from error
    await context.permit(_visit(target, f"Redirected here by {origin.raw_host.decode()}."))
    return target


async def _save_response(context: ToolContext, response: "httpx.Response", redirects: int) -> ToolOutcome:
    size = 0
    async for chunk in response.aiter_raw():
        await stoppable(in_thread(context.write, chunk), context.stop)
        size += len(chunk)
    summary = f"HTTP {response.status_code}, {counted(size, 'byte')}"
    summary += f", after {counted(redirects, 'redirect')}." if redirects else "."
    if response.headers.get("Content-Encoding", "identity") != "identity":
        summary += " The body came compressed, and is kept so."
    if not response.is_success:
        failure = f"The server answered {response.status_code} {response.reason_phrase}".strip() + "."
        return ToolOutcome(summary, CallStatus.ERROR, error=failure, error_flag=True)
    status = CallStatus.OK if size else CallStatus.EMPTY
    return ToolOutcome(summary, status, partial=response.status_code == 206, counts=(size,))


class _PeerCheck:
    """Asks policy when a public name leads to a private address, after connecting and before any request.

    Looking the name up first would itself alert its owner, who could then change the answer.
    """

    def __init__(self, context: ToolContext, url: "httpx.URL") -> None:
        self._context = context
        self._url = url
        self._direct = False

    async def __call__(self, event: str, details: dict[str, Any]) -> None:
        host = self._url.raw_host.decode()
        if event == "connection.connect_tcp.started":
            # Through a proxy, the peer is the proxy.
            self._direct = details["host"] == host
        elif event == "connection.connect_tcp.complete" and self._direct and not http.is_private(host):
            stream = details["return_value"]
            peer = http.canonical_host(stream.get_extra_info("server_addr")[0].partition("%")[0])
            if http.is_private(peer):
                try:
                    await self._context.permit(_visit(self._url, f"{host} leads to the private address {peer}.", peer))
                except BaseException:
                    await stream.aclose()
                    raise


INTEGRATION = Integration[Case](name="web", title="Web", system="the web", tools=(fetch,))

"""Send the requests of a lookup service, and tell policy what each call would send."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from msgspec import Struct

from casework.integrations.definition import Effects, ToolContext
from casework.integrations.intel.indicators import LookupKind, checked_indicator
from casework.integrations.intel.replies import LookupReply, ReplyReader, save_reply
from casework.records.calls import Effect, EffectKind, ToolOutcome
from casework.records.interfaces import Arguments
from casework.records.services import ServiceInfo
from casework.records.settings import AnalystSettings
from casework.store.case import Case
from casework.system import http
from casework.system.threads import in_thread

LARGEST_REPLY = 20 * 10**6
_SILENT_SECONDS = 60
# A shorter key would match ordinary text.
_SHORTEST_KEY = 8


class LookupClient(Struct, frozen=True):
    """The client of one lookup service, as it is set up in the settings."""

    info: ServiceInfo
    # Returns the current settings. It may block.
    analyst: Callable[[], AnalystSettings]

    def sends(self, takes: Collection[LookupKind], note: str = "", address: str = "") -> Effects:
        """Return the function that gives a call's effects, for a tool that takes these kinds of indicator.

        The effect's target is the indicator exactly as it will be sent. A tool must send nothing else.
        """

        def effects(arguments: Arguments, _: Case) -> list[Effect]:
            subject = checked_indicator(arguments["indicator"], takes, self.analyst())
            host = http.parse_url(address or self.info.address).raw_host.decode()
            told = note or f"Sent to {host}, which learns that you are looking into it. Nothing is submitted"
            return [Effect(EffectKind.SEND, subject, told, host)]

        return effects

    async def ask(
        self,
        context: ToolContext,
        url: str,
        key_header: str,
        read: ReplyReader,
        leading: Sequence[str] = (),
        **content: Any,
    ) -> ToolOutcome:
        """Send a request with the service's key, save the reply with the key masked, and return the outcome."""
        key = await context.credential() if self.info.credential else ""
        reply = await fetch(url, {key_header: key} if key else {}, **content)
        if len(key) >= _SHORTEST_KEY:
            # A service may quote the key in a complaint, and evidence is passed on to others.
            reply = LookupReply(reply.status, reply.headers, reply.body.replace(key.encode(), b"[credential]"))
        return await save_reply(context, reply, read, leading, self.info)


async def fetch(url: str, headers: dict[str, str], **content: Any) -> LookupReply:
    """Send a request and return the reply. It is a POST if there is `data` or `json`, and otherwise a GET."""
    method = "POST" if content.keys() & {"data", "json"} else "GET"
    async with await in_thread(http.client_for, url, read_seconds=_SILENT_SECONDS) as client:
        request = client.build_request(
            method, http.parse_url(url), headers={"Accept": "application/json"} | headers, **content
        )
        response, body = await http.exchange(client, request, LARGEST_REPLY)
    return LookupReply(response.status_code, response.headers, body)

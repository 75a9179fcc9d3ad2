"""The HTTP client of a cluster."""

import asyncio
import base64
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote

import msgspec

from casework.integrations.siem.responses import ErrorResponse, FieldCapabilities, ResolvedIndices, SearchResponse
from casework.records.errors import ToolError
from casework.records.formatting import shortened
from casework.records.settings import SiemSettings
from casework.system import http
from casework.system.threads import in_thread

if TYPE_CHECKING:
    import httpx

T = TypeVar("T")

LARGEST_REPLY = 200 * 10**6
_KEEP_ALIVE = "2m"
_RELEASE_SECONDS = 2
_WITH_HIDDEN = {"expand_wildcards": "open,hidden"}
_ADVICE = {
    401: "It did not accept the credential. Check it in the settings.",
    403: "The account may not do this. It needs to read the indices and their metadata.",
    429: "It is overloaded. Try again later.",
}


@asynccontextmanager
async def connected(settings: SiemSettings, key: str) -> AsyncIterator["SiemClient"]:
    async with await in_thread(http.client_for, settings.address, ca_file=settings.ca_file) as client:
        scheme, token = _authorization(settings.user, key)
        if key:
            client.headers["Authorization"] = f"{scheme} {token}"
        yield SiemClient(client, settings, [token, key] if key else [])


def _authorization(user: str, key: str) -> tuple[str, str]:
    """Return the scheme and the token. With no user, a key is an API key unless it begins with the word Bearer."""
    if user:
        return "Basic", base64.b64encode(f"{user}:{key}".encode()).decode()
    token = key.removeprefix("Bearer ")
    return "ApiKey" if token == key else "Bearer", token


class SiemClient:
    """Makes the five requests that Casework can send to a cluster.

    None changes data, and each raises `ToolError` if it fails.
    """

    def __init__(self, client: "httpx.AsyncClient", settings: SiemSettings, secrets: Sequence[str]) -> None:
        self.settings = settings
        self._client = client
        self._secrets = secrets

    async def resolve(self, patterns: Sequence[str]) -> ResolvedIndices:
        return await self._send("GET", f"_resolve/index/{_in_path(patterns)}", ResolvedIndices, _WITH_HIDDEN)

    async def fields(self, indices: Sequence[str], names: Sequence[str]) -> FieldCapabilities:
        params = {"fields": ",".join(names), "include_unmapped": "true"} | _expansion(indices)
        return await self._send("GET", f"{_in_path(indices)}/_field_caps", FieldCapabilities, params)

    async def search(self, indices: Sequence[str], body: Mapping[str, Any], *, paged: bool = False) -> SearchResponse:
        # The same copies of the shards each time, so that hits of one instant keep their order from call to call.
        params = {"preference": "casework"} | _expansion(indices) | ({"scroll": _KEEP_ALIVE} if paged else {})
        limits = {"track_total_hits": True, "timeout": f"{max(round(self.settings.search_seconds * 1000), 1)}ms"}
        return await self._send("POST", f"{_in_path(indices)}/_search", SearchResponse, params, {**body, **limits})

    async def next_page(self, cursor: str) -> SearchResponse:
        """Return the next page of a search. It uses scrolling, since the two products' point-in-time APIs differ."""
        return await self._send(
            "POST", "_search/scroll", SearchResponse, body={"scroll": _KEEP_ALIVE, "scroll_id": cursor}
        )

    async def release(self, cursor: str) -> None:
        """Close a cursor. A failure is ignored, since the cursor expires by itself."""
        with suppress(ToolError, TimeoutError):
            async with asyncio.timeout(_RELEASE_SECONDS):
                await self._send("DELETE", "_search/scroll", object, body={"scroll_id": [cursor]})

    async def _send(
        self, method: str, route: str, shape: type[T], params: Mapping[str, str] | None = None, body: object = None
    ) -> T:
        url = f"{str(http.parse_url(self.settings.address)).rstrip('/')}/{route}"
        request = self._client.build_request(method, url, params=params, json=body)
        response, content = await http.exchange(self._client, request, LARGEST_REPLY)
        if not response.is_success:
            raise ToolError(
                f"The cluster answered HTTP {response.status_code}. {self._cause(response, content)}".strip()
            )
        try:
            return await in_thread(msgspec.json.decode, content, type=shape)
        except (ValueError, RecursionError) as error:
            raise ToolError("The reply is not one of OpenSearch or Elasticsearch. Check the address.") from error

    def _cause(self, response: "httpx.Response", content: bytes) -> str:
        if response.is_redirect:
            return "A redirect is not followed. Check the address in the settings."
        try:
            said = msgspec.json.decode(content, type=ErrorResponse).text
        except (ValueError, RecursionError):
            said = content.decode(errors="replace")
        for secret in self._secrets:
            said = said.replace(secret, "[credential]")
        return f"{_ADVICE.get(response.status_code, '')} {shortened(' '.join(said[:5000].split()), 600)}".strip()


def expands_to_hidden(names: Sequence[str]) -> bool:
    """Return whether these patterns may match hidden indices. A leading * would also match the cluster's own."""
    return not any(name.startswith("*") for name in names)


def _expansion(names: Sequence[str]) -> dict[str, str]:
    return _WITH_HIDDEN if expands_to_hidden(names) else {}


def _in_path(names: Sequence[str]) -> str:
    if not names:
        # With no name, a cluster takes every index.
        raise ToolError("No index was named.")
    return ",".join(quote(name, safe="*") for name in names)

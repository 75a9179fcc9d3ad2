"""Sign in to a server through the browser, and keep the tokens in its keyring entry."""

from collections.abc import Callable
from functools import partial

import httpx2
from mcp.client.oauth import (
    InMemoryOAuthStore,
    OAuthApp,
    RegisteredClient,
    ServerSettings,
    StoreKey,
    UserAuth,
    authorize_in_browser,
)

from casework.integrations.mcp.credentials import ServerCredentials
from casework.integrations.mcp.interface import OpenUrl
from casework.records.servers import OAuthClient
from casework.system.threads import in_thread, uninterruptible


class _KeyringStore:
    def __init__(self, credentials: ServerCredentials) -> None:
        self._credentials = credentials
        self._pending = InMemoryOAuthStore()

    async def get(self, key: StoreKey, /) -> str | None:
        return await (in_thread(self._credentials.token, str(key)) if key.context else self._pending.get(key))

    async def compare_and_set(self, key: StoreKey, expected: str | None, value: str | None, ttl: int | None, /) -> bool:
        if key.context is None:
            return await self._pending.compare_and_set(key, expected, value, ttl)
        return await uninterruptible(in_thread(self._credentials.swap_token, str(key), expected, value))


def auth_for(
    url: str,
    given: OAuthClient,
    credentials: ServerCredentials,
    new_client: Callable[[], httpx2.AsyncClient],
    open_url: OpenUrl | None,
) -> UserAuth:
    """Return the OAuth handler for a server. Blocking: call it from a thread.

    Without `open_url`, a request that needs a sign-in raises instead of opening a browser.
    """
    client = None
    if given.client_id:
        secret = credentials.expand(given.client_secret) or None
        client = RegisteredClient(issuer=given.issuer, client_id=given.client_id, client_secret=secret)
    settings = ServerSettings(
        client=client, redirect_uri=given.redirect_uri or None, allow_fixed_redirect_uri=bool(given.client_id)
    )
    app = OAuthApp(
        "Casework",
        store=_KeyringStore(credentials),
        authorization_handler=partial(authorize_in_browser, open_url=open_url) if open_url else None,
        client_metadata_url=given.client_metadata_url or None,
        server_settings={url: settings},
        http_client_factory=new_client,
    )
    return app.auth(url, user_id="analyst")

"""An MCP server on loopback behind its own OAuth authorization server, which rotates refresh tokens."""

import base64
import hashlib
import json
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from tests.support.mcp_older import Server


class GuardedServer:
    def __init__(self):
        self.access = self.refresh = self._challenge = None
        self.grants = []
        # The scope that a refusal names, the scopes in each metadata document, and what each sign-in asked for.
        self.challenge_scope = None
        self.resource_scopes, self.issuer_scopes, self.asked_scopes = [], [], []
        self._mcp = Server()
        guarded = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, headers, document = guarded._answer(self, urlsplit(self.path), body)
                self.send_response(status)
                for name, value in (headers | {"Content-Type": "application/json"}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(json.dumps(document).encode() if document else b"")

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.origin = f"http://127.0.0.1:{self._http.server_port}"
        self.url = f"{self.origin}/mcp"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._http.shutdown()
        self._http.server_close()

    def _answer(self, request, url, body):
        if "oauth-protected-resource" in url.path:
            scopes = {"scopes_supported": self.resource_scopes} if self.resource_scopes else {}
            return 200, {}, {"resource": self.url, "authorization_servers": [self.origin]} | scopes
        if "oauth-authorization-server" in url.path:
            endpoints = {
                f"{name}_endpoint": f"{self.origin}/{name}" for name in ("authorization", "token", "registration")
            }
            return (
                200,
                {},
                endpoints
                | {
                    "issuer": self.origin,
                    "response_types_supported": ["code"],
                    "code_challenge_methods_supported": ["S256"],
                    "scopes_supported": self.issuer_scopes,
                },
            )
        if url.path == "/registration":
            return 201, {}, json.loads(body) | {"client_id": "casework-test"}
        if url.path == "/authorization":
            query = dict(parse_qsl(url.query))
            self._challenge = query["code_challenge"]
            self.asked_scopes.append(query.get("scope"))
            return (
                302,
                {"Location": f"{query['redirect_uri']}?{urlencode({'code': 'c', 'state': query['state']})}"},
                None,
            )
        if url.path == "/token":
            return self._token(dict(parse_qsl(body.decode())))
        if request.headers["Authorization"] != f"Bearer {self.access}":
            metadata = f"{self.origin}/.well-known/oauth-protected-resource/mcp"
            scope = f', scope="{self.challenge_scope}"' if self.challenge_scope else ""
            return 401, {"WWW-Authenticate": f'Bearer resource_metadata="{metadata}"{scope}'}, None
        if request.command != "POST":
            return 405, {}, None
        message = json.loads(body)
        return (200, {}, self._mcp.reply(message)) if "id" in message else (202, {}, None)

    def _token(self, form):
        proof = base64.urlsafe_b64encode(hashlib.sha256(form.get("code_verifier", "").encode()).digest())
        valid = form.get("refresh_token", "") == self.refresh or proof.decode().rstrip("=") == self._challenge
        if not valid or form["resource"] != self.url:
            return 400, {}, {"error": "invalid_grant"}
        self.grants.append(form["grant_type"])
        # Longer than one of Windows' credentials can be.
        self.access, self.refresh = secrets.token_hex(1500), secrets.token_hex(16)
        return 200, {}, {"access_token": self.access, "refresh_token": self.refresh, "token_type": "Bearer"}

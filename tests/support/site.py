"""A web site on loopback that remembers its visitors, and a way to have policy take it for a distant one."""

import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from msgspec.structs import replace

from casework.system import http


@dataclass
class Page:
    body: bytes = b"hello\n"
    status: int = 200
    headers: dict = field(default_factory=dict)


def redirect(location, **headers):
    return Page(b"", 302, {"Location": location, **headers})


class Site:
    """It answers under two hosts: `url` names it by address, and `alias` as localhost."""

    def __init__(self):
        self.pages = {}
        self.visits = []
        self.headers = []
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                site.visits.append(self.path)
                site.headers.append(self.headers)
                page = site.pages.get(self.path, Page())
                with suppress(ConnectionError):
                    self.send_response(page.status)
                    for name, value in ({"Content-Length": len(page.body)} | page.headers).items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(page.body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        self.alias = f"http://localhost:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


@pytest.fixture(name="site")
def site_fixture():
    yield (site := Site())
    site.close()


def take_for_public(monkeypatch, hosts=("127.0.0.1", "localhost")):
    """Only the classification changes. Every connection still goes to loopback, and through no proxy."""
    monkeypatch.setenv("no_proxy", "*")
    for name in ("is_loopback", "is_private"):
        real = getattr(http, name)
        monkeypatch.setattr(http, name, lambda host, real=real: host not in hosts and real(host))


def approve_for_conversation(person):
    """Have the person tick "for this conversation" on every answer."""
    answer = person.approve

    async def approve(request):
        return [replace(approval, for_conversation=True) for approval in await answer(request)]

    person.approve, person.approves = approve, True

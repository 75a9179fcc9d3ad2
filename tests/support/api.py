"""A JSON service on loopback that answers from a script and remembers what it was sent."""

import datetime
import ipaddress
import json
import ssl
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest

from casework.records.settings import ServiceSettings

KEY = "k3y-0123456789abcdef"


@dataclass
class Answer:
    body: object = field(default_factory=dict)
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    method: str
    path: str
    headers: object
    # From the query, and from a form or JSON body.
    values: dict


class Api:
    """`answers` maps the end of a path to an answer, a body, or a function of the request that gives either."""

    def __init__(self, tls=None):
        self.answers = {}
        self.requests = []
        api = self

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                url, sent = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
                values = json.loads(sent) if sent.startswith("{") else dict(parse_qsl(sent))
                request = Request(self.command, unquote(url.path), self.headers, dict(parse_qsl(url.query)) | values)
                api.requests.append(request)
                answer = api._answer(request)
                body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
                with suppress(OSError):
                    self.send_response(answer.status)
                    for name, value in ({"Content-Length": len(body)} | answer.headers).items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(body)

            do_GET = do_POST = do_DELETE = answer

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        self.alias = self.url.replace("127.0.0.1", "localhost")
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()

    def _answer(self, request):
        endings = [ending for ending in self.answers if request.path.endswith(ending)]
        answer = self.answers[max(endings, key=len)] if endings else Answer(b"No such page", 404)
        answer = answer(request) if callable(answer) else answer
        return answer if isinstance(answer, Answer) else Answer(answer)

    def close(self):
        self._server.shutdown()
        self._server.server_close()


@pytest.fixture(name="api")
def api_fixture():
    yield (api := Api())
    api.close()


async def set_up(desk, name, address):
    """Switch a lookup on, with a key if it takes one. The person at the desk approves from now on."""
    desk.person.approves = True
    await desk.workspace.services.save(
        name, ServiceSettings(on=True, address=address), "" if name in ("dns", "rdap") else KEY
    )


def own_authority(folder):
    """A server's side of TLS for 127.0.0.1, and the file of the new authority that signed it."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    signer, own = ec.generate_private_key(ec.SECP256R1()), ec.generate_private_key(ec.SECP256R1())
    issuer = x509.Name.from_rfc4514_string("CN=Test authority")

    def signed(name, key, *extensions):
        made = x509.CertificateBuilder(
            issuer, name, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        made = made.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        made = made.add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), False)
        for extension in extensions:
            made = made.add_extension(extension, critical=True)
        return made.sign(signer, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)

    folder.mkdir()
    signing = x509.KeyUsage(*[False] * 5, key_cert_sign=True, crl_sign=True, encipher_only=False, decipher_only=False)
    (folder / "ca.pem").write_bytes(signed(issuer, signer, x509.BasicConstraints(ca=True, path_length=0), signing))
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    private = own.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (folder / "server.pem").write_bytes(signed(x509.Name.from_rfc4514_string("CN=siem"), own, address) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.pem")
    return context, folder / "ca.pem"

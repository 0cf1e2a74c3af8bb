"""A scripted HTTP and WebSocket server on loopback, and names that resolve as a test says."""

import json
import socket
import ssl
from contextlib import suppress
from email import message_from_bytes
from typing import NamedTuple

import gevent.ssl
from gevent.server import StreamServer
from websockets.utils import accept_key

from robots.client import connect
from tests.behaviour.rig import listener


class Heard(NamedTuple):
    method: str
    path: str
    headers: object
    body: bytes
    address: str
    certificate: object


def response(body=b"", status=200, *lines, kind=None, length=None):
    if not isinstance(body, bytes):
        body, kind = json.dumps(body).encode(), kind or "application/json"
    lines = [*lines, f"Content-Length: {length or len(body)}", *([f"Content-Type: {kind}"] if kind else [])]
    return "\r\n".join([f"HTTP/1.1 {status} X", *lines, "", ""]).encode() + body


class Web:
    """Answers a path with the bytes in `on[path]`, and accepts any WebSocket."""

    def __init__(self, certificate=None, wants_certificate_of=None, listening=None):
        self.on, self.heard, self.names_asked, self.connections = {}, [], [], 0
        self._context = certificate and gevent.ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        if certificate:
            with certificate.private_key_and_cert_chain_pem.tempfile() as path:
                self._context.load_cert_chain(path)
            self._context.sni_callback = lambda _, name, __: self.names_asked.append(name)
        if wants_certificate_of:
            self._context.load_verify_locations(cadata=wants_certificate_of.cert_pem.bytes().decode())
            self._context.verify_mode = ssl.CERT_REQUIRED
        self._server = StreamServer(listening or listener(), self._serve, spawn=1000)
        self._server.start()
        self.port = self._server.server_port
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.port}"

    def stop(self):
        self._server.stop(timeout=0)

    def _serve(self, connection, _):
        self.connections += 1
        with suppress(OSError):
            if self._context:
                connection = self._context.wrap_socket(connection, server_side=True)
            with connection, connection.makefile("rb") as reader:
                while (first := reader.readline()) and self._answer(connection, reader, first):
                    pass

    def _answer(self, connection, reader, first):
        headers = message_from_bytes(b"".join(iter(lambda: reader.readline().rstrip(b"\r\n") + b"\n", b"\n")))
        method, path, _ = first.decode().split()
        body = reader.read(int(headers["content-length"] or 0))
        certificate = self._context and connection.getpeercert()
        self.heard.append(Heard(method, path, headers, body, connection.getsockname()[0], certificate))
        if key := headers["sec-websocket-key"]:
            head = "HTTP/1.1 101 X\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: "
            connection.sendall(f"{head}{accept_key(key)}\r\n\r\n".encode())
            reader.read()
            return False
        answer = self.on.get(path, response())
        connection.sendall(answer)
        return b"Connection: close" not in answer


def resolve(monkeypatch, **names):
    """Each NAME.test has these addresses. No name server is asked."""

    def getaddrinfo(host, port, **_):
        return [
            (socket.AF_INET6, 0, 0, "", (ip, port, 0, 0))
            if ":" in ip
            else (socket.AF_INET, 0, 0, "", (ip, port))
            for ip in names.get(host.removesuffix(".test"), [host])
        ]

    monkeypatch.setattr("gevent.socket.getaddrinfo", getaddrinfo)
    monkeypatch.setattr(connect, "_routes", connect.Routes())
    connect._lookup.cache_clear()

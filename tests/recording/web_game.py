"""A small web game with a login and an echoing WebSocket, all on one port."""

import gzip
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from wsproto import ConnectionType, WSConnection, events
from wsproto.extensions import PerMessageDeflate


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server_version, sys_version = "game", ""

    def log_message(self, *_):
        pass

    def do_POST(self):
        self.server.seen.append(self.headers)
        name = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["name"]
        body = gzip.compress(json.dumps({"token": f"token-of-{name}"}).encode())
        self._answer(200, {"Content-Type": "application/json", "Content-Encoding": "gzip"}, body)

    def do_GET(self):
        self.server.seen.append(self.headers)
        if self.headers["Upgrade"]:
            self._echo()
        elif self.path == "/old":
            headers = {
                "Location": f"http://{self.headers['Host']}/new",
                "Set-Cookie": "sid=1; Domain=example.com; Secure; HttpOnly",
            }
            self._answer(302, headers, b"")
        else:
            self._answer(200, {"Content-Type": "text/html"}, b"<link rel=icon href=data:,>")

    def _answer(self, status, headers, body):
        self.send_response(status)
        for name, value in {**headers, "Transfer-Encoding": "chunked"}.items():
            self.send_header(name, value)
        self.end_headers()
        for piece in filter(None, (body[:5], body[5:])):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")

    def _echo(self):
        self.close_connection = True
        peer = WSConnection(ConnectionType.SERVER)
        peer.initiate_upgrade_connection(
            [(k.encode(), v.encode()) for k, v in self.headers.items()], self.path
        )
        while True:
            for event in peer.events():
                if isinstance(event, events.Request):
                    self.wfile.write(peer.send(events.AcceptConnection(extensions=[PerMessageDeflate()])))
                elif isinstance(event, events.Message):
                    self.wfile.write(peer.send(event))
                else:
                    self.wfile.write(peer.send(event.response()))
                    if isinstance(event, events.CloseConnection):
                        return
            if not (data := self.rfile.read1()):
                return
            peer.receive_data(data)


@contextmanager
def web_game(tls=None):
    """Yields the server. Its `seen` has the headers of each request."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.seen = []
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

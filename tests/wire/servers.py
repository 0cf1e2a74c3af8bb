"""Small servers on loopback, written without `robots.wire` so that they can judge it."""

import socketserver
import threading
from contextlib import contextmanager, suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve


@contextmanager
def _in_background(server):
    thread = threading.Thread(target=server.serve_forever, daemon=True)
    thread.start()
    try:
        yield server.socket.getsockname()[1]
    finally:
        server.shutdown()
        thread.join()


@contextmanager
def tcp_server(talk, tls=None):
    """Call `talk(read, write)` for each client, and give the port. `read(n)` gives n bytes."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError, EOFError):
                link = tls.wrap_socket(self.request, server_side=True) if tls else self.request
                with link, link.makefile("rb") as incoming:
                    talk(lambda size: _exactly(incoming, size), link.sendall)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        with _in_background(server) as port:
            yield port


def _exactly(incoming, size):
    data = incoming.read(size)
    if len(data) < size:
        raise EOFError
    return data


def websocket_server(talk, **options):
    """Call `talk(websocket)` for each client, and give the port."""

    def handle(websocket):
        with suppress(ConnectionClosed):
            talk(websocket)

    return _in_background(serve(handle, "127.0.0.1", 0, **options))

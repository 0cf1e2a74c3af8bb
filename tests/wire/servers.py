"""Small servers on loopback, written without `robots.wire` so that they can judge it."""

import os
import shutil
import socketserver
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.support import ROOT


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


def installed_example(name):
    """The example's folder, with its server installed."""
    if not shutil.which("npm") and not os.environ.get("CI"):
        pytest.skip("needs Node")
    folder = ROOT / "examples" / name
    if not (folder / "node_modules" / ".package-lock.json").exists():
        # In a copy, since tests that run side by side may share an example.
        with tempfile.TemporaryDirectory(dir=folder) as copy:
            for file in ("package.json", "package-lock.json", ".npmrc"):
                shutil.copy(folder / file, copy)
            install = ["ci", "--ignore-scripts", "--no-audit", "--no-fund"]
            subprocess.run([shutil.which("npm") or "npm", *install], cwd=copy, check=True)
            with suppress(OSError):
                Path(copy, "node_modules").rename(folder / "node_modules")
    return folder


@contextmanager
def node_server(script):
    """Run a script that can require `socket.io` and `ws`, and give the port that it prints."""
    command = [shutil.which("node") or "node", "-e", script]
    with subprocess.Popen(command, cwd=installed_example("socketio"), stdout=subprocess.PIPE) as process:
        try:
            yield int(process.stdout.readline())
        finally:
            process.kill()

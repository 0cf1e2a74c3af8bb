import socket
import sys
import threading
from contextlib import contextmanager, suppress

import pytest

SIGNATURE = b"\xff" + bytes(7) + b"\x01\x7f"
# How a peer opens in each version of ZeroMQ's protocol. The first two versions have no security at all.
GREETINGS = {
    "1.0": b"\x01\x00",
    "2.0": SIGNATURE + b"\x01\x05\x00\x00",
    **{name: SIGNATURE + b"\x03\x01" + name.encode().ljust(52, b"\0") for name in ("NULL", "PLAIN", "CURVE")},
}


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A new user, with no token yet."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("USERPROFILE" if sys.platform == "win32" else "HOME", str(home))
    monkeypatch.delenv("SPARRING_TOKEN", raising=False)
    return home


@contextmanager
def relay(to_port):
    """Gives its port, and what passed each way of each connection. Like a tunnel, it accepts first."""
    recordings = []

    def copy(source, sink):
        recordings.append(recording := bytearray())
        with suppress(OSError):
            while data := source.recv(65536):
                recording += data
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def serve(near):
        with suppress(OSError), near, socket.create_connection(("127.0.0.1", to_port)) as far:
            back = threading.Thread(target=copy, args=(far, near), daemon=True)
            back.start()
            copy(near, far)
            back.join()

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=serve, args=(listener.accept()[0],), daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        try:
            yield listener.getsockname()[1], recordings
        finally:
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)

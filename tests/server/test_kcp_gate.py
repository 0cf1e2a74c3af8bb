"""The game over KCP."""

import asyncio
import json
import socket
import subprocess
import sys
import time

import pytest

from server_stub.net import kcp_gate
from tests.server.harness import PATIENCE_S, Client, frame, running_server
from tests.support import ROOT, free_port
from tests.wire.test_kcp import segment

kcp = pytest.importorskip("kcp")


class KcpClient:
    def __init__(self, port, conv=1):
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.settimeout(PATIENCE_S)
        self.socket.connect(("127.0.0.1", port))
        self.begin(conv)

    def begin(self, conv):
        self._kcp, self._conv, self._bytes = kcp.KCP(conv, no_congestion_control=True), conv, b""
        self._kcp.include_outbound_handler(lambda _, datagram: self.socket.send(datagram))

    def send(self, message):
        self._kcp.enqueue(frame(message))
        self._flush()

    def read(self):
        while len(self._bytes) < (end := 4 + int.from_bytes(self._bytes[:4])):
            if (datagram := self.socket.recv(2000))[0] == self._conv:
                self._kcp.receive(datagram)
                self._bytes += b"".join(self._kcp.get_all_received())
                self._flush()
        message, self._bytes = self._bytes[4:end], self._bytes[end:]
        return json.loads(message)

    def call(self, op, **body):
        self.send({"op": op, "seq": 1, **body})
        return self.read()

    def _flush(self):
        self._kcp.update(int(time.monotonic() * 1000) % 2**32)
        self._kcp.flush()


def test_it_is_the_same_game_on_the_same_port_and_garbage_is_ignored(server):
    client = KcpClient(server.port)
    with client.socket:
        for junk in (b"", b"junk", segment(b"abc")[:-1], segment(b"x", conv=9, serial=5), b"\xff" * 9000):
            client.socket.send(junk)
        assert client.call("login", account="both", padding="x" * 5000)["new"] is True
        assert server.login("both").me["new"] is False
        assert client.read() == {"op": "kicked", "reason": "logged_in_elsewhere"}
        client.begin(conv=2)
        assert client.call("bag.list")["err"] == "not_logged_in"
        client.send(b"not json")
        assert client.read() == {"op": "kicked", "reason": "malformed"}


def test_conversations_are_bounded_and_idle_ones_are_reaped(monkeypatch):
    monkeypatch.setattr(kcp_gate, "MAX_CONVERSATIONS", 3)
    monkeypatch.setattr(kcp_gate, "IDLE_S", 0.04)
    lost = []

    class Link(asyncio.Protocol):
        def connection_lost(self, exc):
            lost.append(self)

    async def play():
        udp, gate = await asyncio.get_running_loop().create_datagram_endpoint(
            lambda: kcp_gate.KcpGate(Link), ("127.0.0.1", 0)
        )
        clients = [socket.socket(type=socket.SOCK_DGRAM) for _ in range(5)]
        for client in clients:
            client.bind(("127.0.0.1", 0))
            gate.datagram_received(segment(b"x"), client.getsockname())
        assert len(gate.streams) == 3
        while len(lost) < 3:
            await asyncio.sleep(0.01)
        assert gate.streams == {}
        for each in (udp, *clients):
            each.close()

    asyncio.run(asyncio.wait_for(play(), PATIENCE_S))


@pytest.mark.long
def test_a_taken_udp_port_leaves_the_server_on_tcp():
    with socket.socket(type=socket.SOCK_DGRAM) as squatter:
        squatter.bind(("127.0.0.1", port := free_port()))
        with running_server("--port", port) as server:
            assert server.connect().ok("ping")
            assert f"KCP is off: UDP port {port} cannot be used" in server.log


@pytest.mark.slow
def test_without_the_extra_it_serves_tcp_alone():
    program = "import sys; sys.modules['kcp'] = None; from server_stub.cli import main; main()"
    command = [sys.executable, "-c", program, "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT) as process:
        try:
            port = int(process.stdout.readline().rpartition(":")[2])
            client = Client(port)
            assert client.ok("ping")
            client.close()
            with socket.socket(type=socket.SOCK_DGRAM) as free:
                free.bind(("127.0.0.1", port))
        finally:
            process.terminate()

"""The project that `init --template protobuf` writes, played on a server that shares no code with it."""

import socketserver
import struct
import threading

import pytest

from tests.support import sparring

HEADER = struct.Struct(">IHH")
PING, LOGIN, BUY, GOLD_CHANGED = 1, 3, 5, 7


class Shop(socketserver.StreamRequestHandler):
    """Bodies are spelt out by protobuf's published encoding. Item 3 is sold out."""

    def handle(self):
        while header := self.rfile.read(HEADER.size):
            length, message, seq = HEADER.unpack(header)
            body = self.rfile.read(length)
            self.server.received.append((message, body))
            if message == LOGIN:
                self.send(LOGIN + 1, seq, b"\x12\x02tk")
            elif message == BUY and body.endswith(b"\x10\x03"):
                self.send(BUY + 1, seq, b"\x08\x2a")
            elif message == BUY:
                self.send(BUY + 1, seq, b"")
                self.send(GOLD_CHANGED, 0, b"\x08\x96\x01")
            elif message == PING:
                self.send(PING + 1, seq, b"")

    def send(self, message, seq, body):
        self.wfile.write(HEADER.pack(len(body), message, seq) + body)


@pytest.fixture
def shop():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Shop) as server:
        server.received = []
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_robots_log_in_and_buy_with_the_bytes_that_the_server_expects(tmp_path, shop):
    assert sparring("init", tmp_path, "--template", "protobuf").code == 0
    flags = ("-u", 4, "--seed", 1, "--host", f"tcp://127.0.0.1:{shop.server_address[1]}")
    pace = ("--set", "robots.shopper.interval=0", "--set", "robots.shopper.rounds=10")
    done = sparring("run", tmp_path, "-t", "2m", *flags, *pace, out=tmp_path / "out")

    logins, buys = ([body for message, body in shop.received if message == kind] for kind in (LOGIN, BUY))
    assert sorted(logins) == [b"\x0a\x05bot-%d" % index for index in range(4)], done.output
    assert set(buys) == {b"\x0a\x02tk\x10%c" % item for item in (1, 2, 3)}
    sold_out = buys.count(b"\x0a\x02tk\x10\x03")
    assert done.summary["requests"]["BuyReq"]["count"] == len(buys)
    assert [(error["kind"], error["count"]) for error in done.summary["errors"]] == [("game_error", sold_out)]
    assert done.summary["pushes"]["GoldChanged"]["count"] == len(buys) - sold_out
    assert done.code == 1

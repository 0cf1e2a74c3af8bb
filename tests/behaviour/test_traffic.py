"""Bytes, against what the server counts on its side."""

import json

import pytest
import trustme

from robots.client.data_usage import DataUsage
from robots.client.exchange import Exchange
from robots.metrics.byte_counter import ByteCounter
from robots.metrics.pauses import Pauses
from robots.metrics.recorder import Recorder
from robots.metrics.traffic import RATE_SCALE, Flow
from tests.behaviour.rig import frame
from tests.behaviour.web import Web, response
from tests.client.test_exchange import Recording
from tests.wire.helpers import protocol


def compact_size(message):
    return 4 + len(json.dumps(message, separators=(",", ":")))


def test_frames_that_share_a_read_or_span_several_are_each_counted_whole(play, server):
    small, large = frame(op="tick", n=1), frame(op="map", cells="x" * 300_000)
    reply = frame(op="enter", seq=1)
    server.on["enter"] = lambda client, message: client.socket.sendall(small + large + small + reply)
    traffic = play("- {id: 1, op: call, param: [enter, {room: 7}]}").totals.traffic
    assert traffic.received.by_name == {"tick": 2 * len(small), "map": len(large), "enter": len(reply)}
    assert traffic.received.total == 2 * len(small) + len(large) + len(reply)
    assert traffic.sent.by_name == {"enter": compact_size(server.received[0])}
    assert traffic.sent.total == compact_size(server.received[0])


def test_a_robots_connections_and_sessions_add_up(play, server):
    rows = """
    - {id: 1, op: call, param: [look], next: 2}
    - {id: 2, op: connect, param: [battle], next: 3}
    - {id: 3, op: call, param: {name: act, connection: battle}, next: 4}
    - {id: 4, op: connect, param: [main]}
    """
    connections = {"battle": {"url": f"tcp://127.0.0.1:{server.port}"}}
    traffic = play(rows, users=3, robot={"rounds": 2}, connections=connections).totals.traffic
    assert len(server.received) == 12
    assert traffic.sent.total == sum(map(compact_size, server.received))
    assert traffic.received.total == sum(len(frame(**message)) for message in server.received)


class Socket:
    sent_bytes = received_bytes = 0


def test_a_players_rate_is_over_its_sessions_alone():
    recorder, socket = Recorder(), Socket()
    usage = DataUsage(recorder)
    usage.begin_session(10.0)
    usage.opened(socket)
    for now, size in ((10.1, 400), (10.9, 600), (14.5, 3000)):
        usage.touch(now)
        socket.received_bytes += size
    usage.closed(socket)
    usage.end_session(15.1)
    usage.close(20.0)
    received = recorder.drain().traffic.received
    assert received.total == 4000
    assert [(round(rate / RATE_SCALE, -2), seconds) for rate, seconds in received.player_rates.values()] == [
        (0, 3), (1000, 1), (3000, 1)
    ]  # fmt: skip


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_http_counts_its_headers_too(play, tmp_path, scheme):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    web = Web(authority.issue_cert("127.0.0.1") if scheme == "https" else None)
    web.on["/login"] = answer = response(b"x" * 100_000)
    rows = f"- {{id: 1, op: http, param: {{method: POST, url: '{web.url}/login', json: {'y' * 5000}}}}}"
    traffic = play(rows, target={"tls": {"ca": str(tmp_path / "ca.pem")}}).totals.traffic
    web.stop()
    handshake = 3000 * (scheme == "https")
    assert traffic.received.by_name == {"POST /login": traffic.received.total}
    assert len(answer) <= traffic.received.total <= len(answer) + handshake
    assert 5100 < traffic.sent.total < 5400 + handshake


@pytest.mark.parametrize("url", ["tcp://game", "udp://game", "ws://game"])
def test_a_messages_bytes_are_its_frame_whatever_carries_it(url):
    game, sent = protocol(header=[{"field": "length", "type": "u16be"}], body="raw"), ByteCounter()
    exchange = Exchange(game, game.open(url), Recording(), None, 5, Pauses(), 0, sent, ByteCounter())
    exchange.send("move", b"12345", None)
    sent.take(flow := Flow(), str)
    assert flow.by_name == {"move": 7}

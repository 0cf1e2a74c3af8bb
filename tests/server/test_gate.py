import json
import socket
from contextlib import suppress

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from server_stub.net.framing import MAX_REQUEST_BYTES, LengthFraming
from tests.server.harness import frame, running_server
from tests.support import wait_until


def websocket(server):
    return connect(f"ws://127.0.0.1:{server.port}/game", proxy=None)


def test_frames_decode_the_same_wherever_the_stream_is_cut():
    messages = [b'{"a":1}', b"", b"x" * 300]
    stream = b"".join(map(frame, messages))
    for cut in range(len(stream) + 1):
        framing = LengthFraming()
        assert framing.feed(stream[:cut]) + framing.feed(stream[cut:]) == messages


def test_a_reply_repeats_op_and_seq(server):
    assert server.connect().call("ping") == {"op": "ping", "seq": 1}


def test_a_request_sent_byte_by_byte_is_answered(server):
    client = server.connect()
    client.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for byte in frame({"op": "ping"}):
        client.socket.sendall(bytes([byte]))
    assert client.read() == {"op": "ping"}


def test_requests_sent_behind_a_login_wait_for_it(server):
    client = server.connect()
    requests = [{"op": "login", "seq": 1, "account": "eager"}, {"op": "bag.list", "seq": 2}]
    client.socket.sendall(b"".join(map(frame, requests)))
    replies = [client.read(), client.read()]
    assert [(reply["seq"], reply.get("err")) for reply in replies] == [(1, None), (2, None)]


def test_mistakes_get_a_code_and_keep_the_connection(server):
    client = server.connect()
    assert client.refusal("bag.list") == "not_logged_in"
    assert client.refusal("replay.fetch", replay="x") == "not_logged_in"
    assert client.refusal("dance") == "unknown_op"
    for account in (None, "", 1.5, "a" * 129, "two\nlines", "line\n"):
        assert client.refusal("login", account=account) == "bad_request"
    client.ok("login", account="'; DROP TABLE players; -- 玩家")
    client.ok("logout")
    assert client.refusal("bag.list") == "not_logged_in"


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (frame(b"not json"), "malformed"),
        (frame(b"[1]"), "malformed"),
        (frame(b""), "malformed"),
        (frame(b'{"op":"\xff"}'), "malformed"),
        (frame(b'{"op":7}'), "malformed"),
        (frame(b'{"op":"ping","seq":[]}'), "malformed"),
        (frame(b'{"op":"ping","a":' + b"[" * 30_000), "malformed"),
        (b"\xff\xff\xff\xff", "oversized"),
        ((MAX_REQUEST_BYTES + 1).to_bytes(4), "oversized"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_client_loses_only_its_own_connection(server, data, reason):
    good, bad = server.login(), server.connect()
    bad.socket.sendall(data)
    assert bad.read() == {"op": "kicked", "reason": reason}
    assert bad.read() is None
    good.ok("bag.list")


def test_a_flooding_client_is_dropped(server):
    good, flooder = server.login(), server.connect()
    kicks = server.metric("game_kicks_total", reason="flooding")
    with suppress(OSError):
        flooder.socket.sendall(frame({"op": "ping"}) * 100_000)
    wait_until(lambda: server.metric("game_kicks_total", reason="flooding") == kicks + 1)
    good.ok("bag.list")


def test_a_fast_client_that_waits_for_replies_is_no_flood_and_is_counted_exactly(server):
    client, before = server.connect(), server.metric("game_requests_total", op="ping")
    for _ in range(3000):
        client.ok("ping")
    assert server.metric("game_requests_total", op="ping") == before + 3000


def test_a_client_that_never_reads_is_dropped(server):
    deaf = server.connect()
    # An unknown name comes back in its reply, so these few requests fill the buffers.
    with suppress(OSError):
        deaf.socket.sendall(frame({"op": "x" * 60_000}) * 500)
    wait_until(lambda: server.metric("game_kicks_total", reason="not_reading") == 1)
    server.login().ok("bag.list")


def test_a_second_login_takes_the_account(server):
    first = server.login()
    second = server.login(first.account)
    assert first.expect("kicked")["reason"] == "logged_in_elsewhere"
    assert first.read() is None
    second.ok("bag.list")


def test_logging_in_again_on_one_connection_keeps_one_session(server):
    wait_until(lambda: server.metric("game_connections") == 0)
    client = server.login("twice")
    sessions = server.metric("game_sessions")
    assert not client.ok("login", account="twice")["new"]
    assert client.ok("login", account=77)["account"] == "77"
    assert server.metric("game_sessions") == sessions


def test_a_silent_connection_is_dropped():
    with running_server("--idle-timeout", "200ms") as server:
        client = server.connect()
        client.socket.sendall(frame({"op": "ping"})[:-1])
        assert client.read() == {"op": "kicked", "reason": "idle"}


def test_websocket_answers_in_kind_and_joins_fragments(server):
    with websocket(server) as client:
        client.send(['{"op":"login","seq":1,', '"account":"web"}'])
        assert json.loads(text := client.recv())["account"] == "web"
        client.send(b'{"op":"bag.sell","seq":2,"item":"wood"}')
        assert json.loads(binary := client.recv())["op"] == "bag.changed"
        assert json.loads(client.recv())["seq"] == 2
        assert (type(text), type(binary)) == (str, bytes)
        assert client.ping().wait(30)


@pytest.mark.parametrize(
    ("message", "code"), [("garbage", 1008), ("x" * (MAX_REQUEST_BYTES + 1), 1009)], ids=["garbage", "big"]
)
def test_a_bad_websocket_client_gets_a_close_code(server, message, code):
    with websocket(server) as client, pytest.raises(ConnectionClosed) as closed:
        client.send(message)
        while True:
            client.recv()
    assert closed.value.rcvd.code == code


def test_plain_http_elsewhere_is_turned_away(server):
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as browser:
        browser.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert browser.makefile("rb").read().startswith(b"HTTP/1.1 426")

"""The secured sockets alone, against peers that do not belong."""

import random
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

import gevent
import pytest
import zmq
from gevent import socket

from robots.locust_adapter import curve
from robots.locust_adapter.curve import Authenticator, Keys, WrongTokenError, secure_worker, wait_for_master
from tests.cluster.support import GREETINGS, relay
from tests.support import free_port

OURS, THEIRS = Keys.from_token("ours"), Keys.from_token("theirs")


@contextmanager
def master(port, keys=OURS):
    with zmq.Context() as context, context.socket(zmq.ROUTER) as router, ExitStack() as cleanup:
        router.linger = 0
        if keys:
            cleanup.callback(Authenticator(router, keys).close)
        router.bind(f"tcp://127.0.0.1:{port}")
        yield router


@contextmanager
def worker(port, keys, says):
    with zmq.Context() as context, context.socket(zmq.DEALER) as dealer:
        dealer.linger = 0
        if keys:
            secure_worker(dealer, keys)
        dealer.connect(f"tcp://127.0.0.1:{port}")
        with suppress(zmq.Again):  # It has been refused already.
            dealer.send(says, zmq.NOBLOCK)
        yield dealer


def join(port, keys=OURS, timeout_s=30):
    wait_for_master(keys, "127.0.0.1", port, ipv6=False, timeout_s=timeout_s)


def heard(router):
    """All that has come, once something has."""
    while not router.poll(0):
        gevent.sleep(0.01)
    return [router.recv_multipart()[1] for _ in iter(lambda: router.poll(0), 0)]


def answer_to(port, data):
    with socket.create_connection(("127.0.0.1", port), 30) as connection:
        return exchange(connection, data)


def exchange(connection, data):
    """What the other end says before it hangs up."""
    answer = b""
    with suppress(ConnectionError):
        connection.sendall(data)
        while more := connection.recv(4096):
            answer += more
    return answer


@pytest.mark.parametrize(
    "keys", [None, THEIRS, replace(THEIRS, master=OURS.master)], ids=["none", "other", "the master's alone"]
)
def test_a_worker_without_our_keys_is_not_heard(keys):
    with master(port := free_port()) as router, worker(port, keys, b"stranger"):
        with pytest.raises(WrongTokenError):
            join(port, keys or THEIRS)
        with worker(port, OURS, b"friend"):
            assert heard(router) == [b"friend"]


@pytest.mark.parametrize(
    "keys", [None, THEIRS, replace(THEIRS, worker=OURS.worker)], ids=["none", "other", "lax"]
)
def test_a_master_without_our_keys_hears_nothing_and_is_named(keys):
    with master(port := free_port(), keys) as router, worker(port, OURS, b"hello"):
        with pytest.raises(WrongTokenError, match=rf"127\.0\.0\.1:{port} .*SPARRING_TOKEN"):
            join(port)
        assert not router.poll(0)


@pytest.mark.parametrize("version", ["1.0", "2.0", "NULL"])
def test_a_worker_does_not_fall_back_to_a_version_without_security(version):
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        worker(listener.getsockname()[1], OURS, b"hello") as dealer,
        listener.accept()[0] as connection,
    ):
        assert b"hello" not in exchange(connection, GREETINGS[version] + b"\x00\x03run")
        assert not dealer.poll(0)


def test_raw_bytes_get_only_the_greeting_and_one_line_of_log(monkeypatch, caplog):
    monkeypatch.setattr(curve, "HANDSHAKE_TIMEOUT_S", 1)
    chance = random.Random(1)
    tails = [b"", b"\x00\x05hello", b"\x04\xc8\x05HELLO\x01\x00" + bytes(192)]
    tails += [chance.randbytes(300) for _ in range(20)]
    sent = [start + tail for start in (b"", b"GET / HTTP/1.1\r\n", *GREETINGS.values()) for tail in tails]
    with master(port := free_port()) as router:
        answers = [each.get() for each in [gevent.spawn(answer_to, port, data) for data in sent]]
        assert max(map(len, answers)) == len(GREETINGS["CURVE"])
        with worker(port, OURS, b"friend"):
            assert heard(router) == [b"friend"]
    assert ["SPARRING_TOKEN" in record.getMessage() for record in caplog.records] == [True]


@pytest.mark.parametrize("size", [curve.MAX_MESSAGE_BYTES + 1, 2**64 - 1])
def test_an_oversized_frame_is_refused_unread(monkeypatch, size):
    monkeypatch.setattr(curve, "HANDSHAKE_TIMEOUT_S", 3600)
    with master(port := free_port()):
        assert len(answer_to(port, GREETINGS["CURVE"] + b"\x06" + size.to_bytes(8))) <= 64


def test_a_worker_waits_at_a_tunnel_until_its_master_is_up(monkeypatch):
    monkeypatch.setattr(curve, "_RETRY_S", 0.01)
    with relay(port := free_port()) as (tunnel, _):
        with pytest.raises(ConnectionError, match="No master answered"):
            join(tunnel, timeout_s=0.5)
        with master(port):
            join(tunnel)

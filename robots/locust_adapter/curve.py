"""ZeroMQ's CURVE security, with keys that come from a shared token.

A worker talks only to the holder of the master's key, and the master admits only the worker's key. Until
both are proved, ZeroMQ passes no message either way. After that it encrypts each one.
"""

import hashlib
import hmac
import logging
import os
import socket
import time
from contextlib import suppress
from dataclasses import dataclass

import gevent
import zmq
from zmq.utils import z85
from zmq.utils.monitor import recv_monitor_message

from robots.system.cluster_token import HOW_TO_SET, TOKEN_VARIABLE

# ZeroMQ would otherwise set aside any size that a stranger announces. A worker's report is some kilobytes.
MAX_MESSAGE_BYTES = 64 << 20
# Then the master closes a connection that has proved nothing.
HANDSHAKE_TIMEOUT_S = 10
# Shorter, so that a worker never takes a busy master's timeout for a refusal.
_ATTEMPT_S = 5
# A single one could come from a master that was just ending.
_REFUSALS = 3
_POLL_S = 0.02
_RETRY_S = 0.1
_FAILURES = (
    zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
    | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
    | zmq.EVENT_HANDSHAKE_FAILED_AUTH
)

_log = logging.getLogger("sparring")


class WrongTokenError(Exception):
    """A master answers, and does not prove our token."""


@dataclass(frozen=True, repr=False)
class Keys:
    """Secret keys, in ZeroMQ's text form."""

    master: bytes
    worker: bytes

    @classmethod
    def from_token(cls, token: str) -> "Keys":
        """A recorded handshake lets anyone test guesses at the token, and scrypt makes each one dear."""
        derived = hashlib.scrypt(os.fsencode(token), salt=b"sparring cluster", n=2**14, r=8, p=1, dklen=64)
        return cls(z85.encode(derived[:32]), z85.encode(derived[32:]))


def secure_worker(dealer: zmq.Socket[bytes], keys: Keys) -> None:
    """Call before it connects."""
    dealer.curve_serverkey = zmq.curve_public(keys.master)
    dealer.curve_publickey = zmq.curve_public(keys.worker)
    dealer.curve_secretkey = keys.worker


class Authenticator:
    """Secures a master's socket. Make it before the socket listens. Closing it closes the socket.

    ZeroMQ asks it whether a key may enter (ZAP, RFC 27), and would admit any key with nobody to ask.
    pyzmq's own authenticator runs asyncio in a thread, which gevent would turn into a greenlet.
    """

    def __init__(self, router: zmq.Socket[bytes], keys: Keys) -> None:
        router.curve_server = True
        router.curve_secretkey = keys.master
        router.maxmsgsize = MAX_MESSAGE_BYTES
        router.handshake_ivl = HANDSHAKE_TIMEOUT_S * 1000
        self._router = router
        self._proof = b"CURVE" + z85.decode(zmq.curve_public(keys.worker))
        self._requests = router.context.socket(zmq.REP, socket_class=zmq.Socket)
        self._requests.bind("inproc://zeromq.zap.01")
        self._refusals = _monitor(router, _FAILURES)
        self._greenlet = gevent.spawn(self._serve)

    def close(self, linger: int | None = None) -> None:
        self._stop_monitor()
        self._router.close(linger)
        self._greenlet.kill(block=False)
        self._requests.close(linger=0)

    def _serve(self) -> None:
        while not self._requests.closed:
            while self._requests.poll(0):
                version, number, _domain, _address, _identity, *proof = self._requests.recv_multipart()
                status = b"200" if hmac.compare_digest(b"".join(proof), self._proof) else b"400"
                self._requests.send_multipart([version, number, status, b"", b"", b""])
            if not self._refusals.closed and self._refusals.poll(0):
                self._stop_monitor()
                _log.warning(
                    "Refused a connection that did not prove %s. No more are logged.", TOKEN_VARIABLE
                )
            gevent.sleep(_POLL_S)

    def _stop_monitor(self) -> None:
        if not self._refusals.closed:
            self._router.disable_monitor()  # First, or ZeroMQ's thread would wait for a reader for ever.
            self._refusals.close(linger=0)


def wait_for_master(keys: Keys, host: str, port: int, *, ipv6: bool, timeout_s: float) -> None:
    """Until a master proves the token. Raises WrongTokenError, or ConnectionError if none answers."""
    started, refusals, has_told = time.monotonic(), 0, False
    while (event := _try_handshake(keys, f"tcp://{host}:{port}", ipv6)) != zmq.EVENT_HANDSHAKE_SUCCEEDED:
        # A tunnel or a container's port also accepts and closes, for as long as its master is not up.
        if event is not None and _speaks_zeromq(host, port):
            refusals += 1
        if refusals == _REFUSALS:
            raise WrongTokenError(
                f"The master at {host}:{port} does not have this worker's token. {HOW_TO_SET}"
            )
        waited_s = time.monotonic() - started
        if waited_s > timeout_s:
            raise ConnectionError(f"No master answered at {host}:{port}.")
        if waited_s > _ATTEMPT_S and not has_told:
            has_told = True
            _log.info("Waiting for a master at %s:%s", host, port)
        gevent.sleep(_RETRY_S)


def _try_handshake(keys: Keys, endpoint: str, ipv6: bool) -> int | None:
    """The event with which it ends, or None if it does not end."""
    with zmq.Context() as context, context.socket(zmq.DEALER) as dealer:
        dealer.linger, dealer.ipv6 = 0, ipv6
        secure_worker(dealer, keys)
        with _monitor(dealer, zmq.EVENT_CONNECTED | zmq.EVENT_HANDSHAKE_SUCCEEDED | _FAILURES) as events:
            try:
                dealer.connect(endpoint)
                # Its time starts with the connection, or the master would log one that we cut short.
                event = _next_event(events)
                return _next_event(events) if event == zmq.EVENT_CONNECTED else event
            finally:
                dealer.disable_monitor()


def _next_event(events: zmq.Socket[bytes]) -> int | None:
    deadline = time.monotonic() + _ATTEMPT_S
    while not events.poll(0):
        if time.monotonic() > deadline:
            return None
        gevent.sleep(_POLL_S)
    return recv_monitor_message(events)["event"]


def _speaks_zeromq(host: str, port: int) -> bool:
    with suppress(OSError), socket.create_connection((host.strip("[]"), port), _ATTEMPT_S) as connection:
        return connection.recv(1) == b"\xff"  # The first byte of its greeting.
    return False


def _monitor(watched: zmq.Socket[bytes], events: int) -> zmq.Socket[bytes]:
    watched.monitor("inproc://events", events)
    reader: zmq.Socket[bytes] = watched.context.socket(zmq.PAIR, socket_class=zmq.Socket)
    reader.rcvhwm = 0  # A full queue would stop all of ZeroMQ's traffic.
    reader.connect("inproc://events")
    return reader

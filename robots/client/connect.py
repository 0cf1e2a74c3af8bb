"""Opens a TCP socket, and tells the server's faults from the generator's."""

import _socket
import errno
import os
from functools import lru_cache
from time import perf_counter
from typing import Any
from urllib.parse import urlsplit

import gevent
import gevent.socket
import gevent.util

from robots.client.errors import ConnectFailed, OwnShortage, ScriptError
from robots.client.requests import Request
from robots.client.tcp import WRITABLE, TcpTransport
from robots.client.waiter import Waiter
from robots.metrics.pauses import Pauses
from robots.metrics.recorder import Recorder
from robots.system.ports import DEFAULT_PORTS
from robots.system.sockets import reset_on_close, spread_local_ports
from robots.wire import Protocol

Address = tuple[str, int]

# Lookups queue for a few threads, so one for each robot would be most of a login rush's time.
_LOOKUP_LASTS_S = 10
_OUR_SHORTAGES = {
    errno.EMFILE: "open descriptors. Raise the limit with `ulimit -n`, or use more --processes",
    errno.ENFILE: "open descriptors for the whole system",
    errno.EADDRNOTAVAIL: "local ports. Use more machines, or fewer reconnects",
    errno.ENOBUFS: "network buffers",
}


@lru_cache(maxsize=256)
def address_of(url: str, protocol: Protocol) -> Address:
    if problems := protocol.check_url(url):
        raise ScriptError(f"cannot connect to {url}: {problems[0]}")
    parts = urlsplit(url)
    port = parts.port or DEFAULT_PORTS.get(parts.scheme)
    if not parts.hostname or not port:
        raise ScriptError(f"cannot connect to {url}: it needs a host and a port.")
    return parts.hostname, port


def connect_tcp(address: Address, opening: Request, waiter: Waiter, recorder: Recorder) -> TcpTransport:
    """Raises ConnectFailed. `opening` is timed from the end of the name's lookup."""
    try:
        routes = _resolve(address)
        opening.sent_at = perf_counter()
        return TcpTransport(_connect(routes, opening.timeout_s, waiter, recorder.pauses))
    except OSError as error:
        raise connect_failure(recorder, error, f"{address[0]}:{address[1]}") from None


def connect_failure(recorder: Recorder, error: OSError, place: str) -> ConnectFailed:
    reason = f"{place}: {error.strerror or error}"
    if error.errno not in _OUR_SHORTAGES:
        return ConnectFailed(reason)
    recorder.invalid(f"The generator ran out of {_OUR_SHORTAGES[error.errno]}.")
    return OwnShortage(reason)


def _resolve(address: Address) -> list[Any]:
    found = _lookup(address, int(perf_counter() / _LOOKUP_LASTS_S)).get()
    if isinstance(found, OSError):
        raise found.with_traceback(None)
    return found  # type: ignore[no-any-return]


@lru_cache(maxsize=256)
def _lookup(address: Address, period: int) -> Any:
    """One lookup that every robot of this period waits on."""
    look_up = gevent.util.wrap_errors((OSError,), gevent.socket.getaddrinfo)
    return gevent.spawn(look_up, *address, type=_socket.SOCK_STREAM)


def _connect(routes: list[Any], timeout_s: float, waiter: Waiter, pauses: Pauses) -> _socket.socket:
    failure = OSError("the name has no address")
    for family, kind, protocol, _, place in routes:
        try:
            bare = _socket.socket(family, kind, protocol)
            try:
                _connect_socket(bare, place, timeout_s, waiter, pauses)
            except BaseException:
                bare.close()
                raise
            return bare
        except OSError as error:
            if error.errno == errno.EADDRNOTAVAIL and family == _socket.AF_INET6:
                # Here it mostly means that IPv6 is off, not that ports ran out.
                error = OSError("IPv6 is not available")
            # A refusal by the server says more than a family of addresses that this machine lacks.
            if not isinstance(failure, ConnectionError):
                failure = error
    raise failure


def _connect_socket(
    bare: _socket.socket, place: Any, timeout_s: float, waiter: Waiter, pauses: Pauses
) -> None:
    bare.setblocking(False)
    bare.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
    spread_local_ports(bare)
    code, began_at = bare.connect_ex(place), perf_counter()
    if code in (errno.EINPROGRESS, errno.EWOULDBLOCK):
        watcher: Any = gevent.get_hub().loop.io(bare.fileno(), WRITABLE)

        def on_writable() -> None:
            watcher.stop()
            waiter.notify()

        try:
            watcher.start(on_writable)
            while watcher.active:
                if (now := perf_counter()) >= (deadline := pauses.deadline(began_at, timeout_s, now)):
                    raise TimeoutError("timed out")
                waiter.wait(deadline, None)
        finally:
            watcher.close()
        code = bare.getsockopt(_socket.SOL_SOCKET, _socket.SO_ERROR)
    if not code and bare.getsockname() == place:
        # With no listener on a local port, TCP may join a socket to itself: a perfect echo.
        reset_on_close(bare)
        code = errno.ECONNREFUSED
    if code:
        raise OSError(code, _describe(code))


def _describe(code: int) -> str:
    """Windows numbers its socket errors apart, and `strerror` does not know those."""
    text = os.strerror(code)
    return errno.errorcode.get(code, text) if text.startswith("Unknown") else text

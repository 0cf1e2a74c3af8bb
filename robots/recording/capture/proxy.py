"""The recording proxy, from its listening socket to its end."""

import asyncio
import errno
import os
import socket
import ssl
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from robots.files.problems import InputError, Location
from robots.recording.capture.capture_format import CaptureWriter
from robots.recording.capture.recorder import TrafficRecorder
from robots.recording.capture.server import Server
from robots.recording.capture.tcp_relay import TcpRelay
from robots.recording.capture.udp_relay import Route, UdpRelay, find_routes
from robots.system.limits import raise_descriptor_limit
from robots.system.ports import LOOPBACK
from robots.system.signals import on_stop_signal
from robots.wire.spec import TlsSpec
from robots.wire.tls import Tls, make_context

# Also how soon Windows notices Ctrl-C.
_TICK_S = 0.25
_BACKLOG = 1024
_NAMES_OF_THE_PROXY = (LOOPBACK, "localhost", "0.0.0.0")


def record(
    server: Server, tls: TlsSpec, port: int, out: Path, on_listening: Callable[[int], None]
) -> TrafficRecorder:
    """Relay and record until a stop signal. A capture of no connections is removed. Raises InputError."""
    context = _tls_context(tls) if server.is_tls else None
    routes = find_routes(server) if server.is_udp else []
    raise_descriptor_limit()

    def new_tls() -> Tls | None:
        return Tls(context, tls.server_name or server.host) if context else None

    # Windows' default loop cannot watch a socket for datagrams.
    runner = asyncio.Runner(loop_factory=asyncio.SelectorEventLoop if server.is_udp else None)
    with _listen(server, port) as listener, closing(CaptureWriter(out, server)) as writer, runner:
        recorder, loop = TrafficRecorder(writer), runner.get_loop()
        with on_stop_signal(lambda _: loop.call_soon_threadsafe(recorder.stopping.set)):
            on_listening(listener.getsockname()[1])
            runner.run(_relay(listener, server, routes, new_tls, recorder))
    recorder.clear_counts()
    if error := recorder.write_error:
        message = f"cannot be written: {error.strerror}. Recording stopped. What the file holds can be used."
        raise InputError.at(Location(out), message)
    if not recorder.connections:
        out.unlink(missing_ok=True)
    return recorder


async def _relay(
    listener: socket.socket,
    server: Server,
    routes: list[Route],
    new_tls: Callable[[], Tls | None],
    recorder: TrafficRecorder,
) -> None:
    relays: set[TcpRelay] = set()
    with ExitStack() as cleanup:
        if server.is_udp:
            cleanup.callback(UdpRelay(listener, server, routes, recorder).close)
        else:
            accepting = await asyncio.get_running_loop().create_server(
                lambda: TcpRelay(server, new_tls(), recorder, relays).client, sock=listener, backlog=_BACKLOG
            )
            cleanup.callback(accepting.close)
        while not recorder.stopping.is_set():
            recorder.show_counts()
            with suppress(TimeoutError):
                await asyncio.wait_for(recorder.stopping.wait(), _TICK_S)
    for relay in list(relays):
        relay.close()


def _tls_context(tls: TlsSpec) -> ssl.SSLContext:
    try:
        context = make_context(tls, Path())
        if tls.server_name is not None:
            Tls(context, tls.server_name)
    except OSError as error:
        flags = " or ".join(f"--{name}" for name in ("ca", "cert", "key") if getattr(tls, name))
        reason = "it is not a PEM file of that kind" if isinstance(error, ssl.SSLError) else error.strerror
        raise InputError.at(Location(flags), f"the file cannot be used: {reason}.") from None
    except ValueError:
        raise InputError.at(Location("--server-name"), "this is not a host name.") from None
    return context


def _listen(server: Server, port: int) -> socket.socket:
    if port == server.port and server.host in _NAMES_OF_THE_PROXY:
        raise InputError.at(Location("--port"), f"{port} is the server's own port. Give the proxy another.")
    try:
        listener = (
            _bind_udp(port) if server.is_udp else socket.create_server((LOOPBACK, port), backlog=_BACKLOG)
        )
    except OSError as error:
        reason = "it is in use" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0).lower()
        message = f"cannot listen on port {port}: {reason}. Give another, or 0 for any free one."
        raise InputError.at(Location("--port"), message) from None
    if listener.getsockname()[1] != server.port or port:
        return listener
    # It got the port of a local server that is down, and would relay to itself.
    with listener:
        return _listen(server, 0)


def _bind_udp(port: int) -> socket.socket:
    listener = socket.socket(type=socket.SOCK_DGRAM)
    try:
        listener.bind((LOOPBACK, port))
    except OSError:
        listener.close()
        raise
    return listener

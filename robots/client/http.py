"""A robot's HTTP requests. `requests` writes them, and urllib3 speaks HTTP on sockets that we open.

So they reach a server as the robot's other connections do: the same addresses and the same TLS context, with
no proxy, netrc or CA bundle from the environment.
"""

import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from http.client import HTTPException
from time import perf_counter
from typing import Any, NamedTuple
from urllib.parse import urljoin, urlsplit

import gevent
import gevent.socket
import requests
import urllib3
from urllib3.connection import HTTPConnection
from urllib3.util.ssltransport import SSLTransport

from robots.client.connect import Connector
from robots.client.cookies import CookieJar
from robots.client.errors import ConnectFailed, Disconnected, RowError, Timeout, Undecodable
from robots.client.http_bodies import read_body
from robots.client.loop import time_limit
from robots.client.requests import Request
from robots.metrics.pauses import Pauses
from robots.system.secrets import learn_from
from robots.wire import Protocol
from robots.wire.origins import MAX_REDIRECTS, REDIRECTS, Origin, is_ip_address, is_loopback, request_target
from robots.wire.tls import why_untrusted

# Far above a login's or a matchmaker's answer.
MAX_BODY_BYTES = 16 * 1024 * 1024
_CHUNK_BYTES = 65536
_FIRST_ERROR_STATUS = 400
_DEFAULT_HEADERS = requests.utils.default_headers()
_FOR_ONE_ORIGIN = ("authorization", "cookie", "host")
_ABOUT_THE_BODY = ("content-length", "content-type", "content-encoding", "transfer-encoding")
_FAULTS = (OSError, HTTPException, urllib3.exceptions.HTTPError)


class Headers(dict[str, str]):
    """Found by a name in any letter case."""

    def __getitem__(self, name: str) -> str:
        return super().__getitem__(name.lower())

    def __contains__(self, name: object) -> bool:
        return super().__contains__(str(name).lower())

    def get(self, name: str, default: Any = None) -> Any:
        return super().get(str(name).lower(), default)


class _Outgoing(NamedTuple):
    method: str
    url: str
    headers: Mapping[str, str]
    body: bytes | None


class _Incoming(NamedTuple):
    status: int
    headers: Headers
    # Or why it could not be read to its end.
    data: bytes | RowError


class HttpClient:
    def __init__(
        self,
        connector: Connector,
        cookies: CookieJar,
        pauses: Pauses,
        protocol: Protocol,
        target_url: Callable[[], str],
    ) -> None:
        self._connector = connector
        self._cookies = cookies
        self._pauses = pauses
        self._protocol = protocol
        self._target_url = target_url
        self._connections: dict[Origin, _Connection] = {}
        # Over all its sockets.
        self.sent_bytes = self.received_bytes = 0

    def fetch(
        self,
        request: Request,
        method: str,
        url: str,
        parts: dict[str, Any],
        note_url: Callable[[str, str], None],
    ) -> dict[str, Any]:
        """Fill in the request's `reply` and `code`, and return the whole response. Raises RowError.

        Any other exception is the row's mistake, such as a malformed address or header. `note_url` is given
        the method and the address of each request as it is sent, also those of a redirect.
        """
        sent = _prepare(method, url, parts)
        if Origin.of(sent.url).is_secure:
            # Loading the authorities is not the server's time.
            _ = self._protocol.tls_context
        request.sent_at = perf_counter()
        with self._within_timeout(request):
            for _ in range(MAX_REDIRECTS + 1):
                note_url(sent.method, sent.url.partition("#")[0])
                received = self._exchange(sent, request)
                if str(received.status) in request.call.allow or not (
                    redirected := _redirect(sent, received)
                ):
                    break
                sent = redirected
            else:
                raise ConnectFailed(f"more than {MAX_REDIRECTS} redirects")
        request.code = received.status if received.status >= _FIRST_ERROR_STATUS else None
        request.reply = _reply(
            received, request.code is not None or str(received.status) in request.call.allow
        )
        learn_from([parts["json"], parts["data"], request.reply])
        return {
            "status": received.status,
            "headers": received.headers,
            "cookies": dict(reversed(self._cookies.matching(sent.url, sent.headers, time.time()))),
            "body": request.reply,
        }

    def close(self) -> None:
        """Closes its sockets; the next request opens new ones."""
        while self._connections:
            self._connections.popitem()[1].close()

    @contextmanager
    def _within_timeout(self, request: Request) -> Iterator[None]:
        # The HTTP libraries let this one through, where they would wrap an Exception.
        limit = gevent.Timeout()
        try:
            with time_limit(
                lambda: self._pauses.deadline(request.sent_at, request.timeout_s, perf_counter()), limit
            ):
                yield
        except (gevent.Timeout, TimeoutError) as expired:
            if isinstance(expired, gevent.Timeout) and expired is not limit:
                raise
            raise Timeout(f"no reply within {request.timeout_s:g} s") from None

    def _exchange(self, sent: _Outgoing, request: Request) -> _Incoming:
        """One request and its response. Every one passes here, also those of a redirect."""
        origin = Origin.of(sent.url)
        headers = self._cookies.add_to(sent.url, sent.headers, time.time())
        learn_from([sent.url, headers])
        connection = self._connections.pop(origin, None) or _Connection(origin)
        try:
            if not connection.is_connected:
                connection.close()
                connection.sock = self._open(origin, request)
            connection.request(
                sent.method, request_target(sent.url), sent.body, headers, preload_content=False
            )
            with connection.getresponse() as response:
                for name, value in response.headers.items():
                    learn_from(value, name)
                self._cookies.store(
                    sent.url, sent.headers, response.headers.getlist("set-cookie"), time.time()
                )
                data = _download(response)
            if isinstance(data, bytes):
                self._connections[origin] = connection
        except TimeoutError:
            raise
        except _FAULTS as error:
            raise self._failure(error, origin) from None
        finally:
            if origin not in self._connections:
                connection.close()
        named = Headers((name.lower(), value) for name, value in response.headers.itermerged())
        return _Incoming(response.status, named, data)

    def _open(self, origin: Origin, request: Request) -> Any:
        bare = self._connector.open_socket((origin.host, origin.port), request)
        plain = _CountedSocket(bare.family, bare.type, bare.proto, bare.detach())
        plain.client = self
        if not origin.is_secure:
            return plain
        try:
            return SSLTransport(plain, self._protocol.tls_context, self._server_name(origin.host))
        except BaseException:
            plain.close()
            raise

    def _server_name(self, host: str) -> str:
        """Where `server_name` is that of a game server, a login server with a name of its own keeps that."""
        if not (name := self._protocol.tls.server_name):
            return host
        target = urlsplit(self._target_url())
        is_other_server = (
            target.scheme in ("tls", "wss")
            and host != target.hostname
            and not (is_ip_address(host) or is_loopback(host))
        )
        return host if is_other_server else name

    def _failure(self, error: Exception, origin: Origin) -> RowError:
        place = f"{origin.host}:{origin.port}"
        if isinstance(error, ConnectionResetError | BrokenPipeError):
            return Disconnected(str(error))
        if isinstance(error, ssl.SSLCertVerificationError):
            return ConnectFailed(f"{place}: {why_untrusted(error, 'tls')}")
        if isinstance(error, ssl.SSLError):
            return ConnectFailed(f"{place}: TLS failed ({error.reason})")
        if isinstance(error, OSError):
            return self._connector.failure(error, place)
        return Undecodable(f"the answer of {place} is not HTTP ({type(error).__name__})")


class _CountedSocket(gevent.socket.socket):
    __slots__ = ("client",)
    client: HttpClient

    def sendall(self, data: Any, flags: int = 0) -> None:
        super().sendall(data, flags)
        self.client.sent_bytes += len(data)

    def recv(self, *arguments: Any) -> bytes:
        data: bytes = super().recv(*arguments)
        self.client.received_bytes += len(data)
        return data

    def recv_into(self, *arguments: Any) -> int:
        size: int = super().recv_into(*arguments)
        self.client.received_bytes += size
        return size


class _Connection(HTTPConnection):
    def __init__(self, origin: Origin) -> None:
        super().__init__(origin.host, origin.port, timeout=None)
        # The port that the Host header leaves out.
        self.default_port = 443 if origin.is_secure else 80  # type: ignore[misc]
        # Or it would open a socket of its own, with no TLS.
        self.auto_open = False


def _prepare(method: str, url: str, parts: dict[str, Any]) -> _Outgoing:
    if not url.lower().startswith(("http://", "https://")):
        raise ValueError(f'"{url}" must start with http:// or https://.')
    for name, value in parts["headers"].items():
        if max(value, default="") > "\xff":
            raise ValueError(f'the header "{name}" holds text that HTTP cannot carry. Percent-encode it.')
    headers = _DEFAULT_HEADERS.copy()
    headers.update(parts["headers"])
    prepared = requests.Request(method, url, headers, data=parts["data"], json=parts["json"]).prepare()
    body: Any = prepared.body
    body = body.encode() if isinstance(body, str) else body
    written = {name: str(value) for name, value in prepared.headers.items()}
    return _Outgoing(method.upper(), str(prepared.url), written, body)


def _download(response: urllib3.BaseHTTPResponse) -> bytes | RowError:
    content = bytearray()
    try:
        for chunk in response.stream(_CHUNK_BYTES):
            content += chunk
            if len(content) > MAX_BODY_BYTES:
                return Undecodable(f"the reply is longer than {MAX_BODY_BYTES >> 20} MB")
    except urllib3.exceptions.DecodeError:
        return Undecodable("the reply is not compressed as its Content-Encoding says")
    except _FAULTS:
        return Disconnected("the server closed the connection in the middle of its reply")
    return bytes(content)


def _redirect(sent: _Outgoing, received: _Incoming) -> _Outgoing | None:
    """None also for one that only an app could follow, such as to `mygame://login`."""
    if received.status not in REDIRECTS or "location" not in received.headers:
        return None
    try:
        # Headers are read as Latin-1, and servers write addresses in UTF-8.
        location = received.headers["location"].encode("latin-1").decode()
        url = requests.utils.requote_uri(urljoin(sent.url, location))
        is_same_server = Origin.of(sent.url).shares_credentials_with(Origin.of(url))
    except ValueError:
        return None
    dropped: tuple[str, ...] = () if is_same_server else _FOR_ONE_ORIGIN
    method, body = sent.method, sent.body
    if (received.status == 303 and method != "HEAD") or (received.status < 303 and method == "POST"):
        method, body, dropped = "GET", None, dropped + _ABOUT_THE_BODY
    headers = {name: value for name, value in sent.headers.items() if name.lower() not in dropped}
    return _Outgoing(method, url, headers, body)


def _reply(received: _Incoming, is_decided_by_status: bool) -> Any:
    """Gateways send error pages under any type, so a bad body hides no refusal or allowed status."""
    data = received.data
    try:
        if isinstance(data, RowError):
            raise data
        return read_body(data, received.headers.get("content-type", ""))
    except RowError:
        if not is_decided_by_status:
            raise
    return data.decode(errors="replace") if isinstance(data, bytes) else ""

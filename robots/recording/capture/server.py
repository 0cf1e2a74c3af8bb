"""The server's side of a connection, and the URLs that name it."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from robots.files.problems import InputError, Location, quote, suggest

# The scheme that a client uses to reach the proxy, for each one of a server.
CLIENT_SCHEMES = {
    "tcp": "tcp",
    "tls": "tcp",
    "ws": "ws",
    "wss": "ws",
    "http": "http",
    "https": "http",
    "udp": "udp",
    "kcp": "kcp",
    "enet": "enet",
}
_USUAL_PORTS = {"ws": 80, "http": 80, "wss": 443, "https": 443}


@dataclass(frozen=True, slots=True)
class Server:
    scheme: str
    host: str
    port: int

    @property
    def is_tls(self) -> bool:
        return self.scheme in ("tls", "wss", "https")

    @property
    def is_udp(self) -> bool:
        return self.scheme in ("udp", "kcp", "enet")

    @property
    def is_web(self) -> bool:
        return self.scheme in _USUAL_PORTS

    @property
    def url(self) -> str:
        return self.url_as(self.scheme)

    def url_as(self, plain: str, secure: str | None = None) -> str:
        scheme = secure if secure and self.is_tls else plain
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{scheme}://{host}" + ("" if self.port == _USUAL_PORTS.get(scheme) else f":{self.port}")


def parse_server(url: str, location: Location) -> Server:
    """Raises InputError, which never repeats the URL, since its query may hold a token."""
    example = "such as tcp://game.example.com:9000 or wss://game.example.com/play"
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        raise InputError.at(location, f"the host or port is not valid. Give a URL {example}.") from None
    if "://" not in url or not host or not host.isprintable() or " " in host:
        raise InputError.at(location, f"give the server's scheme, host and port, {example}.")
    if parts.scheme not in CLIENT_SCHEMES:
        advice = suggest(parts.scheme, CLIENT_SCHEMES) or f" Use one of {', '.join(CLIENT_SCHEMES)}."
        raise InputError.at(location, f"the scheme {quote(parts.scheme)} cannot be recorded.{advice}")
    if parts.username is not None:
        raise InputError.at(location, "leave out the user name and password. The client sends its own.")
    if not (port := _USUAL_PORTS.get(parts.scheme) if port is None else port):
        raise InputError.at(location, f"give the server's port, as in {parts.scheme}://{host}:9000.")
    return Server(parts.scheme, host, port)

"""Where an HTTP address points, and whether a redirect stays there."""

from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

REDIRECTS = frozenset({301, 302, 303, 307, 308})
# As many as a browser follows.
MAX_REDIRECTS = 20


class Origin(NamedTuple):
    is_secure: bool
    host: str
    port: int

    @classmethod
    def of(cls, url: str) -> "Origin":
        """Raises ValueError."""
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("an address needs http:// or https://, and a host")
        is_secure = parts.scheme == "https"
        return cls(is_secure, parts.hostname, parts.port or (443 if is_secure else 80))

    def shares_credentials_with(self, other: "Origin") -> bool:
        """Only with itself, and with its own usual https address."""
        return other == self or (self == (False, self.host, 80) and other == (True, self.host, 443))


def request_target(url: str) -> str:
    """The path and the query, as they stand in a request's first line."""
    parts = urlsplit(url)
    return (parts.path or "/") + (f"?{parts.query}" if parts.query else "")


def is_ip_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def is_loopback(host: str) -> bool:
    return ip_address(host).is_loopback if is_ip_address(host) else f".{host}".endswith(".localhost")

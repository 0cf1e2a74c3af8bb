"""One robot's cookies, by a browser's rules (RFC 6265).

`http.cookiejar` follows older ones. It loses `Domain=localhost`, takes `game` and `game.local` for one host,
lets one IP address set a cookie for another, and lets any host delete any cookie.
"""

import re
from collections.abc import Iterable, Mapping
from email.utils import mktime_tz, parsedate_tz
from math import inf
from typing import NamedTuple
from urllib.parse import urlsplit

from robots.wire.origins import is_ip_address, is_loopback

# A browser's limits. Past the second, the oldest cookie goes.
MAX_COOKIE_BYTES = 4096
MAX_COOKIES = 180
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_SECONDS = re.compile(r"-?[0-9]+")


class _Key(NamedTuple):
    name: str
    domain: str
    is_host_only: bool
    path: str


class _Cookie(NamedTuple):
    value: str
    is_secure: bool
    expires_at: float


class _Site(NamedTuple):
    host: str
    path: str
    is_secure: bool


class CookieJar:
    """`headers` are those that the scenario gives the request. `now` is Unix time."""

    __slots__ = ("_cookies",)

    def __init__(self) -> None:
        self._cookies: dict[_Key, _Cookie] = {}

    def store(self, url: str, headers: Mapping[str, str], set_cookies: Iterable[str], now: float) -> None:
        for line in set_cookies:
            if parsed := _parse(line, _site(url, headers), now):
                key, cookie = parsed
                self._cookies[key] = cookie
                if cookie.expires_at <= now:
                    del self._cookies[key]
                elif len(self._cookies) > MAX_COOKIES:
                    del self._cookies[next(iter(self._cookies))]

    def matching(self, url: str, headers: Mapping[str, str], now: float) -> list[tuple[str, str]]:
        """Names and values: those with longer paths first, and then the older ones."""
        if not self._cookies:
            return []
        site = _site(url, headers)
        return [
            (key.name, cookie.value)
            for key, cookie in sorted(self._cookies.items(), key=lambda item: -len(item[0].path))
            if now < cookie.expires_at
            and (site.is_secure or not cookie.is_secure)
            and (site.host == key.domain if key.is_host_only else _is_in_domain(site.host, key.domain))
            and (site.path == key.path or site.path.startswith(key.path.removesuffix("/") + "/"))
        ]

    def add_to(self, url: str, headers: Mapping[str, str], now: float) -> dict[str, str]:
        """The headers with the cookies for this address. A declared cookie wins over one of the same name."""
        declared = [part.strip() for part in _header(headers, "cookie").split(";") if part.strip()]
        names = {part.partition("=")[0].strip() for part in declared}
        stored = [f"{name}={value}" for name, value in self.matching(url, headers, now) if name not in names]
        if not stored:
            return dict(headers)
        others = {name: value for name, value in headers.items() if name.lower() != "cookie"}
        return others | {"Cookie": "; ".join(declared + stored)}


def _header(headers: Mapping[str, str], wanted: str) -> str:
    return next((value for name, value in headers.items() if name.lower() == wanted), "")


def _site(url: str, headers: Mapping[str, str]) -> _Site:
    """A declared Host names the site, as it does for the server."""
    parts = urlsplit(url)
    reached = parts.hostname or ""
    host = urlsplit(f"//{_header(headers, 'host')}").hostname or reached
    host = host if host.isascii() else host.encode("idna").decode()
    return _Site(host, parts.path or "/", parts.scheme in ("https", "wss") or is_loopback(reached))


def _is_in_domain(host: str, domain: str) -> bool:
    return host == domain or ("." in domain and host.endswith(f".{domain}") and not is_ip_address(host))


def _parse(line: str, site: _Site, now: float) -> tuple[_Key, _Cookie] | None:
    """None for a cookie that a browser would ignore."""
    pair, *rest = (part.partition("=") for part in line.split(";"))
    name, equals, value = (text.strip(" \t") for text in pair)
    attributes = {key.strip().lower(): text.strip() for key, _, text in rest}
    domain = attributes.get("domain", "").removeprefix(".").lower()
    is_secure = "secure" in attributes
    if (
        not (name and equals)
        or len(name) + len(value) > MAX_COOKIE_BYTES
        or _CONTROL_CHARACTER.search(line)
        or (domain and not _is_in_domain(site.host, domain))
        or (is_secure and not site.is_secure)
    ):
        return None
    path = attributes.get("path", "")
    path = path if path.startswith("/") else site.path.rpartition("/")[0] or "/"
    key = _Key(name, domain or site.host, not domain, path)
    return key, _Cookie(value, is_secure, _expiry(attributes, now))


def _expiry(attributes: Mapping[str, str], now: float) -> float:
    if _SECONDS.fullmatch(attributes.get("max-age", "")):
        return now + float(attributes["max-age"])
    try:
        return mktime_tz(date) if (date := parsedate_tz(attributes.get("expires", ""))) else inf
    except (ValueError, OverflowError):
        return inf

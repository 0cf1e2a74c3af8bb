"""Fetching a server's Prometheus page. Only a whole page is a sample."""

import math
import ssl
from collections.abc import Collection, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from http.client import HTTPConnection, HTTPException, HTTPResponse, IncompleteRead
from pathlib import Path
from urllib.parse import urljoin

from robots.target.processes import Reading
from robots.target.series import STANDARD_NAMES, Page, read_page
from robots.wire import TlsSpec
from robots.wire.origins import MAX_REDIRECTS, REDIRECTS, Origin, request_target
from robots.wire.tls import make_context, why_untrusted

# Endpoints of large services reach a few megabytes.
MAX_PAGE_BYTES = 32 * 1024 * 1024
_TIMEOUT_S = 5.0
_OPENMETRICS_END = b"# EOF"


class ScrapeError(Exception):
    """The endpoint could not be read. The message says why."""


@dataclass(frozen=True)
class MetricsEndpoint:
    """Reached directly, as robots reach their server: no proxy applies."""

    url: str
    # They may hold credentials, so only the endpoint's own host and port get them.
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    tls: TlsSpec = field(default_factory=TlsSpec)
    folder: Path = Path()

    def scrape(self, gauges: Collection[str]) -> Reading:
        """Raises ScrapeError."""
        try:
            return read_page(_parse(self._fetch(), STANDARD_NAMES.union(gauges)), gauges)
        except ssl.SSLCertVerificationError as error:
            raise ScrapeError(why_untrusted(error, "metrics.tls").removesuffix(".")) from None
        except IncompleteRead:
            raise ScrapeError("the page is cut short") from None
        except (OSError, HTTPException, ValueError) as error:
            raise ScrapeError(str(error)) from None

    def _fetch(self) -> str:
        url, own = self.url, Origin.of(self.url)
        for _ in range(MAX_REDIRECTS + 1):
            origin = Origin.of(url)
            is_own = own.shares_credentials_with(origin)
            with closing(HTTPConnection(origin.host, origin.port, _TIMEOUT_S)) as connection:
                if origin.is_secure:
                    connection.default_port = 443
                    connection.connect()
                    name = (is_own and self.tls.server_name) or origin.host
                    connection.sock = self._context.wrap_socket(connection.sock, server_hostname=name)
                headers = {"User-Agent": "sparring", **(self.headers if is_own else {})}
                connection.request("GET", request_target(url), headers=headers)
                with connection.getresponse() as response:
                    if response.status not in REDIRECTS or "location" not in response.headers:
                        return _whole_page(response)
                    url = urljoin(url, response.headers["location"])
        raise ScrapeError(f"more than {MAX_REDIRECTS} redirects")

    @cached_property
    def _context(self) -> ssl.SSLContext:
        return make_context(self.tls, self.folder)


def scrape(url: str, gauges: Collection[str]) -> Reading:
    """For an endpoint that needs no settings."""
    return MetricsEndpoint(url).scrape(gauges)


def _whole_page(response: HTTPResponse) -> str:
    if response.status in (401, 403):
        raise ScrapeError(
            f"HTTP {response.status}. Check `username` and `password`, `token` or `headers` under `metrics`"
        )
    if response.status != 200:
        raise ScrapeError(f"HTTP {response.status} {response.reason}")
    if response.headers.get_content_type() == "text/html" and response.peek(1)[:1] == b"<":
        raise ScrapeError("it is a web page, and not Prometheus's text. Check the path and the credentials")
    page = response.read(MAX_PAGE_BYTES + 1)
    if len(page) > MAX_PAGE_BYTES:
        raise ScrapeError(f"the page is larger than {MAX_PAGE_BYTES >> 20} MB")
    if response.length:
        raise IncompleteRead(b"")
    if page.rstrip().rpartition(b"\n")[2] != _OPENMETRICS_END:
        if response.headers.get_content_type() == "application/openmetrics-text":
            raise ScrapeError("the page is cut short: it is OpenMetrics, and does not end with `# EOF`")
        if page.rpartition(b"\n")[2].strip():
            raise ScrapeError("the page is cut short: its last line has no line feed")
    return page.decode(errors="replace")


def _parse(text: str, names: frozenset[str]) -> Page:
    # The parser is slow, and shares the interpreter with robots whose latency is being measured.
    wanted = [line for line in text.split("\n") if _name_of(line) in names]
    # Here, since most runs read no metrics.
    from prometheus_client.parser import text_string_to_metric_families

    page: dict[str, list[tuple[Mapping[str, str], float]]] = {}
    for family in text_string_to_metric_families("\n".join(wanted)):
        for sample in family.samples:
            if math.isfinite(sample.value):
                page.setdefault(sample.name, []).append((sample.labels, sample.value))
    return page


def _name_of(line: str) -> str:
    return line.partition("{")[0].partition(" ")[0].partition("\t")[0]

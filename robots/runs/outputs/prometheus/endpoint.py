"""`/metrics`: one endpoint for all the runs of a command."""

import errno
import math
import os
import socket
import time
from collections.abc import Iterator
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from robots.files import InputError, Location
from robots.files.problems import quote
from robots.generator.web_server import WebServer, peer_of
from robots.runs.outputs.prometheus.families import CONTENT_TYPE
from robots.runs.outputs.prometheus.output import PrometheusOutput
from robots.runs.outputs.prometheus.scrapers import MAX_WAIT_S, Scrapers
from robots.runs.progress import say
from robots.system.ports import LOOPBACK
from robots.system.signals import on_stop_signal

PATH = "/metrics"
_POLL_S = 0.025
# Prometheus sends this header, and so do the agents that follow it.
_PROMETHEUS_HEADER = "HTTP_X_PROMETHEUS_SCRAPE_TIMEOUT_SECONDS"


class MetricsEndpoint:
    def __init__(self, host: str, port: int) -> None:
        """Listens at once. Raises InputError."""
        self.output = PrometheusOutput()
        self._server = _listen(host, port, self._answer)
        self._scrapers = Scrapers(self._server.is_connected)
        say(f"Metrics for Prometheus: http://{f'[{host}]' if ':' in host else host}:{port}{PATH}")

    def wait_for_last_scrapes(self) -> None:
        """After the last run. A stop signal ends the wait, and nothing else."""
        signals: list[str] = []
        deadline = time.monotonic() + MAX_WAIT_S
        with on_stop_signal(signals.append):
            if wait_s := self._wait_s():
                say(f"Waiting up to {math.ceil(wait_s)} s for the last scrape. Ctrl-C skips this.")
            while self._wait_s() and not signals and time.monotonic() < deadline:
                time.sleep(_POLL_S)

    def close(self) -> None:
        self._server.close()

    def _wait_s(self) -> float:
        return self._scrapers.wait_s(time.monotonic(), self.output.version)

    def _answer(self, request: WSGIEnvironment, respond: StartResponse) -> Iterator[bytes]:
        method, page, version = request["REQUEST_METHOD"], self.output.page, self.output.version
        if request["PATH_INFO"] != PATH:
            status, page = "404 Not Found", f"The metrics are at {PATH}.\n".encode()
        elif method not in ("GET", "HEAD"):
            status, page = "405 Method Not Allowed", b""
        else:
            status = "200 OK"
        headers = {"Content-Type": CONTENT_TYPE, "X-Content-Type-Options": "nosniff", "Allow": "GET, HEAD"}
        respond(status, [*headers.items(), ("Content-Length", str(len(page)))])
        if method == "HEAD":
            return
        yield page
        # Only now has all of it been sent.
        if status == "200 OK":
            agent, is_prometheus = request.get("HTTP_USER_AGENT", ""), _PROMETHEUS_HEADER in request
            self._scrapers.served(peer_of(request), agent, is_prometheus, time.monotonic(), version)


def open_endpoint(host: str | None, port: int | None) -> MetricsEndpoint | None:
    """From the two flags. Raises InputError."""
    if port is not None:
        return MetricsEndpoint(LOOPBACK if host is None else host, port)
    if host is not None:
        raise InputError.at(Location("--prometheus-host"), "needs --prometheus-port.")
    return None


def _listen(host: str, port: int, application: WSGIApplication) -> WebServer:
    try:
        if host:  # To some resolvers, no name means every interface.
            return WebServer(host, port, application)
    except (socket.gaierror, UnicodeError):
        pass
    except OSError as error:
        if error.errno not in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):
            is_taken = error.errno == errno.EADDRINUSE
            why = "another program is using it" if is_taken else os.strerror(error.errno or 0)
            raise InputError.at(
                Location("--prometheus-port"), f"cannot listen on port {port} of {host}: {why}."
            ) from None
    raise InputError.at(
        Location("--prometheus-host"),
        f"{quote(host)} is not an address of this machine. Give one with no port, such as 0.0.0.0.",
    )

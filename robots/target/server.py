"""The server of one run, whether we launch it, know its process, or only have its address."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from robots.behaviour.definitions import MAIN
from robots.scenario import Scenario
from robots.system.children import is_running
from robots.system.ports import LOOPBACK
from robots.system.secrets import redact
from robots.target.address import Address, address_of, is_closed, is_open, listeners
from robots.target.blanks import choose_ports, fill, fill_ports
from robots.target.credentials import metrics_endpoint
from robots.target.launch import LaunchedServer
from robots.target.processes import Reading, read_processes
from robots.target.prometheus import ScrapeError


class Server:
    def __init__(self, scenario: Scenario, out: Path, process: psutil.Process | None = None) -> None:
        """`process` is a server that is running already."""
        launch, metrics = scenario.launch, scenario.metrics
        urls = [gate.url for gate in scenario.playbook.endpoints[MAIN].gates] or [scenario.url]
        self.ports = choose_ports([*launch.command, *launch.env.values(), *urls] if launch else [])
        self.url = fill_ports(scenario.url, self.ports)
        values = {**self.ports, "vars": scenario.playbook.vars}
        self._metrics = metrics_endpoint(metrics, values, scenario.folder) if metrics else None
        self._addresses = [address_of(fill(url, values)) for url in urls]
        # Where some gates have a port of the launch, the others are on servers that run already.
        launched = [url for url in urls if fill_ports(url, self.ports) != url] or urls
        self._own = list(dict.fromkeys(filter(None, (address_of(fill(url, values)) for url in launched))))
        self._folder = scenario.folder
        self._process = process
        self._listeners: list[psutil.Process] = []
        self._visible = {each for each in self._addresses if each and each.kind == "tcp"}
        # A URL that robots learn at run time cannot say where the server will listen, but our ports may.
        port = self.ports.get("port") or next(iter(self.ports.values()), None)
        awaited = self._own or ([Address(LOOPBACK, port, "either")] if port else [])
        timeout_s = max(endpoint.timeout_s for endpoint in scenario.playbook.endpoints.values())
        self._launched = launch and LaunchedServer(launch, awaited, values, out, timeout_s)
        self._owner = self._launched or process

    def start(self, give_up: Callable[[], bool]) -> None:
        """Raises LaunchError."""
        if self._launched:
            self._launched.start(self._folder, give_up)
        if self._owner and (pid := self._owner.pid):
            self._listeners = [process for address in self._own for process in listeners(pid, address)]
        # A UDP port may work and yet not show here: on another machine, or behind address translation.
        self._visible |= {each for each in self._addresses if each and each.kind != "tcp" and is_open(each)}

    def has_lost_listeners(self) -> bool:
        """Whether all that first listened have exited, which a wrapper that restarts them would hide."""
        return bool(self._listeners) and not any(map(is_running, self._listeners))

    def stop(self) -> None:
        if self._launched:
            self._launched.stop()

    def how_it_ended(self, patience_s: float = 0) -> str | None:
        """None if its process still runs after `patience_s`, or if we cannot see one."""
        if patience_s and self._owner and not self.how_it_ended():
            time.sleep(patience_s)
        if self._launched:
            return self._launched.how_it_ended()
        if self._process and not is_running(self._process):
            return f"(process {self._process.pid}) exited"
        return None

    def refuses_connections(self) -> bool:
        """Whether every gate does. False if only the robots know an address, or we never saw a UDP port."""
        return all(each and each in self._visible and is_closed(each) for each in self._addresses)

    def hide_in_log(self, secrets: list[str]) -> None:
        """Those that robots have met since the last call. The log waits for these calls."""
        if self._launched:
            self._launched.log.hold(secrets)

    def release_log(self) -> None:
        """Every robot has left, and has told of its secrets."""
        if self._launched:
            self._launched.log.release()

    def log_tail(self) -> str:
        return self._launched.log.tail() if self._launched else ""

    def read(self, gauges: Collection[str]) -> tuple[Reading, str | None]:
        """A reading, and what went wrong with the metrics endpoint if anything did. Blocks."""
        local = read_processes(self._owner.pid) if self._owner and self._owner.pid else None
        if self._metrics is None or (local and not gauges):
            return local or Reading(), None
        try:
            remote = self._metrics.scrape(gauges)
        except ScrapeError as error:
            return local or Reading(), redact(f"{self._metrics.url} could not be read: {error}")
        if local is None:
            return remote, None
        return replace(local, gauges=remote.gauges, lifetimes=remote.lifetimes), None


@contextmanager
def running_server(scenario: Scenario) -> Iterator[Server]:
    """The scenario's server, launched if need be, for work that keeps no run folder. Raises LaunchError."""
    with TemporaryDirectory(prefix="sparring-") as out:
        server = Server(scenario, Path(out))
        try:
            server.start(give_up=lambda: False)
            yield server
        finally:
            server.stop()

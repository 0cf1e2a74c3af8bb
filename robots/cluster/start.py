"""Locust as a library, for Sparring's own commands. Importing this module patches the process for gevent."""

from robots.locust_adapter.runner import Runner, local_runner, master_runner, worker_runner  # isort: skip (Before anything imports `ssl`.)

import logging
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import gevent

from robots.cluster.base import Cluster, ClusterError
from robots.cluster.local import LocalCluster
from robots.cluster.master import Master, wait_until
from robots.cluster.worker import Worker
from robots.files import InputError, Location
from robots.metrics import figures
from robots.system.children import Child
from robots.system.cluster_token import TOKEN_VARIABLE, TokenError, find_token, new_token
from robots.system.ports import LOOPBACK
from robots.system.signals import describe_exit

# Many workers importing Locust at once on a busy machine.
_OWN_WORKERS_TIMEOUT_S = 120.0
# A worker that has been told to quit has nothing left to do but exit.
_WORKER_EXIT_S = 5.0
_ANY_INTERFACE = ("*", "0.0.0.0", "::")

# What robots say goes here too.
_log = logging.getLogger("sparring")


@dataclass(frozen=True)
class Placement:
    """Where the robots run: here, in `processes` children, on `remote_workers`, or both of the last."""

    processes: int = 1
    remote_workers: int = 0
    bind_host: str = LOOPBACK
    bind_port: int = 0
    max_wait_s: float = math.inf

    @property
    def address(self) -> str:
        return f"{self.bind_host}:{self.bind_port}"

    @property
    def children(self) -> int:
        return self.processes if self.processes > 1 else 0


@contextmanager
def start_cluster(placement: Placement) -> Iterator[Cluster]:
    """A cluster for one or more runs. No worker outlives the block."""
    _log_to_stderr()
    with ExitStack() as cleanup:
        cluster: Cluster
        if placement.children or placement.remote_workers:
            # Nobody else is to join a run that has only its own children.
            token = _token("--master", placement.bind_host) if placement.remote_workers else new_token()
            if (runner := master_runner(placement.bind_host, placement.bind_port, token)) is None:
                raise InputError.at(
                    Location("--master"), f"cannot listen for workers on {placement.address}."
                )
            host = LOOPBACK if placement.bind_host in _ANY_INTERFACE else placement.bind_host
            children = cleanup.enter_context(
                _worker_processes(placement.children, host, runner.port(), token)
            )
            cluster = _WaitingMaster(runner, placement, children)
        else:
            cluster = LocalCluster(local_runner())
        cleanup.callback(cluster.runner.quit)
        yield cluster


def work_for_master(host: str, port: int, processes: int, give_up: Callable[[], bool]) -> None:
    """Be a worker, or keep several, until the master quits. Raises ClusterError if it cannot be joined."""
    token = _token("--worker", host)
    if processes > 1:
        with _worker_processes(processes, host, port, token) as children:
            wait_until(
                lambda: give_up() or all(each.exit_code() is not None for each in children), poll_s=0.2
            )
            if any(each.exit_code() for each in children):
                raise ClusterError("A worker process failed.")
        return
    _log_to_stderr()
    connecting = gevent.spawn(worker_runner, host, port, token)
    wait_until(lambda: give_up() or connecting.ready())
    if give_up():
        return
    if isinstance(runner := connecting.get(), str):
        raise ClusterError(runner)
    Worker(runner)
    wait_until(lambda: give_up() or runner.has_quit(), poll_s=0.2)
    runner.quit()
    runner.announce_exit()


class _WaitingMaster(Master):
    """Workers that we wait for ourselves."""

    def __init__(self, runner: Runner, placement: Placement, children: list[Child]) -> None:
        super().__init__(runner)
        self._placement = placement
        self._children = children

    @property
    def size(self) -> int:
        return max(super().size, self._placement.children + self._placement.remote_workers)

    def _wait_for_workers(self, give_up: Callable[[], bool]) -> None:
        def exit_codes() -> list[int]:
            return [code for child in self._children if (code := child.exit_code()) is not None]

        def are_all_here() -> bool:
            return sum(self.runner.workers().values()) >= self.size

        if self._placement.remote_workers and not are_all_here():
            _log.info("Waiting for %s on %s", figures.counted(self.size, "worker"), self._placement.address)
        timeout_s = self._placement.max_wait_s if self._placement.remote_workers else _OWN_WORKERS_TIMEOUT_S
        wait_until(lambda: are_all_here() or bool(exit_codes()) or give_up(), timeout_s)
        if codes := exit_codes():
            raise ClusterError(f"A worker process {describe_exit(codes[0])} before the run began.")
        if not are_all_here() and not give_up():
            here = sum(self.runner.workers().values())
            raise ClusterError(f"Only {here} of {self.size} workers connected within {timeout_s:g} s.")


def _token(flag: str, host: str) -> str:
    try:
        return find_token(host)
    except TokenError as error:
        raise InputError.at(Location(flag), str(error)) from None


def _log_to_stderr() -> None:
    _log.setLevel(logging.INFO)
    _log.addHandler(logging.StreamHandler())
    _log.propagate = False


@contextmanager
def _worker_processes(count: int, master_host: str, master_port: int, token: str) -> Iterator[list[Child]]:
    """Fresh interpreters rather than forks, which Windows lacks and gevent survives badly."""
    # -P: a `robots` folder in the user's working directory must not stand in for this package.
    command = [sys.executable, "-P", "-m", "robots", "run", "--worker"]
    command += ["--master-host", master_host, "--master-port", str(master_port)]
    with ExitStack() as cleanup:
        children = []
        for _ in range(count):
            children.append(Child(command, env={TOKEN_VARIABLE: token}))
            cleanup.callback(children[-1].stop, _WORKER_EXIT_S)
        yield children

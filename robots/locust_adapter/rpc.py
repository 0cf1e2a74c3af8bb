"""Locust's master and worker sockets, replaced by secured ones as this is imported.

Like `internals`, this uses Locust's private parts.
"""

from robots.locust_adapter import internals  # noqa: F401  # isort: skip (Before anything imports `ssl`.)

import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from typing import Any

import locust.runners
import zmq
from locust.env import Environment
from locust.exception import RPCError
from locust.rpc import zmqrpc

from robots.locust_adapter.curve import Authenticator, Keys, WrongTokenError, secure_worker, wait_for_master
from robots.system.cluster_token import TokenError, find_token, new_token
from robots.system.limits import raise_descriptor_limit

_EXIT_BAD_INPUT = 2
_EXIT_INVALID = 3
# Locust's --processes forks after this is imported, so its processes share this even with no token file.
_FORKS_TOKEN = new_token()

_BaseSocket: Any = zmqrpc.BaseSocket


class EnvironmentWithToken(Environment):
    """For a caller that has chosen the token itself."""

    token: str | None = None


class _Client(zmqrpc.Client):
    def __init__(self, keys: Keys, ipv4_only: bool, host: str, port: int, identity: str) -> None:
        _BaseSocket.__init__(self, zmq.DEALER, ipv4_only)
        secure_worker(self.socket, keys)
        self.socket.identity = identity.encode()
        self.socket.connect(f"tcp://{host}:{port}")


class _Server(zmqrpc.Server):
    def __init__(self, keys: Keys, ipv4_only: bool, host: str, port: int) -> None:
        _BaseSocket.__init__(self, zmq.ROUTER, ipv4_only)
        self._authenticator = Authenticator(self.socket, keys)
        # A worker may be back before its old connection is seen to close, and would be ignored for ever.
        self.socket.router_handover = True
        try:
            self.socket.bind(f"tcp://{host}:{port or '*'}")
        except zmq.ZMQError as error:
            self.close()
            raise RPCError(
                f"Socket bind failure: {zmq.strerror(error.errno or 0)}"
            ) from error  # Locust reads it.
        self.port = int(self.socket.getsockopt_string(zmq.LAST_ENDPOINT).rpartition(":")[2])

    def close(self, linger: int | None = None) -> None:
        self._authenticator.close(linger)


def _find_keys(environment: Environment, host: str) -> Keys:
    token = environment.token if isinstance(environment, EnvironmentWithToken) else None
    options = environment.parsed_options
    if token is None and options is not None and getattr(options, "processes", None):
        # Locust leaves its forks waiting when their master refuses to start, so they refuse with it.
        find_token(options.master_bind_host, fallback=_FORKS_TOKEN)
        token = find_token(host, fallback=_FORKS_TOKEN)
    return Keys.from_token(token or find_token(host))


def _use_sockets(keys: Keys, ipv4_only: bool) -> None:
    """Give Locust the sockets to make from now on, also when it resets a connection.

    They look up no name: if a reset yields, a worker reads its closed socket in a loop that never does.
    """
    vars(locust.runners)["rpc"] = SimpleNamespace(
        Server=partial(_Server, keys, ipv4_only), Client=partial(_Client, keys, ipv4_only)
    )


def _is_ipv4_only(host: str, port: int) -> bool:
    return bool(_BaseSocket.ipv4_only(None, host, port))


@contextmanager
def _exit_on_error(environment: Environment) -> Iterator[None]:
    """The `locust` command would show a traceback. A program that uses Locust as a library gets the error."""
    try:
        yield
    except (TokenError, WrongTokenError, KeyboardInterrupt) as error:
        if environment.parsed_options is None:
            raise
        print(error, file=sys.stderr)
        sys.exit(_EXIT_BAD_INPUT if isinstance(error, TokenError) else _EXIT_INVALID)


def _secure_runners() -> None:
    master: Any = locust.runners.MasterRunner
    worker: Any = locust.runners.WorkerRunner
    init_master, init_worker = master.__init__, worker.__init__

    def as_master(self: Any, environment: Environment, master_bind_host: str, master_bind_port: int) -> None:
        with _exit_on_error(environment):
            keys = _find_keys(environment, master_bind_host)
        _use_sockets(keys, _is_ipv4_only(master_bind_host, master_bind_port))
        raise_descriptor_limit()  # Connections that say nothing must not use up the descriptors.
        init_master(self, environment, master_bind_host, master_bind_port)
        self.master_bind_port = self.server.port  # A reset must come back on the port that workers know.

    def as_worker(self: Any, environment: Environment, master_host: str, master_port: int) -> None:
        # To Locust, a master with another token would look absent for five minutes.
        with _exit_on_error(environment):
            keys = _find_keys(environment, master_host)
            _use_sockets(keys, ipv4_only := _is_ipv4_only(master_host, master_port))
            ipv6 = socket.has_dualstack_ipv6() and not ipv4_only
            timeout_s = locust.runners.CONNECT_TIMEOUT * locust.runners.CONNECT_RETRY_COUNT
            wait_for_master(keys, master_host, master_port, ipv6=ipv6, timeout_s=timeout_s)
        init_worker(self, environment, master_host, master_port)

    master.__init__, worker.__init__ = as_master, as_worker
    master.greenlet = worker.greenlet = None  # `__del__` reads it, also in a runner that we have refused.


_secure_runners()

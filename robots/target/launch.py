"""A server that we start for one run, and stop after it."""

import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from robots.scenario.load_spec import LaunchSpec
from robots.system.children import Child
from robots.system.secrets import redact, remember_in
from robots.system.signals import describe_exit
from robots.target.address import Address, is_open
from robots.target.blanks import fill
from robots.target.log import ServerLog

# As much as fits in one of a verdict's reasons.
_REASON_LINES = 3
_READY_POLL_S = 0.025
# Some servers print their line just before they open the port.
_PORT_GRACE_S = 1.0


class LaunchError(Exception):
    """The server never became ready. The message says why."""


class LaunchedServer:
    def __init__(
        self,
        spec: LaunchSpec,
        addresses: Sequence[Address],
        values: Mapping[str, Any],
        out: Path,
        timeout_s: float,
    ) -> None:
        self._spec = spec
        self.log = ServerLog(out, spec.ready_log, timeout_s)
        self._values = {**values, "python": sys.executable, "out": str(out.absolute())}
        self._addresses = addresses
        self._child: Child | None = None
        self._cleanup = ExitStack()

    @property
    def pid(self) -> int | None:
        return self._child.pid if self._child else None

    def start(self, folder: Path, give_up: Callable[[], bool]) -> None:
        """Run the command in `folder` and wait until the server is ready. Raises LaunchError."""
        if taken := next(filter(is_open, self._addresses), None):
            raise LaunchError(
                f"Something already listens on {taken}, so the server was not launched. "
                "Stop it, use $port, or play against it with --host."
            )
        try:
            self._spawn(folder)
        except (OSError, ValueError) as error:
            raise LaunchError(redact(f"The server could not be launched: {error}.")) from None
        deadline = time.monotonic() + self._spec.ready_timeout
        while (awaited := self._still_awaited()) and not give_up():
            if how := self.how_it_ended():
                raise self._failure(f"{how} before it was ready")
            if time.monotonic() > deadline:
                raise self._failure(
                    f"did not {awaited} within {self._spec.ready_timeout:g} s{self._advice()}"
                )
            time.sleep(_READY_POLL_S)
        if self._spec.ready_log:
            deadline = time.monotonic() + _PORT_GRACE_S
            while time.monotonic() < deadline and self._first_closed() and not give_up():
                time.sleep(_READY_POLL_S)
        self.log.hold([])

    def how_it_ended(self) -> str | None:
        """None while it runs."""
        code = self._child.exit_code() if self._child else None
        return None if code is None else describe_exit(code)

    def stop(self) -> None:
        self._cleanup.close()

    def _spawn(self, folder: Path) -> None:
        scratch = TemporaryDirectory(prefix="sparring-server-", ignore_cleanup_errors=True)
        values = {**self._values, "scratch": self._cleanup.enter_context(scratch)}
        # An empty variable drops its argument, so that `--set` can add an optional flag.
        command = [filled for word in self._spec.command if (filled := fill(word, values)) or not word]
        # Unbuffered, or the log of a Python server lacks its last lines.
        env = {"PYTHONUNBUFFERED": "1"} | {name: fill(text, values) for name, text in self._spec.env.items()}
        _remember_secrets(command, env)
        self._cleanup.callback(self.log.close)
        with self.log.open() as output:
            self._child = Child(command, cwd=folder, env=env, stdout=output, stderr=subprocess.STDOUT)
        self._cleanup.callback(self._child.stop, self._spec.stop_timeout)

    def _still_awaited(self) -> str | None:
        if wanted := self._spec.ready_log:
            return None if self.log.has_ready_text() else f'print "{wanted}"'
        if (address := self._first_closed()) is None:
            return None
        verb = {"tcp": "accept a connection on", "udp": "bind the UDP port", "either": "listen on"}
        return f"{verb[address.kind]} {address}"

    def _first_closed(self) -> Address | None:
        return next((address for address in self._addresses if not is_open(address)), None)

    def _advice(self) -> str:
        if self._spec.ready_log or all(address.kind == "tcp" for address in self._addresses):
            return ""
        return ". If its port cannot be seen from this machine, set `ready_log`"

    def _failure(self, what: str) -> LaunchError:
        ending = " | ".join(map(str.strip, self.log.tail().splitlines()[-_REASON_LINES:]))
        return LaunchError(f"The server {what}." + (f" Its log ends: {ending}" if ending else ""))


def _remember_secrets(command: Sequence[str], env: Mapping[str, str]) -> None:
    """A server may print what it was given."""
    remember_in(env)
    for before, word in pairwise(["", *command]):
        remember_in(word, before if before.startswith("-") and "=" not in before and word[:1] != "-" else "")

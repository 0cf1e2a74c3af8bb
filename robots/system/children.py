"""Child processes that never outlive us, and that take their own children with them."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import psutil

_POLL_S = 0.02
# Nothing of ours runs after `kill -9`, so a shell waits for our end of a pipe to close and then
# ends the child's process group.
_KEEPER = 'read _; kill -s TERM -- "-$0" || exit; sleep 2; kill -s KILL -- "-$0"'

_Stream = IO[Any] | int | None


class Child:
    """A program in a process group of its own, where Ctrl-C at our terminal does not reach it."""

    def __init__(
        self,
        command: Sequence[str],
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        stdin: _Stream = subprocess.DEVNULL,
        stdout: _Stream = None,
        stderr: _Stream = None,
    ) -> None:
        """Start `command`, with `env` added to our environment. Raises OSError if it cannot start."""
        self.popen: subprocess.Popen[bytes] = subprocess.Popen(
            command,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.pid = self.popen.pid
        self._stopped = False
        self._keeper: subprocess.Popen[bytes] | None = None
        if sys.platform != "win32":
            self._keeper = subprocess.Popen(
                ["/bin/sh", "-c", _KEEPER, str(self.pid)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    def exit_code(self) -> int | None:
        """None while the program runs."""
        return self.popen.poll()

    def stop(self, patience_s: float) -> None:
        """Ask the program and all its descendants to end, and kill what is left after `patience_s`."""
        if self._stopped:
            return
        family = process_tree(self.pid) if self.exit_code() is None else []
        self._signal(family, force=False)
        deadline = time.monotonic() + patience_s
        while time.monotonic() < deadline and (self.exit_code() is None or any(map(is_running, family))):
            time.sleep(_POLL_S)
        self._signal(family, force=True)
        self.popen.wait()
        if self._keeper is not None:
            with self._keeper:
                self._keeper.kill()
        self._stopped = True

    def _signal(self, family: list[psutil.Process], *, force: bool) -> None:
        """Signal each process once: many servers take a second SIGTERM to mean "skip the clean-up"."""
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL if force else signal.SIGTERM)
        for process in family:
            with suppress(psutil.Error, ProcessLookupError):
                if force:
                    process.kill()
                elif sys.platform == "win32" or os.getpgid(process.pid) != self.pid:
                    process.terminate()


def process_tree(pid: int) -> list[psutil.Process]:
    """A process and its descendants; empty if it has gone."""
    try:
        root = psutil.Process(pid)
        return [root, *root.children(recursive=True)]
    except psutil.NoSuchProcess:
        return []


def is_running(process: psutil.Process) -> bool:
    """False for a zombie too, and for a newer process that took the same id."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def descriptor_count(process: psutil.Process) -> int:
    if sys.platform == "win32":
        return process.num_handles()
    return process.num_fds()

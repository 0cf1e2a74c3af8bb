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

from robots.system.cluster_token import TOKEN_VARIABLE

_POLL_S = 0.02

_Stream = IO[Any] | int | None

if sys.platform == "win32":
    import win32api
    import win32con
    import win32job

    NEW_GROUP_FLAGS = win32con.CREATE_NEW_PROCESS_GROUP
    # Suspended, or it could start a program of its own before it is in the job.
    _CREATION_FLAGS = NEW_GROUP_FLAGS | win32con.CREATE_SUSPENDED

    class _Group:
        """A job object. Windows ends its processes when our handle closes, however we end."""

        def __init__(self, pid: int) -> None:
            self._pid = pid
            self._job = win32job.CreateJobObject(None, "")
            kind = win32job.JobObjectExtendedLimitInformation
            limits = win32job.QueryInformationJobObject(self._job, kind)
            limits["BasicLimitInformation"]["LimitFlags"] = win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
            win32job.SetInformationJobObject(self._job, kind, limits)
            rights = win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE
            win32job.AssignProcessToJobObject(self._job, win32api.OpenProcess(rights, False, pid))
            psutil.Process(pid).resume()

        def terminate(self, family: list[psutil.Process]) -> None:
            try:
                if family:
                    win32api.GenerateConsoleCtrlEvent(signal.CTRL_BREAK_EVENT, self._pid)
            except win32api.error:  # With no console, there is no way to ask.
                win32job.TerminateJobObject(self._job, 1)

        def kill(self) -> None:
            win32job.TerminateJobObject(self._job, 1)
            self._job.Close()

else:
    NEW_GROUP_FLAGS = _CREATION_FLAGS = 0

    def signal_group(pid: int, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, number)

    class _Group:
        """A process group. Nothing of ours runs after `kill -9`, so a shell ends it when our pipe closes."""

        def __init__(self, pid: int) -> None:
            self._pid = pid
            script = 'read _; kill -s TERM -- "-$0" || exit; sleep 2; kill -s KILL -- "-$0"'
            self._shell = subprocess.Popen(
                ["/bin/sh", "-c", script, str(pid)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

        def terminate(self, family: list[psutil.Process]) -> None:
            """Signal each process once: many servers take a second SIGTERM to mean "skip the clean-up"."""
            signal_group(self._pid, signal.SIGTERM)
            for process in family:
                with suppress(psutil.Error, ProcessLookupError):
                    if os.getpgid(process.pid) != self._pid:
                        process.terminate()

        def kill(self) -> None:
            signal_group(self._pid, signal.SIGKILL)
            with self._shell:
                self._shell.kill()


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
        # Whoever has the token can join a run, and servers log their environment.
        inherited = {name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE}
        self.popen: subprocess.Popen[bytes] = subprocess.Popen(
            command,
            cwd=cwd,
            env={**inherited, **(env or {})},
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
            creationflags=_CREATION_FLAGS,
        )
        self.pid = self.popen.pid
        self._stopped = False
        self._group = _Group(self.pid)

    def exit_code(self) -> int | None:
        """None while the program runs."""
        return self.popen.poll()

    def stop(self, patience_s: float) -> None:
        """Ask the program and all its descendants to end, and kill what is left after `patience_s`."""
        if self._stopped:
            return
        family = process_tree(self.pid) if self.exit_code() is None else []
        self._group.terminate(family)
        deadline = time.monotonic() + patience_s
        while time.monotonic() < deadline and (self.exit_code() is None or any(map(is_running, family))):
            time.sleep(_POLL_S)
        self._group.kill()
        for process in family:  # Some may have left the group.
            with suppress(psutil.Error):
                process.kill()
        self.popen.wait()
        self._stopped = True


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

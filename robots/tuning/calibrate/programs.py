"""The game as long-lived programs that answer JSON lines, one for each thread that plays."""

import json
import subprocess
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from robots.files import InputError, Location, quote
from robots.files.disk import MEGABYTE
from robots.ladder.values import Value
from robots.system.children import Child
from robots.system.signals import describe_exit
from robots.tuning.calibrate.games import GameFailure
from robots.tuning.knobs import value_keys

# An answer is some 30 bytes, or a traceback. A program that never ends its line must not fill memory.
MAX_LINE_BYTES = MEGABYTE
# How much of a program's standard error is shown when it fails.
LOG_TAIL_LINES, LOG_LINE_BYTES = 15, 500
EXIT_PATIENCE_S = 1.0


class _Program:
    def __init__(self, command: Sequence[str]) -> None:
        pipe = subprocess.PIPE
        try:
            self._child = Child(command, stdin=pipe, stdout=pipe, stderr=pipe)
        except OSError as error:
            message = f"cannot start {quote(command[0])}: {error.strerror}."
            raise InputError.at(Location("--command"), message) from None
        popen = self._child.popen
        assert popen.stdin and popen.stdout and popen.stderr
        self._requests, self._answers, self._log = popen.stdin, popen.stdout, popen.stderr
        self._asked = 0
        self._tail: deque[bytes] = deque(maxlen=LOG_TAIL_LINES)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def _listen(self) -> None:
        with self._log:
            while line := self._log.readline(LOG_LINE_BYTES):
                self._tail.append(line)

    def play(self, battle: dict[str, object]) -> Any:
        self._asked += 1
        request = {"id": self._asked, **battle}
        # A program that has died shows as the end of its answers, just below.
        with suppress(OSError):
            self._requests.write(json.dumps(request).encode() + b"\n")
            self._requests.flush()
        while (line := self._answers.readline(MAX_LINE_BYTES)).isspace():
            pass
        if not line:
            raise GameFailure(self._describe_end())
        try:
            answer = json.loads(line)
        except (ValueError, RecursionError):
            answer = None
        if not isinstance(answer, dict) or answer.get("id") != self._asked:
            raise GameFailure(
                f"it wrote {quote(line.decode(errors='replace').strip())} and not "
                f'{{"id": {self._asked}, "result": ...}}. Logs belong on standard error.'
            )
        if answer.get("error"):
            raise GameFailure(str(answer["error"]))
        return answer.get("result")

    def _describe_end(self) -> str:
        try:
            ending = describe_exit(self._child.popen.wait(EXIT_PATIENCE_S))
        except subprocess.TimeoutExpired:
            ending = "closed its standard output"
        self._listener.join(EXIT_PATIENCE_S)
        log = b"".join(list(self._tail)).decode(errors="replace").rstrip()
        return f"it {ending} without answering." + (f" Its last output:\n{log}" if log else "")

    def ask_to_end(self) -> None:
        with suppress(OSError):
            self._requests.close()

    def stop(self, patience_s: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._child.popen.wait(patience_s)
        self._child.stop(EXIT_PATIENCE_S)
        self.ask_to_end()
        self._answers.close()


class Programs:
    """A `play` function for a thread pool. Leaving the `with` block ends every program, hung or not."""

    def __init__(self, command: Sequence[str]) -> None:
        self._command = command
        self._by_thread: dict[int, _Program] = {}
        self._lock = threading.Lock()
        self._closed = False

    def __call__(self, value: Value, player: str, seed: int, **context: str) -> Any:
        thread = threading.get_ident()
        with self._lock:
            if self._closed:
                raise GameFailure("the tune has ended.")
            if thread not in self._by_thread:
                self._by_thread[thread] = _Program(self._command)
        return self._by_thread[thread].play({**value_keys(value), "player": player, "seed": seed, **context})

    def __enter__(self) -> "Programs":
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        with self._lock:
            self._closed = True
        if error_type is None:
            for program in self._by_thread.values():
                program.ask_to_end()
        for program in self._by_thread.values():
            program.stop(0 if error_type else EXIT_PATIENCE_S)

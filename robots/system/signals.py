"""The ways in which a user or a supervisor asks a process to stop."""

import _thread
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

# SIGHUP is a closed terminal on POSIX, and SIGBREAK is Ctrl-Break on Windows.
_STOP_SIGNAL_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
# Wrappers such as `timeout` deliver one request as two signals in quick succession.
_PATIENCE_S = 2.0


@contextmanager
def on_stop_signal(handler: Callable[[str], object]) -> Iterator[None]:
    """Call `handler` with the signal's name, in the main thread, instead of dying.

    The handler interrupts whatever is running, so it should only set a flag or wake a loop
    (with asyncio: `loop.call_soon_threadsafe`). Someone who asks again, seconds later, gets a
    KeyboardInterrupt: code that never yields would otherwise never see the flag.
    """
    numbers = [signal.Signals[name] for name in _STOP_SIGNAL_NAMES if hasattr(signal, name)]
    # `nohup` ignores SIGHUP so that a long run outlives its terminal.
    numbers = [n for n in numbers if n.name != "SIGHUP" or signal.getsignal(n) != signal.SIG_IGN]
    first_at: float | None = None

    def on_signal(number: int, _frame: object) -> None:
        nonlocal first_at
        first_at = first_at or time.monotonic()
        if time.monotonic() - first_at > _PATIENCE_S:
            raise KeyboardInterrupt
        handler(signal.Signals(number).name)

    previous = {number: signal.signal(number, on_signal) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)


@contextmanager
def main_thread_interrupter(handler: Callable[[FrameType | None], object]) -> Iterator[Callable[[], None]]:
    """A function for other threads that makes the main one run `handler`, even inside a blocking call."""
    # Nothing else uses these two, and one that comes late is ignored.
    number = signal.SIGABRT if sys.platform == "win32" else signal.SIGURG

    def interrupt() -> None:
        if sys.platform == "win32":
            _thread.interrupt_main(number)
        else:
            os.kill(os.getpid(), number)

    previous = signal.signal(number, lambda _, frame: handler(frame))
    try:
        yield interrupt
    finally:
        signal.signal(number, previous)


def describe_exit(code: int) -> str:
    """Put a child's return code in words: "exited with code 3" or "was killed by SIGSEGV"."""
    if -code in set(signal.Signals):
        return f"was killed by {signal.Signals(-code).name}"
    return f"exited with code {code}"

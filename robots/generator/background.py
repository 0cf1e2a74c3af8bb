"""Work that would hold up the robots if it ran in their loop.

What waits goes to a real thread. What computes would hold the interpreter there too, so it runs in the loop,
in slices.
"""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar, cast

import gevent
from gevent.monkey import get_original
from gevent.threadpool import ThreadPoolExecutor

T = TypeVar("T")

_SLICE_S = 0.001
# On an overloaded loop, slices grow to this share of a turn, so that the work still ends.
_SHARE_OF_A_TURN = 0.25
# Unlike 0, it makes the loop read its sockets.
_ONE_TURN_S = 1e-6

_pool = ThreadPoolExecutor(max_workers=1)
_start_thread = get_original("_thread", "start_new_thread")
_new_lock = get_original("_thread", "allocate_lock")
_new_reentrant_lock = get_original("_thread", "RLock")


def in_background(work: Callable[[], T]) -> "Future[T]":
    """Run `work` in a real thread. Waiting for the result blocks only the greenlet that waits."""
    return cast("Future[T]", _pool.submit(work))


class TimeSlices:
    """For one long computation, which calls `pause` wherever robots may have a turn."""

    def __init__(self) -> None:
        self._ends_at = time.perf_counter() + _SLICE_S

    def pause(self) -> None:
        if (paused_at := time.perf_counter()) < self._ends_at:
            return
        gevent.sleep(_ONE_TURN_S)
        now = time.perf_counter()
        self._ends_at = now + max(_SLICE_S, (now - paused_at) * _SHARE_OF_A_TURN)


class BackgroundWriter:
    """Writes in a real thread of its own, which may block for ever without keeping the process alive."""

    def __init__(self, write: Callable[[bytes, int], None], most_bytes: int = 0) -> None:
        """`write` must not raise. It is given all that waited, and how many bytes before that were dropped.

        Beyond `most_bytes`, the oldest pieces are dropped. The latest never is.
        """
        self._write = write
        self._most_bytes = most_bytes
        self._waiting: deque[bytes] = deque()
        self._size = self._dropped = 0
        self._is_writing = self._is_closed = False
        # A signal handler may write while the code that it interrupted does.
        self._lock = _new_reentrant_lock()
        self._wakeup = _new_lock()
        _start_thread(self._work, ())

    @property
    def is_idle(self) -> bool:
        with self._lock:
            return not self._waiting and not self._is_writing

    def put(self, piece: bytes) -> None:
        with self._lock:
            self._waiting.append(piece)
            self._size += len(piece)
            while self._size > self._most_bytes and len(self._waiting) > 1:
                size = len(self._waiting.popleft())
                self._size -= size
                self._dropped += size
            self._wake()

    def close(self) -> None:
        """The thread ends when it has written what waits."""
        with self._lock:
            self._is_closed = True
            self._wake()

    def _wake(self) -> None:
        if self._wakeup.locked():
            self._wakeup.release()

    def _work(self) -> None:
        is_closed = False
        while not is_closed:
            self._wakeup.acquire()
            with self._lock:
                pieces, dropped, is_closed = self._waiting, self._dropped, self._is_closed
                self._waiting, self._size, self._dropped = deque(), 0, 0
                self._is_writing = bool(pieces)
            if pieces:
                self._write(b"".join(pieces), dropped)
                pieces.clear()
            self._is_writing = False

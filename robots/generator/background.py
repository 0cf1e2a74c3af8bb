"""Work that would hold up the robots if it ran in their loop."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar, cast

from gevent.threadpool import ThreadPoolExecutor

T = TypeVar("T")

_pool = ThreadPoolExecutor(max_workers=1)


def in_background(work: Callable[[], T]) -> "Future[T]":
    """Run `work` in a real thread. Waiting for the result blocks only the greenlet that waits."""
    return cast("Future[T]", _pool.submit(work))

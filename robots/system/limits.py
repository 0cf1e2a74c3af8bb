"""What the system lets this process use: cores, precise timers, and a descriptor for every connection."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

# Linux's default ceiling; asking for "unlimited" fails.
_MOST_DESCRIPTORS = 1 << 20
# macOS may report an unlimited hard limit and still refuse more than this.
_MACOS_OPEN_MAX = 10_240


def raise_descriptor_limit() -> int | None:
    """Allow this process as many descriptors as the system will; None where there is no such limit."""
    if sys.platform == "win32":
        return None
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return None
    for wanted in (_MOST_DESCRIPTORS if hard == resource.RLIM_INFINITY else hard, _MACOS_OPEN_MAX):
        if wanted > soft:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
                return wanted
    return soft


@contextmanager
def millisecond_timers() -> Iterator[None]:
    """Windows ends a wait only every 15.6 ms, unless a process asks for better."""
    with ExitStack() as cleanup:
        if sys.platform == "win32":
            ctypes.windll.winmm.timeBeginPeriod(1)
            cleanup.callback(ctypes.windll.winmm.timeEndPeriod, 1)
        yield


def usable_cores() -> int:
    """Under `taskset` or a container's cpuset, fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

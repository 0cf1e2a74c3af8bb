"""What a local server's processes use."""

from contextlib import suppress
from dataclasses import dataclass, field

import psutil

from robots.system.children import descriptor_count, process_tree


@dataclass(frozen=True)
class Reading:
    """The server at one moment. None is what could not be read."""

    rss_bytes: float | None = None
    descriptors: float | None = None
    threads: float | None = None
    cpu_s: float | None = None
    """CPU time used so far."""
    started_at: float | None = None
    gauges: dict[str, float] = field(default_factory=dict)


def listeners(pid: int, port: int) -> list[psutil.Process]:
    """Those of a process and its descendants that listen on a port. Slow once there are many sockets."""
    found = []
    for process in process_tree(pid):
        with suppress(psutil.Error):
            sockets = process.net_connections("tcp")
            if any(each.status == psutil.CONN_LISTEN and each.laddr[1] == port for each in sockets):
                found.append(process)
    return found


def read_processes(pid: int) -> Reading:
    """The sums over a process and its descendants."""
    rss, threads, cpu_s, descriptors = [], [], [], []
    for process in process_tree(pid):
        # A process may end between two calls, and another user's does not show its descriptors.
        with suppress(psutil.Error), process.oneshot():
            if process.status() != psutil.STATUS_ZOMBIE:
                times = process.cpu_times()
                rss.append(process.memory_info().rss)
                threads.append(process.num_threads())
                cpu_s.append(times.user + times.system + times.children_user + times.children_system)
                descriptors.append(descriptor_count(process))
    if not rss:
        return Reading()
    return Reading(sum(rss), sum(descriptors) if descriptors else None, sum(threads), sum(cpu_s))

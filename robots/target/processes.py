"""What a local server's processes use."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import psutil

from robots.system.children import descriptor_count, process_tree
from robots.system.usage import descriptor_use, memory_use, tree_memory_bytes

# What tells one process of a metrics page from the others.
Labels = tuple[tuple[str, str], ...]


class Lifetime(NamedTuple):
    """What shows that a process has begun again."""

    started_at: float | None
    cpu_s: float | None
    # Any figure that only rises while it lives.
    age: float | None


@dataclass(frozen=True)
class Reading:
    """The server at one moment. None is what could not be read."""

    rss_bytes: float | None = None
    descriptors: float | None = None
    threads: float | None = None
    cpu_s: float | None = None
    """CPU time used so far."""
    cpu_s_by_process: dict[Labels, float] = field(default_factory=dict)
    """Its parts, where a process that leaves takes its time with it."""
    rss_by_process: dict[Labels, float] = field(default_factory=dict)
    live_heap_by_process: dict[Labels, float] = field(default_factory=dict)
    """Each with its other pools, such as that of classes."""
    descriptors_by_process: dict[Labels, float] = field(default_factory=dict)
    cpu_share: float | None = None
    """The cores in use, from a server that tells no CPU time."""
    lifetimes: dict[Labels, Lifetime] = field(default_factory=dict)
    gauges: dict[str, float] = field(default_factory=dict)
    live_heap_bytes: float | None = None
    """What a JVM's last collection left of its old generation, if `rss_bytes` is only its pools in use."""
    memory_use: float | None = None
    descriptor_use: float | None = None
    """The highest share of its limit that any process has used."""


def read_processes(pid: int) -> Reading:
    """The sums over a process and its descendants."""
    alive, threads, cpu_s, descriptors, descriptor_uses = [], [], [], [], []
    for process in process_tree(pid):
        # A process may end between two calls, and another user's does not show its descriptors.
        with suppress(psutil.Error), process.oneshot():
            if process.status() != psutil.STATUS_ZOMBIE:
                times = process.cpu_times()
                alive.append(process)
                threads.append(process.num_threads())
                cpu_s.append(times.user + times.system + times.children_user + times.children_system)
                descriptors.append(descriptor_count(process))
                descriptor_uses.append(descriptor_use(process, descriptors[-1]))
    if not (memory_bytes := tree_memory_bytes(alive)):
        return Reading()
    return Reading(
        memory_bytes,
        sum(descriptors) if descriptors else None,
        sum(threads),
        sum(cpu_s),
        memory_use=memory_use(alive, memory_bytes) or None,
        descriptor_use=max(descriptor_uses, default=0.0) or None,
    )

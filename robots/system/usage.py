"""What other processes use, and how near that is to their limits. A share of 0 means that none is known."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

_CGROUPS = Path("/sys/fs/cgroup")
# By the controllers that a line of /proc/PID/cgroup names: version 2, and version 1.
_MEMORY_LIMIT_FILES = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}


def tree_memory_bytes(processes: Sequence[psutil.Process]) -> int:
    """Resident memory, with pages that several of the processes share counted once."""
    own_bytes, shared_bytes = 0, 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            own, shared = (process.memory_info().rss, 0) if len(processes) == 1 else _own_and_shared(process)
            own_bytes, shared_bytes = own_bytes + own, max(shared_bytes, shared)
    return own_bytes + shared_bytes


def _own_and_shared(process: psutil.Process) -> tuple[int, int]:
    try:
        memory = process.memory_full_info()
    except (psutil.AccessDenied, OSError):
        return process.memory_info().rss, 0
    if sys.platform == "linux":
        return memory.pss, 0
    return memory.uss, memory.rss - memory.uss


def descriptor_use(process: psutil.Process, descriptors: int) -> float:
    return _share(descriptors, process, psutil.RLIMIT_NOFILE) if sys.platform == "linux" else 0.0


def memory_use(processes: Sequence[psutil.Process], tree_bytes: int) -> float:
    shares = [0.0]
    if sys.platform == "linux":
        for process in processes:
            with suppress(psutil.Error):
                memory = process.memory_info()
                shares.append(_share(memory.vms, process, psutil.RLIMIT_AS))
                shares.append(_share(memory.data, process, psutil.RLIMIT_DATA))
        shares.append(_cgroup_share(processes[0].pid, tree_bytes))
    return max(shares)


def _share(used: int, process: psutil.Process, resource: int) -> float:
    with suppress(psutil.Error):
        if (limit := process.rlimit(resource)[0]) > 0:
            return used / limit
    return 0.0


def _cgroup_share(pid: int, used_bytes: int) -> float:
    # A group with no limit has "max" in its file, or no file.
    with suppress(OSError, ValueError):
        for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers in _MEMORY_LIMIT_FILES:
                folder, file = _MEMORY_LIMIT_FILES[controllers]
                return used_bytes / int((_CGROUPS / folder / group.lstrip("/") / file).read_text())
    return 0.0

"""What the series of a metrics page say about the server.

The names are those of Prometheus's client libraries, Micrometer and OpenTelemetry. For each figure, the first
series that the page has is taken, so that one which is reported in two ways is counted once.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from robots.target.processes import Labels, Lifetime, Reading

Page = Mapping[str, Sequence[tuple[Mapping[str, str], float]]]


class _Series(NamedTuple):
    spellings: tuple[str, ...]
    # The labels that split the figure of one process. All others tell processes apart.
    parts: tuple[str, ...] = ()
    # The values of those labels that are left out.
    unwanted: str | None = None
    scale: float = 1.0


def _plain(*names: str) -> list[_Series]:
    return [_Series((name,)) for name in names]


def _otel(name: str, unit: str = "", parts: tuple[str, ...] = (), unwanted: str | None = None) -> _Series:
    """Exporters differ in whether they add the unit and `_total`."""
    stems = [f"{name}_{unit}", name] if unit else [name]
    return _Series(tuple(stem + end for stem in stems for end in ("", "_total")), parts, unwanted)


_CPU_MODES = ("cpu_mode", "state", "process_cpu_state", "type")
_NOT_RUNNING = "wait|idle"
_POOLS = ("area", "id", "pool", "jvm_memory_type", "jvm_memory_pool_name")
# These fill with garbage and are emptied, which says nothing of a leak.
_YOUNG = "eden|survivor|young|nursery|new_"
_YOUNG_OR_OUTSIDE_HEAP = f"{_YOUNG}|non_?heap|metaspace|code|class"

_RESIDENT = [
    *_plain("process_resident_memory_bytes", "process_working_set_bytes", "process_memory_rss_bytes"),
    _otel("process_memory_usage", "bytes"),
    _otel("dotnet_process_memory_working_set", "bytes"),
]
_JVM_USED = [_otel("jvm_memory_used", "bytes", _POOLS, _YOUNG)]
_MEMORY = [
    *_RESIDENT,
    *_JVM_USED,
    _otel("go_memory_used", "bytes", ("go_memory_type",)),
    _otel("v8js_memory_heap_used", "bytes", ("v8js_heap_space_name",), _YOUNG),
]
_JVM_HEAP_USED = [_otel("jvm_memory_used", "bytes", _POOLS, _YOUNG_OR_OUTSIDE_HEAP)]
_JVM_LIVE_HEAP = [
    *_plain("jvm_gc_live_data_size_bytes"),
    _otel("jvm_memory_used_after_last_gc", "bytes", _POOLS, _YOUNG_OR_OUTSIDE_HEAP),
]
_JVM_HEAP_LIMIT = [
    *_plain("jvm_gc_max_data_size_bytes"),
    _otel("jvm_memory_limit", "bytes", _POOLS, _YOUNG_OR_OUTSIDE_HEAP),
]
_VIRTUAL, _VIRTUAL_LIMIT = _plain("process_virtual_memory_bytes"), _plain("process_virtual_memory_max_bytes")
_DESCRIPTORS = [
    *_plain("process_open_fds", "process_open_handles", "process_files_open_files"),
    *map(_otel, ("process_unix_file_descriptor_count", "process_open_file_descriptor_count")),
    *map(_otel, ("process_open_file_descriptors", "process_windows_handle_count", "process_handles")),
    _otel("jvm_file_descriptor_count"),
]
_DESCRIPTOR_LIMIT = [
    *_plain("process_max_fds", "process_files_max_files"),
    _otel("jvm_file_descriptor_limit"),
]
_THREADS = [
    *_plain("process_threads", "process_num_threads", "go_threads", "jvm_threads_current"),
    *_plain("jvm_threads_live_threads"),
    _otel("process_thread_count"),
    _otel("jvm_thread_count", parts=("jvm_thread_daemon", "jvm_thread_state")),
    _otel("dotnet_thread_pool_thread_count"),
]
_OTEL_CPU_TIME = [
    _otel("process_cpu_time", "seconds", _CPU_MODES, _NOT_RUNNING),
    _otel("dotnet_process_cpu_time", "seconds", _CPU_MODES, _NOT_RUNNING),
    _otel("jvm_cpu_time", "seconds"),
]
_CPU_TIME = [
    *_plain("process_cpu_seconds_total"),
    _Series(("process_cpu_time_ns_total",), scale=1e-9),
    *_OTEL_CPU_TIME,
]
# A share of all the cores that the process may use.
_CPU_RATIO = [
    *_plain("process_cpu_usage"),
    _otel("jvm_cpu_recent_utilization", "ratio"),
    _otel("process_cpu_utilization", "ratio", _CPU_MODES, _NOT_RUNNING),
]
_CORES = [*map(_otel, ("system_cpu_count", "jvm_cpu_count", "process_cpu_count", "system_cpu_logical_count"))]
_STARTED = _plain("process_start_time_seconds")
# Not `process_cpu_seconds_total`: with no start time beside it, that is a sum over workers that come and go.
_AGE = [_otel("process_uptime", "seconds"), *_OTEL_CPU_TIME]

STANDARD_NAMES = frozenset(
    name
    for figure in (
        _MEMORY, _JVM_LIVE_HEAP, _JVM_HEAP_LIMIT, _VIRTUAL, _VIRTUAL_LIMIT, _DESCRIPTORS, _DESCRIPTOR_LIMIT,
        _THREADS, _CPU_TIME, _CPU_RATIO, _CORES, _STARTED, _AGE,
    )
    for series in figure
    for name in series.spellings
)  # fmt: skip


def read_page(page: Page, gauges: Collection[str]) -> Reading:
    cpu_s, started_at, ages = (_by_process(page, figure) for figure in (_CPU_TIME, _STARTED, _AGE))
    cores = _by_process(page, _CORES)
    ratios = _by_process(page, _CPU_RATIO)
    busy_cores = {process: ratio * cores[process] for process, ratio in ratios.items() if process in cores}
    memory = _by_process(page, _MEMORY)
    live_heap = {} if _by_process(page, _RESIDENT) else _by_process(page, _JVM_LIVE_HEAP)
    descriptors = _by_process(page, _DESCRIPTORS)
    return Reading(
        rss_bytes=_total(memory),
        descriptors=_total(descriptors),
        threads=_total(_by_process(page, _THREADS)),
        cpu_s=_total(cpu_s),
        cpu_s_by_process=cpu_s,
        rss_by_process=memory,
        live_heap_by_process=_with_other_pools(live_heap, page),
        descriptors_by_process=descriptors,
        cpu_share=_total(busy_cores),
        lifetimes={
            process: Lifetime(started_at.get(process), cpu_s.get(process), ages.get(process))
            for process in started_at or ages
        },
        gauges={name: sum(value for _, value in page[name]) for name in gauges if name in page},
        live_heap_bytes=_total(live_heap),
        memory_use=_highest_use(live_heap, _by_process(page, _JVM_HEAP_LIMIT))
        or _highest_use(_by_process(page, _VIRTUAL), _by_process(page, _VIRTUAL_LIMIT)),
        descriptor_use=_highest_use(descriptors, _by_process(page, _DESCRIPTOR_LIMIT)),
    )


def _by_process(page: Page, figure: Sequence[_Series]) -> dict[Labels, float]:
    for series in figure:
        for name in series.spellings:
            if name in page and (values := _summed(series, page[name])):
                return values
    return {}


def _summed(series: _Series, samples: Sequence[tuple[Mapping[str, str], float]]) -> dict[Labels, float]:
    """Where two libraries of one process report a series, that of the first scope counts."""
    scopes: dict[Labels, dict[str, float]] = {}
    for labels, value in samples:
        parts = " ".join(labels.get(name, "") for name in series.parts)
        # A JVM writes -1 for what it does not know.
        if value < 0 or (series.unwanted and re.search(series.unwanted, parts, re.IGNORECASE)):
            continue
        own = [each for each in labels.items() if each[0] not in series.parts]
        process = tuple(sorted(each for each in own if not each[0].startswith("otel_scope_")))
        sums, scope = scopes.setdefault(process, {}), labels.get("otel_scope_name", "")
        sums[scope] = sums.get(scope, 0.0) + value * series.scale
    return {process: sums[min(sums)] for process, sums in scopes.items()}


def _with_other_pools(live_heap: Mapping[Labels, float], page: Page) -> dict[Labels, float]:
    used, heap = _by_process(page, _JVM_USED), _by_process(page, _JVM_HEAP_USED)
    return {
        process: live + used.get(process, 0) - heap.get(process, 0) for process, live in live_heap.items()
    }


def _total(values: Mapping[Labels, float]) -> float | None:
    return sum(values.values()) if values else None


def _highest_use(used: Mapping[Labels, float], limits: Mapping[Labels, float]) -> float | None:
    return (
        max((used[process] / limits[process] for process in used if limits.get(process)), default=0) or None
    )

"""Reading a server's Prometheus endpoint."""

import math
from collections.abc import Collection, Iterable
from functools import cache
from http.client import HTTPException
from urllib.request import OpenerDirector, ProxyHandler, build_opener

from robots.target.processes import Reading

# Endpoints of large services reach a few megabytes.
MAX_PAGE_BYTES = 32 * 1024 * 1024
_TIMEOUT_S = 5.0

# The names that Prometheus's client libraries give these, most general first.
_RSS = ("process_resident_memory_bytes", "process_working_set_bytes")
_DESCRIPTORS = ("process_open_fds", "process_open_handles")
_THREADS = ("process_threads", "process_num_threads", "go_threads", "jvm_threads_current")
_CPU = ("process_cpu_seconds_total",)
_STARTED = ("process_start_time_seconds",)
_DESCRIPTOR_LIMIT = "process_max_fds"
_VIRTUAL, _VIRTUAL_LIMIT = "process_virtual_memory_bytes", "process_virtual_memory_max_bytes"
_STANDARD = (*_RSS, *_DESCRIPTORS, *_THREADS, *_CPU, *_STARTED, _DESCRIPTOR_LIMIT, _VIRTUAL, _VIRTUAL_LIMIT)


class ScrapeError(Exception):
    """The endpoint could not be read. The message says why."""


def scrape(url: str, gauges: Collection[str]) -> Reading:
    try:
        with _opener().open(url, timeout=_TIMEOUT_S) as response:
            page = response.read(MAX_PAGE_BYTES + 1)
        if len(page) > MAX_PAGE_BYTES:
            raise ScrapeError(f"the page is larger than {MAX_PAGE_BYTES >> 20} MB")
        sums = _sums(page.decode(errors="replace"), {*_STANDARD, *gauges})
    except (OSError, HTTPException, ValueError) as error:
        raise ScrapeError(str(error)) from None

    def first(names: Iterable[str]) -> float | None:
        return next((sums[name] for name in names if name in sums), None)

    def share(used: float | None, limit: str) -> float | None:
        return used / sums[limit] if used and sums.get(limit, 0) > 0 else None

    return Reading(
        rss_bytes=first(_RSS),
        descriptors=first(_DESCRIPTORS),
        threads=first(_THREADS),
        cpu_s=first(_CPU),
        started_at=first(_STARTED),
        cpu_since_start_s=first(_CPU),
        gauges={name: sums[name] for name in gauges if name in sums},
        memory_use=share(sums.get(_VIRTUAL), _VIRTUAL_LIMIT),
        descriptor_use=share(first(_DESCRIPTORS), _DESCRIPTOR_LIMIT),
    )


@cache
def _opener() -> OpenerDirector:
    """Made once: on newer Pythons, each opener loads the system's certificates and holds them in a cycle."""
    # Robots connect directly, so the endpoint beside their server is not behind a proxy either.
    return build_opener(ProxyHandler({}))


def _sums(page: str, names: set[str]) -> dict[str, float]:
    """Each named series, summed over its labels."""
    # The parser is slow, and shares the interpreter with robots whose latency is being measured.
    prefixes = tuple(names)
    wanted = "\n".join(line for line in page.split("\n") if line.startswith(prefixes))
    sums: dict[str, float] = {}
    # Here, since most runs read no metrics.
    from prometheus_client.parser import text_string_to_metric_families

    for family in text_string_to_metric_families(wanted):
        for sample in family.samples:
            if sample.name in names and math.isfinite(sample.value):
                sums[sample.name] = sums.get(sample.name, 0.0) + sample.value
    return sums

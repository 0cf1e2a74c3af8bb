"""What pages of Micrometer and OpenTelemetry mean: figures, restarts and the verdict of a soak."""

import random
import re
from concurrent.futures import Future
from types import SimpleNamespace

import pytest

from robots.metrics import timeline
from robots.runs.sampling import Sampling
from robots.target.prometheus import _parse
from robots.target.restarts import RestartFinder
from robots.target.series import STANDARD_NAMES, read_page
from tests.results.runs import MB, Play
from tests.support import ROOT

MICROMETER = """\
jvm_memory_used_bytes{area="heap",id="G1 Eden Space",} 9.0E8
jvm_memory_used_bytes{area="heap",id="G1 Survivor Space",} 5.0E6
jvm_memory_used_bytes{area="heap",id="G1 Old Gen",} 1.0E8
jvm_memory_used_bytes{area="nonheap",id="Metaspace",} 2.0E7
jvm_memory_committed_bytes{area="heap",id="G1 Old Gen",} 3.0E8
jvm_gc_live_data_size_bytes 8.0E7
jvm_gc_max_data_size_bytes 4.0E8
process_files_open_files 30
process_files_max_files 120
jvm_threads_live_threads 20.0
jvm_threads_daemon_threads 15.0
jvm_threads_states_threads{state="runnable",} 20.0
process_cpu_time_ns_total 3.0E9
process_cpu_usage 0.25
system_cpu_usage 0.9
system_cpu_count 8
"""
OTEL_JVM = """\
jvm_memory_used_bytes{jvm_memory_pool_name="PS Eden Space",jvm_memory_type="heap",otel_scope_name="a"} 900
jvm_memory_used_bytes{jvm_memory_pool_name="PS Old Gen",jvm_memory_type="heap",otel_scope_name="a"} 100
jvm_memory_used_bytes{jvm_memory_pool_name="Metaspace",jvm_memory_type="non_heap",otel_scope_name="a"} 20
jvm_memory_used_bytes{area="heap",id="PS Old Gen",otel_scope_name="micrometer"} 100
jvm_memory_used_after_last_gc_bytes{jvm_memory_pool_name="PS Survivor Space",jvm_memory_type="heap"} 7
jvm_memory_used_after_last_gc_bytes{jvm_memory_pool_name="PS Old Gen",jvm_memory_type="heap"} 80
jvm_memory_limit_bytes{jvm_memory_pool_name="PS Old Gen",jvm_memory_type="heap"} 400
jvm_memory_limit_bytes{jvm_memory_pool_name="Compressed Class Space",jvm_memory_type="non_heap"} 999
jvm_thread_count{jvm_thread_daemon="true",jvm_thread_state="waiting"} 15
jvm_thread_count{jvm_thread_daemon="false",jvm_thread_state="runnable"} 5
jvm_file_descriptor_count 30
jvm_cpu_time_seconds_total 3
"""
OTEL_HOST = """\
process_memory_usage_bytes{process_pid="7"} 100
process_memory_usage_bytes{process_pid="8"} 20
process_memory_virtual_bytes{process_pid="7"} 9000
system_memory_usage_bytes{state="used"} 5000
process_open_file_descriptors{process_pid="7"} 30
process_threads{process_pid="7"} 20
process_cpu_time_seconds_total{process_pid="7",state="user"} 2
process_cpu_time_seconds_total{process_pid="7",state="system"} 1
process_cpu_time_seconds_total{process_pid="7",state="wait"} 50
"""
OTEL_DOTNET = """\
dotnet_process_memory_working_set_bytes{otel_scope_name="System.Runtime"} 120 1767225600000
process_memory_usage_bytes{otel_scope_name="OpenTelemetry.Instrumentation.Process"} 120 1767225600000
process_windows_handle_count 30
dotnet_thread_pool_thread_count_total 4
process_thread_count 20
dotnet_process_cpu_time_seconds_total{cpu_mode="user"} 2.5
dotnet_process_cpu_time_seconds_total{cpu_mode="system"} 0.5
"""
OTEL_NODE = """\
v8js_memory_heap_used{v8js_heap_space_name="new_space"} 900
v8js_memory_heap_used{v8js_heap_space_name="old_space"} 100
v8js_memory_heap_used{v8js_heap_space_name="large_object_space"} 20
process_cpu_time_total{process_cpu_state="user"} 3
"""
OTEL_GO = """\
go_memory_used_bytes{go_memory_type="other"} 100
go_memory_used_bytes{go_memory_type="stack"} 20
go_memory_allocated_bytes_total 99999
go_goroutine_count 5000
process_unix_file_descriptor_count 30
"""
OLD_MICROMETER = """\
# TYPE jvm_memory_used_bytes gauge
jvm_memory_used_bytes{area="heap",id="old",} 1.0E8
process_files_open_files 30
jvm_threads_live_threads 20.0
"""


def read(page):
    return read_page(_parse(page, STANDARD_NAMES), ())


@pytest.mark.parametrize(
    ("page", "figures"),
    [
        (MICROMETER, (1.2e8, 30, 20, 3)),
        (OLD_MICROMETER, (1e8, 30, 20, None)),
        (MICROMETER + "process_resident_memory_bytes 7\n", (7, 30, 20, 3)),
        (OTEL_JVM, (120, 30, 20, 3)),
        (OTEL_HOST, (120, 30, 20, 3)),
        (OTEL_DOTNET, (120, 30, 20, 3)),
        (OTEL_NODE, (120, None, None, 3)),
        (OTEL_GO, (120, 30, None, None)),
    ],
    ids=range(8),
)
def test_memory_descriptors_threads_and_cpu_are_each_counted_once(page, figures):
    reading = read(page)
    assert (reading.rss_bytes, reading.descriptors, reading.threads, reading.cpu_s) == pytest.approx(figures)


def test_limits_are_those_of_each_process_and_of_the_collected_heap():
    assert (read(MICROMETER).memory_use, read(OTEL_JVM).memory_use) == (0.2, 0.2)
    assert read(MICROMETER).descriptor_use == 0.25
    page = "".join(f'process_open_fds{{w="{n}"}} {n}\nprocess_max_fds{{w="{n}"}} 100\n' for n in (1, 99))
    assert read(page).descriptor_use == 0.99


def test_a_cpu_ratio_is_turned_into_cores_and_is_never_a_time():
    reading = read("process_cpu_usage 0.25\nsystem_cpu_count 8\n")
    assert (reading.cpu_share, reading.cpu_s) == (2, None)
    assert read("process_cpu_usage 0.25\n").cpu_share is None
    assert read("process_cpu_usage -1\nsystem_cpu_count 8\n").cpu_share is None


def started(label="worker", **times):
    return "".join(
        f'process_start_time_seconds{{{label}="{name}"}} {1e9 + at}\n' for name, at in times.items()
    )


def cpu(seconds):
    return f'process_cpu_seconds_total{{worker="a"}} {seconds}\n'


@pytest.mark.parametrize(
    ("pages", "restarts_at"),
    [
        ([started(a=0), started(a=0, b=50), started(a=0), started(a=0, c=70), started(c=70)], []),
        ([started(a=0, b=1), started(a=0, c=50), started(a=0, d=60)], []),
        ([started(a=0, b=1), started(a=0, b=50), started(a=0, b=50)], [1]),
        ([started(a=0, b=1), started(a=0), started(a=0, b=50)], [2]),
        ([started(a=0, b=1), started(a=0), started(a=0, b=1)], []),
        ([started(a=0) + cpu(9), started(a=50, b=50) + cpu(1)], [1]),
        ([started(a=0) + cpu(9), started(a=50) + cpu(10)], []),
        ([started("pid", a=0, b=1), started("pid", a=0, c=50), started("pid", a=0, d=60)], [1, 2]),
        ([started("pid", a=0), started("pid", a=0, b=50), started("pid", a=0, c=60)], []),
        ([started("pod", a=0), "", started("pod", b=50)], [2]),
        ([started("version", a=0), started("version", b=0)], []),
        (["process_uptime_seconds 90\n"] * 2 + ["process_uptime_seconds 4\n"], [2]),
        (["jvm_cpu_time_seconds_total 90\n", "jvm_cpu_time_seconds_total 4\n"], [1]),
        ([OTEL_HOST, OTEL_HOST + 'process_cpu_time_seconds_total{process_pid="9"} 1\n', OTEL_HOST], []),
        (["process_cpu_seconds_total 90\n", "process_cpu_seconds_total 45\n"], []),
    ],
    ids=[
        "others come and go", "one for each match", "one of two", "after a gap", "hidden for a time",
        "while another comes", "a clock step", "under a new pid", "later pids", "under a new pod",
        "a new label", "uptime", "cpu time alone", "cpu time of another", "a sum over workers",
    ],
)  # fmt: skip
def test_only_a_process_that_began_again_is_a_restart(pages, restarts_at):
    finder = RestartFinder()
    assert [n for n, page in enumerate(pages) if finder.has_restarted(read(page).lifetimes, 0)] == restarts_at


@pytest.fixture
def soak(monkeypatch):
    """Plays a soak on a simulated clock, in which `page(second)` is the server's page."""

    def at_once(work):
        (done := Future()).set_result(work())
        return done

    def soak(page, seconds=300):
        play = Play(soak={}, length_s=seconds, kind="soak")
        clock = SimpleNamespace(monotonic=lambda: play.now_s, time=lambda: play.now_s)
        monkeypatch.setattr("robots.runs.sampling.time", clock)
        server = SimpleNamespace(read=lambda gauges: (read(page(play.now_s)), None))
        sampling = Sampling(server, play.journal, every_s=1, gauges=(), sessions_gauge=None)
        for _ in range(seconds):
            sampling.tick(play.now_s)
            play.steady(1, count=2)
        return play.finish()

    monkeypatch.setattr("robots.runs.sampling.in_background", at_once)
    return soak


@pytest.mark.parametrize(
    ("collected_every_s", "heap_leak", "class_leak", "status"),
    [
        (10, 0, 0, "ok"),
        (10, 0.2, 0, "found"),
        (10, 0, 0.2, "found"),
        (70, 0, 0, "ok"),
        (999, 0, 0, "unclear"),
    ],
)
def test_a_jvms_garbage_is_no_leak(soak, collected_every_s, heap_leak, class_leak, status):
    def page(second):
        collected_at = second - second % collected_every_s
        live = 100 + heap_leak * collected_at + random.Random(collected_at).random()
        # The collector lets the old generation fill to the same level, however much of it is live.
        old = live + (400 - live) * (second - collected_at) / collected_every_s
        return (
            f'jvm_memory_used_bytes{{area="heap",id="G1 Eden Space"}} {second * 5 * MB}\n'
            f'jvm_memory_used_bytes{{area="heap",id="G1 Old Gen"}} {old * MB}\n'
            f'jvm_memory_used_bytes{{area="nonheap",id="Metaspace"}} {(50 + class_leak * second) * MB}\n'
            f"jvm_gc_live_data_size_bytes {live * MB}\n"
        )

    assert soak(page).judgement.checks["memory_leak"].status == status


def test_leaks_are_found_on_a_page_that_tells_no_collections(soak):
    checks = soak(
        lambda second: OLD_MICROMETER.replace("1.0E8", f"{100 + second}e6").replace(" 30", f" {30 + second}"),
        60,
    ).judgement.checks
    assert (checks["memory_leak"].status, checks["descriptor_leak"].status) == ("found", "found")


def test_a_process_that_comes_and_goes_fails_nothing_and_spoils_no_cpu_figure(soak):
    def page(second):
        other = started(b=5) + 'process_cpu_seconds_total{worker="b"} 5000\n' if 10 < second < 20 else ""
        return started(a=0) + cpu(second / 2) + other

    result = soak(page, 30)
    assert (result.judgement.verdict, result.judgement.checks["server_exit"].status) == ("pass", "ok")
    assert {share for _, share in result.run.timeline.means(timeline.SERVER_CPU)} == {0.5}
    restarted = soak(lambda second: started(a=0, b=1 if second < 10 else 50), 30)
    assert (restarted.judgement.verdict, restarted.judgement.checks["server_exit"].status) == (
        "fail",
        "found",
    )


def test_the_manual_lists_the_series_that_are_read():
    text = (ROOT / "docs/reference/soak.md").read_text(encoding="utf-8")
    listed = set(re.findall(r"`(\w+)`", text[text.index("| Figure |") :].split("\n\n")[0]))
    assert listed <= STANDARD_NAMES
    for name in STANDARD_NAMES - listed:
        assert re.sub("(_bytes|_seconds|_ratio)?(_total)?$", "", name) in listed


@pytest.mark.parametrize(
    ("workers", "status"),
    [
        (lambda s: {1: 100 + s / 3} | ({2: 400} if s < 200 else {}), "found"),
        (lambda s: {1: 100 + s / 3} | ({2: 400} if s > 200 else {}), "found"),
        (lambda s: {1: 100} | ({2: 400} if s > 200 else {}), "ok"),
        (lambda s: dict.fromkeys(range(1 + s // 20), 100), "unclear"),
        (lambda s: {0: 100} | {1 + s // 10: 50 + s % 10}, "ok"),
    ],
    ids=["leak and one leaves", "leak and one joins", "one joins", "many join", "one is recycled"],
)
def test_processes_that_join_or_leave_neither_make_nor_hide_a_leak(soak, workers, status):
    def page(second):
        return "".join(
            f'process_resident_memory_bytes{{worker="{name}"}} {mb * MB}\n'
            f'process_open_fds{{worker="{name}"}} {round(mb)}\n'
            for name, mb in workers(second).items()
        )

    checks = soak(page).judgement.checks
    assert (checks["memory_leak"].status, checks["descriptor_leak"].status) == (status, status)

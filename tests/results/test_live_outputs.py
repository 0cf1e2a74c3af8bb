"""The page for Prometheus, who is waited for, and outputs that fail or block. Time is passed in."""

import math
import re
import threading
from types import SimpleNamespace

import msgspec
import pytest
from prometheus_client.parser import text_string_to_metric_families

from robots.files import write_atomic
from robots.generator.background import BackgroundWriter, in_background
from robots.metrics.arrivals import ArrivalCounts
from robots.metrics.feel import Feel
from robots.metrics.folder import encode_run, load_run
from robots.metrics.gates import Faults, GateFigures
from robots.metrics.health import HealthSample
from robots.metrics.histogram import Histogram
from robots.metrics.journal import Journal
from robots.metrics.plan import RunPlan
from robots.metrics.players import PlayerTime
from robots.metrics.recorder import Recorder
from robots.metrics.slice import Slice
from robots.runs.conclusion import conclude
from robots.runs.outputs import Output, saving
from robots.runs.outputs.group import OutputGroup
from robots.runs.outputs.prometheus.families import BOUNDS_S
from robots.runs.outputs.prometheus.output import PrometheusOutput
from robots.runs.outputs.prometheus.scrapers import Scrapers
from robots.runs.outputs.prometheus.series import Series
from robots.system import secrets
from tests.ai.manual import page
from tests.results.runs import Play
from tests.support import wait_until

ODD_NAMES = ['say "hi"', "a\\n", "a\n", "100%s", "购买", '"} 1\nevil{a="']


def samples(text):
    """By name without the prefix, and the labels' values in the order of their names."""
    found = [
        (
            (each.name.removeprefix("sparring_"), *(value for _, value in sorted(each.labels.items()))),
            each.value,
        )
        for family in text_string_to_metric_families(text)
        for each in family.samples
    ]
    assert len(dict(found)) == len(found)
    return dict(found)


class Live:
    """A run's outputs, fed by hand."""

    def __init__(self, *others, folder=None, output=None, scenario="shop"):
        self.journal = Journal(folder, RunPlan(scenario=scenario, host="", seed=7, users=5))
        self.output, self.recorder, self.now_s = output or PrometheusOutput(), Recorder(), 0
        self.outputs = OutputGroup(self.journal, [*others, self.output])

    def tick(self, measured=None, healths=()):
        self.now_s += 1
        rest = {"signs": [], "blocked_by_second": {}, "histories": {}, "stuck": None}
        reports = [(f"w{at}", SimpleNamespace(health=each, **rest)) for at, each in enumerate(healths)]
        measured = measured or self.recorder.drain()
        times = {"at_s": self.now_s, "reported_s": self.now_s}
        self.outputs.write(
            SimpleNamespace(
                reports=reports, measured=measured, after_warmup=None, players=5, online=4, **times
            )
        )
        return samples(self.output.page.decode())

    def buy(self, count=10):
        for _ in range(count):
            self.recorder.request("buy", 0.004)
        return self.tick()


def everything():
    """A run that has every series."""
    live = Live()
    recorder = live.recorder
    for name in ("buy", "\x1b[2J\r\0", *ODD_NAMES):
        recorder.request(name, 0.004)
    recorder.failure("timeout", "buy", "no reply for order 17", latency_s=4)
    recorder.failure("assert", "has gold", "gold is 3", request=False)
    recorder.sent("move")
    recorder.connected(0.002)
    recorder.timer("match", 20)
    recorder.counter("gold", -2.5)
    recorder.rate("won", True)
    recorder.rate("won", False)
    measured = recorder.drain()
    measured.merge(Play().snapshots(lost=3, reordered=2, duplicated=1, own_drops=4).journal.run.totals)
    measured.merge(Slice(players=PlayerTime(robots=5, drops=1, blocked_ns={"buy": 4 * 10**9})))
    measured.gates["eu"] = GateFigures(
        played_ns=5 * 10**9,
        blocked_ns={"buy": 10**9},
        successes={"buy": 2},
        failures={"buy": Faults(1)},
        latency=Histogram.of([0.5, 1]),
    )
    measured.arrivals = ArrivalCounts(started=5, no_room=2, late=1)
    return live, live.tick(measured, [HealthSample(1, 0.06, 0.2, 0.5, rss_bytes=100, paused_s=0.25)])


def test_each_figure_is_in_its_series():
    live, found = everything()
    expected = """
        gate_requests_total eu 3, gate_request_failures_total eu 1, gate_request_duration_seconds_sum eu 1.5,
        gate_played_seconds_total eu 5, gate_blocked_seconds_total eu 1,
        requests_total buy 2, request_failures_total buy 1, request_duration_seconds_sum buy 4.004,
        errors_total timeout buy 1, sends_total move 1, connects_total 1, connect_duration_seconds_sum 0.002,
        players_started_total 5, players 5, players_online 4, player_drops_total 1, played_seconds_total 10,
        blocked_seconds_total buy 4, availability_ratio 0.6, arrivals_started_total 5,
        arrivals_dropped_total no_room 2, arrivals_dropped_total late 1, pushes_total snapshot 200,
        pushes_numbered_total snapshot 200, pushes_lost snapshot 3, pushes_reordered_total snapshot 2,
        pushes_duplicated_total snapshot 1, push_gap_seconds_sum snapshot 10,
        push_delay_seconds_sum snapshot 4, sent_bytes_total 2000, received_bytes_total 20000,
        message_sent_bytes_total input 2000, message_received_bytes_total snapshot 20000,
        datagrams_received_total 200, timer_duration_seconds_sum match 20, scenario_counters gold -2.5,
        rate_samples_total won 2, rate_hits_total won 1, generator_processes 1,
        generator_cpu_seconds_total 0.5, generator_cpu_max_ratio 0.5, generator_lag_max_seconds 0.2,
        generator_resident_memory_bytes 100, generator_overloaded_seconds_total 1,
        generator_paused_seconds_total 0.25, generator_dropped_datagrams_total 4, runs_total 1,
        run_active 1, run_warming_up 0, run_elapsed_seconds 1"""
    for *key, value in map(str.split, expected.split(",")):
        assert found[tuple(key)] == float(value), key
    assert found["errors_total", "assert", "has gold"] == found["run_info", "", "run", "shop", "7"] == 1
    assert live.output.page.count(b"# TYPE sparring_") == len(Series().families())
    assert b"order 17" not in live.output.page


def test_odd_names_stay_names():
    names = {key[1] for key in everything()[1] if key[0] == "requests_total"}
    assert names == {"buy", r"\x1b[2J\r\x00", *ODD_NAMES}


def test_secrets_are_masked():
    secrets.remember("hunter2-x9")
    live = Live(scenario="as hunter2-x9")
    live.recorder.failure("game_error", "GET /hunter2-x9", "hunter2-x9 is wrong")
    assert live.tick()["requests_total", "GET /***"] == 1
    assert b"hunter2" not in live.output.page


def test_buckets_hold_what_is_within_their_bounds():
    times_s = [0, *(bound * factor for bound in BOUNDS_S for factor in (0.994, 1.006)), 10**6]
    live = Live()
    for _ in range(2):
        found = live.tick(Slice(timers={"t": Histogram.of(times_s)}))
    buckets = {
        float(key[1]): count for key, count in found.items() if key[0] == "timer_duration_seconds_bucket"
    }
    assert buckets == {bound: 2 * sum(each <= bound for each in times_s) for bound in (*BOUNDS_S, math.inf)}
    assert found["timer_duration_seconds_count", "t"] == 2 * len(times_s)
    assert found["timer_duration_seconds_sum", "t"] == pytest.approx(2 * sum(times_s), abs=1e-8)


def test_a_late_push_is_no_longer_lost():
    live = Live()
    lost = [live.tick(Slice(feel={"s": Feel(9, lost=each)}))["pushes_lost", "s"] for each in (2, -1, -2)]
    assert lost == [2, 1, 0]


def test_ids_in_names_and_many_workers_add_no_series_past_the_limit():
    live = Live()
    for first in (0, 600):
        for number in range(first, first + 600):
            live.recorder.failure("timeout", f"room {number}", "no reply")
        found = live.tick(healths=[HealthSample(1, 0, 0, 0.5)] * 150)
    requests = {key[1]: count for key, count in found.items() if key[0] == "requests_total"}
    assert requests == {name: tally.count for name, tally in live.journal.run.totals.requests.items()}
    assert (len(requests), requests["(other)"]) == (1001, 200)
    errors = [count for key, count in found.items() if key[:2] == ("errors_total", "timeout")]
    assert (len(errors), sum(errors)) == (1001, 1200)
    assert all(len(key) == 1 for key in found if key[0].startswith("generator"))
    assert found["generator_processes",] == found["generator_cpu_seconds_total",] == 150


def test_a_process_that_stops_reporting_leaves_the_gauges():
    live, calm, busy = Live(), HealthSample(1, 0, 0, 0.1), HealthSample(1, 0, 0, 0.8)
    live.tick(healths=[calm, busy])
    assert [live.tick(healths=[calm])["generator_cpu_max_ratio",] for _ in range(5)] == [0.8] * 4 + [0.1]


def test_counters_go_on_through_the_next_run():
    first = Live()
    first.buy(10)
    first.outputs.close()
    between = samples(first.output.page.decode())
    assert (between["run_active",], between["players",], between["requests_total", "buy"]) == (0, 0, 10)
    found = Live(output=first.output, scenario="next").buy(3)
    assert (found["requests_total", "buy"], found["runs_total",], found["run_active",]) == (13, 2, 1)
    assert [key[3] for key in found if key[0] == "run_info"] == ["next"]


def test_the_reference_lists_every_series_and_bound():
    text = page("reference/metrics.md")
    rows = re.findall(r"^\| `(sparring_\w+)` \| (\w+) \|(.*?)\| (.*) \|$", text, re.M)
    assert [
        (name, kind, tuple(re.findall(r"\w+", labels)), meaning) for name, kind, labels, meaning in rows
    ] == [(each.name, each.type, each.labels, each.meaning) for each in Series().families()]
    assert ", ".join(f"{bound:g}" for bound in BOUNDS_S) + " and `+Inf`" in text


@pytest.mark.parametrize(
    ("scrapes", "connected", "wait_s"),
    [
        pytest.param([], [], 0, id="nobody"),
        pytest.param([(1, "curl", 99)], [], 0, id="curl once"),
        pytest.param([(1, "browser", 99)], [1], 0, id="a browser once"),
        pytest.param([(1, "Prometheus", 90)], [1], 55, id="Prometheus once"),
        pytest.param([(1, "Prometheus", 90)], [], 0, id="Prometheus once, and gone"),
        pytest.param([(1, "Prometheus", 90), (1, "Prometheus", 98)], [1], 9, id="every 8 s"),
        pytest.param([(1, "script", 90), (2, "script", 98)], [], 9, id="on new connections"),
        pytest.param([(1, "script", 10), (2, "script", 18)], [], 0, id="long gone"),
        pytest.param([(1, "script", -900), (2, "script", 100)], [], 65, id="at most"),
        pytest.param(
            [(1, "Prometheus", 90), (2, "Prometheus", 91), (1, "Prometheus", 98), (2, "Prometheus", 99)],
            [1, 2],
            10,
            id="a pair",
        ),
    ],
)
def test_how_long_the_last_scrape_is_waited_for(scrapes, connected, wait_s):
    scrapers = Scrapers(lambda peer: peer[1] in connected)
    for port, agent, at_s in scrapes:
        scrapers.served(("::1", port), agent, agent == "Prometheus", at_s, version=1)
    assert scrapers.wait_s(100, version=2) == wait_s
    for port, agent, _ in scrapes[-max(len(connected), 1) :]:
        assert (scrapers.wait_s(100, version=2) > 0) == (wait_s > 0)
        scrapers.served(("::1", port), agent, agent == "Prometheus", 100, version=2)
    assert scrapers.wait_s(100, version=2) == 0


@pytest.mark.parametrize("step", ["open", "write", "close"])
def test_an_output_that_raises_costs_only_a_warning(step, capsys):
    steps = {"name": "the wall", "write": lambda *_: None, step: lambda *_: 1 / 0}
    live = Live(type("Broken", (Output,), steps)())
    assert [live.buy()["requests_total", "buy"] for _ in range(3)] == [10, 20, 30]
    live.outputs.close()
    result = conclude(live.journal, 3)
    (warning,) = [each for each in result.judgement.warnings if "the wall" in each]
    assert (result.verdict, capsys.readouterr().err) == ("pass", warning + "\n")
    assert "ZeroDivisionError" in warning


def test_a_stuck_disk_holds_up_nothing_and_then_gets_the_latest_copy(tmp_path, monkeypatch):
    live, disk, copies = Live(folder=tmp_path), threading.Event(), []

    def write_late(path, data):
        copies.append(data)
        disk.wait()
        write_atomic(path, data)

    monkeypatch.setattr(saving, "write_atomic", write_late)
    live.buy()
    wait_until(lambda: copies)
    assert [live.buy() for _ in range(9)][-1]["requests_total", "buy"] == 100
    assert in_background(lambda: "a sample").result() == "a sample"
    assert load_run(tmp_path).duration_s == 0
    disk.set()
    live.outputs.close()
    assert (len(copies), load_run(tmp_path).totals.pooled().count) == (2, 100)


def test_a_run_encoded_in_parts_is_the_same():
    play = Play(warmup_s=1).steady(3).failures(2).snapshots().tick()
    play.journal.add(timed := Slice(timers={"match": Histogram.of([1])}), timed)
    assert encode_run(play.journal.run) == msgspec.json.encode(play.journal.run)


def test_a_blocked_writer_keeps_only_the_newest_and_counts_the_rest():
    reader, written = threading.Event(), []
    writer = BackgroundWriter(lambda *what: (written.append(what), reader.wait()), most_bytes=4)
    writer.put(b"first")
    wait_until(lambda: written)
    for number in range(100):
        writer.put(b"%02d" % number)
    reader.set()
    writer.close()
    wait_until(lambda: writer.is_idle)
    assert written == [(b"first", 0), (b"9899", 196)]

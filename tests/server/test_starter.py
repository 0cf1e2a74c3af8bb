"""The starter project against the real server, by the `sparring` command."""

import signal
import threading
import time

import pytest

from robots.scenario import load_scenario
from tests.server.harness import running_server
from tests.support import ROOT, sparring, wait_until

# Speed is for the benchmarks, so these runs keep every limit of their scenario but those on time.
UNTIMED = {"thresholds.*": "[error_rate < 1%]"}


def settings(**values):
    return [word for name, value in values.items() for word in ("--set", f"{name}={value}")]


@pytest.mark.parametrize("file", sorted((ROOT / "paths").glob("*.yaml")), ids=lambda file: file.stem)
def test_each_scenario_loads_without_a_warning(file):
    assert not load_scenario(file).warnings


@pytest.mark.parametrize("scheme", ["tcp", pytest.param("ws", marks=pytest.mark.slow)])
def test_the_starter_plays_without_errors_and_counts_as_the_server_does(tmp_path, scheme):
    rounds = {"robots.townsfolk.rounds": 25, "robots.duelist.rounds": 1, "robots.commander.rounds": 1}
    unframed = {"target.protocol.header": "[]"} if scheme == "ws" else {}
    changes = settings(pause="20ms..50ms", **UNTIMED, **rounds, **unframed, **{"target.timeout": "60s"})
    with running_server("--gm", "--time-scale", 100, "--match-wait", "100ms") as server:
        host = f"{scheme}://127.0.0.1:{server.port}"
        done = sparring(
            "run", "--host", host, "-u", 25, "-r", 100, "-t", "2m", "--seed", 1, *changes, out=tmp_path
        )
        assert (done.code, done.summary["errors"]) == (0, []), done.output
        assert done.summary["players"]["availability"] == 1
        requests = done.summary["requests"]
        assert {"science.upgrade", "gm", "keepsake.equip", "favour.gift", "atb.act", "lane.play"} <= set(
            requests
        )
        for name, figures in requests.items():
            assert figures["count"] == server.metric("game_requests_total", op=name), name
        assert done.summary["pushes"]["battle.end"]["count"] >= 5
        server.wait_until_empty()


@pytest.mark.long
@pytest.mark.parametrize("workers", [0, 2])
def test_battles_with_mishaps_and_a_storm_leave_nothing_behind(tmp_path, workers):
    flags = ("--time-scale", 15, "--match-wait", "1s", "--reconnect-grace", "4s", "--workers", workers)
    storm = settings(**{"load.storms": "[{at: 10s, share: 100%}]"})
    with running_server(*flags) as server:
        done = sparring("run", "starter:battles", "--host", f"127.0.0.1:{server.port}", *storm, out=tmp_path)
        assert done.code == 0, done.output
        assert done.summary["errors"] == []
        server.wait_until_empty()


@pytest.mark.long
def test_the_ladder_scenario_scores_every_type_and_is_judged_by_its_rates(tmp_path):
    changes = settings(games=3, placement_games=0, **UNTIMED)
    done = sparring("run", "starter:ladder", "-u", 6, *changes, out=tmp_path)
    assert done.summary["errors"] == []
    rates = {name: figures["rate"] for name, figures in done.summary["rates"].items()}
    # Six games a type are too few to meet the scenario's limits every time, so the verdict follows from them.
    is_met = all(0.55 < rates[f"{kind}.wins"] < 0.75 for kind in ("weak", "middle", "strong"))
    is_met = is_met and rates["weak.upper_half"] < 0.3 and rates["strong.upper_half"] > 0.7
    assert done.code == (0 if is_met else 1), done.output


@pytest.mark.slow
def test_the_starter_fails_a_server_that_freezes(tmp_path):
    with running_server("--gm", "--time-scale", 15, "--match-wait", "1s") as server:
        threading.Thread(target=freeze, args=[server]).start()
        done = sparring(
            "run", "--host", f"127.0.0.1:{server.port}", "-t", "10s", *settings(**UNTIMED), out=tmp_path
        )
    assert (done.code, done.summary["checks"]) == (1, {"stall": "found"}), done.output


def freeze(server):
    wait_until(lambda: server.metric("game_sessions") >= 50)
    server.process.send_signal(signal.SIGSTOP)
    time.sleep(3.5)
    server.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize(
    "transport", [pytest.param("tcp", marks=pytest.mark.long), pytest.param("kcp", marks=pytest.mark.slow)]
)
def test_the_realtime_starter_measures_snapshots_through_a_storm(tmp_path, transport):
    if transport == "kcp":
        pytest.importorskip("kcp")
    limits = {"thresholds.push:plaza.snapshot": "[loss <= 0%]", "load.storms": "[{at: 2s}]"}
    changes = settings(transport=transport, **UNTIMED, **limits)
    done = sparring("run", "starter:realtime", "-u", 10, "-t", "4s", *changes, out=tmp_path)
    assert (done.code, done.summary["errors"]) == (0, []), done.output
    assert done.summary["requests"]["plaza.enter"]["count"] == 20
    snapshots = done.summary["pushes"]["plaza.snapshot"]
    assert (snapshots["lost"], snapshots["reordered"]) == (0, 0)
    assert snapshots["gap"]["p50_ms"] > 0 and snapshots["delay"]["p50_ms"] > 0

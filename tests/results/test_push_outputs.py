import csv
import json
import re
from pathlib import Path

import msgspec
import pytest

from robots.metrics.folder import load_run
from robots.metrics.plan import PushPlan
from robots.reports.history import read_history, write_history
from robots.reports.summary import summary
from robots.reports.terminal import print_summary
from robots.verdict.judge import result_of
from tests.results.runs import Play
from tests.results.test_outputs import HOSTILE

PUSHES = {"snapshot": PushPlan(0.05, True, True), "chat": PushPlan(has_delay=True)}


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nights") / "monday"
    play = Play(folder, pushes=PUSHES)
    for _ in range(4):
        play.snapshots(190, lost=10, reordered=2, untimed=1, clock_error_s=0.002).tick()
    play.snapshots(name=HOSTILE, players=1, size=0)
    return play.finish(), folder


def test_the_summary_gives_null_for_what_was_not_measured(arena):
    written = json.loads((arena[1] / "summary.json").read_bytes())
    snapshot, chat, traffic = written["pushes"]["snapshot"], written["pushes"]["chat"], written["traffic"]
    expected = {"count": 760, "every_ms": 50, "lost": 40, "reordered": 8, "duplicated": 0, "loss": 0.05}
    assert expected.items() <= snapshot.items()
    assert (snapshot["gap"]["p50_ms"], snapshot["delay"]["p50_ms"]) == (50, 20)
    assert (snapshot["delay"]["untimed"], snapshot["delay"]["clock_error_ms"]) == (4, 2)
    assert [chat[key] for key in ("count", "lost", "loss", "gap")] == [0, None, None, None]
    assert chat["delay"]["p50_ms"] is None
    assert (traffic["sent_bytes"], traffic["received_bytes"]) == (8200, 76_000)
    assert traffic["messages"]["snapshot"] == {"sent_bytes": 0, "received_bytes": 76_000}
    assert traffic["player"]["received_bytes_per_s"]["p50"] == pytest.approx(1900, rel=0.005)


def test_a_run_of_the_last_release_has_no_traffic():
    old = summary(result_of(load_run(Path(__file__).parent / "format_1")))
    assert set(old["traffic"].values()) == {None}


def test_the_terminal_and_the_page_show_gaps_loss_delay_and_bytes(arena, capsys):
    print_summary(*arena)
    terminal = " ".join(capsys.readouterr().out.split())
    assert "snapshot gap every 50 ms 760 50.0" in terminal
    assert "snapshot delay ± 2 ms between clocks, 4 not timed 760 20.0" in terminal
    assert "snapshot 760 5% 40 8 0" in terminal and "received 74.2 KB 18.6 KB/s" in terminal
    page = (arena[1] / "report.html").read_text("utf-8")
    charts = set(re.findall("<figcaption>(.*?),", page))
    assert {"Gaps of snapshot", "Loss of snapshot", "Delay of snapshot", "Traffic of a player"} <= charts
    assert "declared rhythm" in page and page.count("<script") == 1


def test_a_run_with_no_measured_push_says_nothing_of_them(tmp_path):
    Play(tmp_path).steady(2).finish()
    assert not re.search("players feel|Gaps|Loss", (tmp_path / "report.html").read_text("utf-8"))


def test_the_history_follows_them(arena):
    nights = arena[1].parent
    write_history(*read_history([arena[1]]), nights)
    (row,) = csv.DictReader((nights / "trend.csv").read_text().splitlines())
    assert [float(row[key]) for key in ("gap_p99_ms", "loss", "delay_p95_ms")] == [50, 0.05, 20]
    assert "Lost pushes" in (nights / "trend.html").read_text("utf-8")


def test_a_push_takes_little_room_however_long_the_run_and_varied_its_times():
    play, times_ms = Play(), [1.2**power for power in range(40)]
    for _ in range(480):
        play.snapshots(40, times_ms, times_ms, lost=1).tick()
    assert len(msgspec.json.encode(play.journal.run)) < 400_000

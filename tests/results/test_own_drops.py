"""Datagrams that the generator's own socket buffers dropped never fail the server, and hide nothing more."""

from xml.etree import ElementTree

import pytest

from robots.metrics.incidents import Incident
from robots.metrics.players import PlayerTime
from robots.metrics.run import Recovery
from robots.metrics.slice import Slice
from robots.reports.terminal import print_summary
from tests.results.runs import Play

NAMED = "own socket buffers dropped"


def played(own_drops, thresholds=None, folder=None, **first_second):
    """Twenty seconds of ten players, and 4,000 snapshots. All trouble is in the first second."""
    play = Play(folder, thresholds).snapshots(own_drops=own_drops, **first_second).requests(5).tick()
    for _ in range(19):
        play.snapshots().requests(5).tick()
    return play


@pytest.mark.parametrize(
    ("text", "trouble", "own_drops", "verdict"),
    [
        ("loss < 2%", {"lost": 200}, 0, "fail"),
        ("loss < 2%", {"lost": 200}, 100, "fail"),
        ("loss < 2%", {"lost": 200}, 130, "invalid"),
        ("loss < 2%", {"lost": 30}, 30, "pass"),
        ("gap.p99 < 90ms", {"gap_ms": [100] * 100 + [50] * 100}, 50, "fail"),
        ("gap.p99 < 90ms", {"gap_ms": [100] * 100 + [50] * 100}, 70, "invalid"),
        ("gap.max < 200ms", {"gap_ms": [900] + [50] * 199}, 1, "invalid"),
        ("gap.max < 200ms", {"gap_ms": [9000] + [50] * 199}, 3, "fail"),
        ("delay.max < 100ms", {"delay_ms": [200] * 4 + [20] * 196}, 1, "invalid"),
        ("delay.p50 < 10ms", {}, 20, "fail"),
        ("count >= 4000", {"count": 150}, 50, "invalid"),
        ("count >= 5000", {"count": 150}, 5, "fail"),
        ("duplicated == 0", {"duplicated": 3}, 3, "invalid"),
        ("duplicated == 0", {"duplicated": 30}, 3, "fail"),
    ],
)
def test_a_miss_is_the_servers_only_beyond_what_the_drops_explain(text, trouble, own_drops, verdict):
    judgement = played(own_drops, {"push:snapshot": [text]}, **trouble).finish().judgement
    assert (judgement.verdict, judgement.generator_limited) == (verdict, verdict == "invalid")
    assert (NAMED in " ".join(judgement.reasons)) == (verdict == "invalid")
    assert (NAMED in " ".join(judgement.warnings)) == bool(own_drops)


@pytest.mark.parametrize(
    ("limit", "verdict"), [("380KB", "invalid"), ("400KB", "invalid"), ("500KB", "pass")]
)
def test_dropped_bytes_neither_meet_nor_miss_a_limit(limit, verdict):
    assert played(400, {"traffic:*": [f"received < {limit}"]}).finish().verdict == verdict


@pytest.mark.parametrize(
    ("kind", "own_drops", "verdict"),
    [("timeout", 1, "fail"), ("timeout", 6, "invalid"), ("game_error", 6, "fail")],
)
def test_each_drop_explains_one_timeout(kind, own_drops, verdict):
    play = played(own_drops, {"buy": ["max < 1s"]}).failures(6, kind, latency_s=5)
    if kind == "timeout":
        play.journal.add(Slice(players=PlayerTime(blocked_ns={"buy": 30 * 10**9}, blocks={"buy": 6})))
    assert play.finish().verdict == verdict


@pytest.mark.parametrize(("blocked_s", "verdict"), [(5, "invalid"), (100, "fail")])
def test_a_few_drops_do_not_excuse_a_rhythm_that_stopped_for_long(blocked_s, verdict):
    play = played(10)
    play.journal.add(Slice(players=PlayerTime(blocked_ns={"push:snapshot": blocked_s * 10**9})))
    assert play.finish().verdict == verdict


@pytest.mark.parametrize(
    ("at_s", "own_drops", "verdict"), [(1, 3, "invalid"), (1, 2, "fail"), (12, 50, "fail")]
)
def test_a_stall_is_doubted_only_for_enough_drops_at_its_time(at_s, own_drops, verdict):
    play = played(own_drops)
    play.journal.run.server.add(Incident("silent", at_s, at_s + 3, waits=dict.fromkeys(range(3), ("buy", 3))))
    result = play.finish()
    assert result.verdict == verdict
    assert result.judgement.checks["stall"].status == ("found" if verdict == "fail" else "unclear")


@pytest.mark.parametrize(("at_s", "verdict"), [(0.5, "invalid"), (10, "fail")])
def test_so_is_a_slow_recovery_from_a_storm(at_s, verdict):
    play = played(1)
    play.journal.recovery(Recovery(at_s, 10, recovered_s=6, limit_s=2))
    assert play.finish().verdict == verdict


def test_every_output_names_them_and_none_blames_the_server(tmp_path, capsys):
    play = played(200, {"push:snapshot": ["loss < 2%"]}, tmp_path, lost=200)
    assert play.journal.progress().endswith("200 own drops")
    print_summary(play.finish(), tmp_path)
    texts = [
        (tmp_path / name).read_text("utf-8")
        for name in ("report.html", "summary.md", "summary.json", "junit.xml")
    ]
    assert all(f"{NAMED} 200 datagrams (4.76%)" in text for text in (*texts, capsys.readouterr().out))
    assert ElementTree.parse(tmp_path / "junit.xml").find(".//failure") is None

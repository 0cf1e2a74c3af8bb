import csv

import pytest

from robots.metrics.folder import load_run
from robots.metrics.outline import Outline, RobotOutline, RowOutline, StateOutline
from robots.metrics.timeline import SERVER_RSS
from robots.reports.tables import headline
from robots.verdict.compare import compare
from tests.results.runs import MB, Play
from tests.support import sparring


def night(folder=None, ms=10, count=50, failures=0, rss_mb=100, **plan):
    play = Play(folder, **plan)
    for _ in range(30):
        play.journal.server({SERVER_RSS: rss_mb * MB})
        play.requests(count, ms).failures(failures).tick()
    return play


def worse(before, after):
    return {(c.subject, c.metric) for c in compare(before.finish().run, after.finish().run).regressions}


@pytest.mark.parametrize("seed", range(10))
def test_noise_and_small_shifts_are_no_regression(seed):
    assert worse(night(count=2, seed=seed), night(count=2, ms=11.5, seed=100 + seed)) == set()


def test_a_fraction_of_a_millisecond_and_one_hiccup_are_no_regression():
    assert worse(night(ms=0.2), night(ms=0.6)) == set()
    assert worse(night(), night().requests(50, ms=500)) == set()


@pytest.mark.parametrize(
    ("change", "figure"),
    [
        ({"ms": 16}, ("buy", "p50")),
        ({"failures": 1}, ("buy", "error rate")),
        ({"count": 30}, ("all requests", "throughput")),
        ({"rss_mb": 160}, ("the server", "memory")),
    ],
)
def test_a_real_change_is_a_regression_one_way_only(change, figure):
    assert figure in worse(night(), night(**change))
    assert worse(night(**change), night()) == set()


def test_a_slower_tail_and_a_slower_rare_message_are_regressions():
    assert ("buy", "p95") in worse(night(), night().requests(300, ms=200))
    assert worse(night().requests(12, 10, "mail"), night().requests(12, 80, "mail")) >= {("mail", "p50")}


def test_the_slowest_of_a_few_requests_is_not_compared_as_a_percentile():
    changes = compare(night(count=1).finish().run, night(count=1).finish().run).changes
    assert [change.metric for change in changes if change.subject == "buy"] == ["p50", "p95"]


def test_a_new_finding_is_a_regression():
    crashed = night()
    crashed.journal.server_exited(29, "exited with code 1")
    assert worse(night(), crashed) == {("the server", "server_exit")}


def test_another_load_or_scenario_is_a_warning_and_its_throughput_is_not_compared():
    before = night(load={"stages": (1, 2)}, fingerprint="a").finish().run
    comparison = compare(
        before, night(count=5, users=5, load={"stages": [1, 2]}, fingerprint="b").finish().run
    )
    assert comparison.verdict == "pass"
    assert comparison.warnings == [
        "The scenario differed from the baseline's: its files or settings have changed.",
        "The load differed from the baseline's: 50 players, then 5.",
    ]


def test_the_verdict_line_names_what_was_not_compared():
    before = night().finish().run
    result = night(users=51, rss_mb=500).finish(before)
    assert result.verdict == "pass"
    assert headline(result).endswith("; not compared: throughput, server memory")
    assert "not compared" not in headline(night().finish(night().finish().run))


@pytest.mark.parametrize(
    ("record", "name"),
    [
        (lambda recorder: recorder.request("mail", 0.01), "mail"),
        (lambda recorder: recorder.sent("move"), "move"),
        (lambda recorder: recorder.push("tick"), "push:tick"),
    ],
)
@pytest.mark.parametrize("count", [7, 200])
def test_a_message_that_has_vanished_is_a_regression_unless_it_was_rare(record, name, count):
    before = night()
    for _ in range(count):
        record(before.recorder)
    reasons = night().finish(before.finish().run).reasons
    assert reasons == [f"Regression in {name}: it has vanished, and the baseline had 200."] * (count == 200)


def test_failures_that_have_vanished_are_no_regression():
    assert worse(night().failures(10, "connect", "connect"), night()) == set()


@pytest.mark.parametrize(("visits", "gone"), [(1, {"mail"}), (20, {"mail", "raid.hit"})])
def test_a_rare_state_that_was_not_drawn_excuses_only_its_own_messages(visits, gone):
    raid = StateOutline("raid", paths=("1",))
    outline = Outline((RobotOutline("bot", states=(raid,)),), (RowOutline("1", "call", "raid.hit"),))
    before = night(outline=outline).requests(100, name="raid.hit").requests(100, name="mail")
    for _ in range(visits):
        before.recorder.state("bot", "raid")
    after = night(outline=outline)
    after.recorder.state("bot", "idle")
    assert {subject for subject, metric in worse(before, after) if metric == "count"} == gone


def test_a_figure_that_is_worse_only_through_our_own_pause_is_no_regression():
    after = night()
    for _ in range(400):
        after.recorder.request("buy", 2.01)
        after.recorder.paused("buy", 2.01, 2.0)
    assert worse(night(), after) == set()


def test_a_big_change_on_few_samples_is_unclear_and_warned_of():
    # 7% of requests are slow, which moves p95; 150 independent samples put its rank anywhere from 88% up.
    result = night().requests(113, ms=200).finish(night().finish().run)
    statuses = {c.metric: c.status for c in result.judgement.comparison.changes if c.subject == "buy"}
    assert (statuses["p50"], statuses["p95"]) == ("same", "unclear")

    result = night().requests(4, 500, "mail").finish(night().requests(4, 5, "mail").finish().run)
    assert result.verdict == "pass"
    [warning] = result.judgement.warnings
    assert warning.startswith("May be worse") and "In mail: p50 went from" in warning


@pytest.mark.parametrize(("sent_before", "verdict"), [(4, "pass"), (500, "fail")])
def test_a_rare_message_that_breaks_is_never_passed_over_in_silence(sent_before, verdict):
    before = night().requests(sent_before, name="mail").finish().run
    result = night(count=66).failures(2, name="mail").finish(before)
    assert result.verdict == verdict
    assert "mail: error rate went from 0" in " ".join(result.reasons + result.judgement.warnings)


def test_a_run_that_failed_by_itself_is_named():
    good, bad = night().finish().run, night(thresholds={"*": ["p50 < 1ms"]}).finish().run
    for pair, start in (((bad, good), "The baseline itself failed."), ((good, bad), "The new run itself")):
        [warning] = compare(*pair).warnings
        assert warning.startswith(start) and "p50 < 1ms" in warning


def test_a_baseline_turns_a_regression_into_a_failed_run(tmp_path):
    night(tmp_path).finish()
    assert night(seed=2).finish(load_run(tmp_path)).verdict == "pass"
    result = night(ms=30).finish(load_run(tmp_path))
    assert (result.verdict, {finding.kind for finding in result.judgement.findings}) == (
        "fail",
        {"regression"},
    )


def test_a_server_that_is_slower_everywhere_gets_a_short_list_of_reasons():
    def everything(ms):
        play = night(ms=ms)
        for number in range(20):
            play.requests(50, ms, f"message.{number}")
        return play

    reasons = everything(50).finish(everything(10).finish().run).reasons
    assert (len(reasons), reasons[-1]) == (6, "17 more got worse too.")


def test_an_invalid_baseline_is_not_used():
    baseline = night()
    baseline.journal.invalid("A worker was lost.")
    result = night(ms=30).finish(baseline.finish().run)
    assert result.verdict == "pass"
    assert result.judgement.warnings == ["Not compared: the baseline is invalid. A worker was lost."]


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    parent = tmp_path_factory.mktemp("nights")
    night(parent / "monday").finish()
    night(parent / "=tuesday", seed=2).finish()
    night(parent / "a-wednesday", ms=30).finish()
    night(parent / "killed")
    (parent / "latest").symlink_to("monday")
    (parent / "damaged").mkdir()
    (parent / "damaged/run.json").write_text("{")
    return parent


@pytest.mark.parametrize(
    ("arguments", "code", "text"),
    [
        (["=tuesday"], 0, "PASS  no regression"),
        (["a-wednesday/summary.json"], 1, "Regression in buy: p50 went from"),
        (["a-wednesday", "--tolerance", "400%"], 0, "PASS"),
        (["killed"], 3, "The new run is incomplete."),
        (["friday"], 2, "friday: does not exist."),
        (["monday", "--tolerance", "0.5"], 2, "like 20%"),
    ],
)
def test_the_compare_command(nights, arguments, code, text):
    done = sparring("compare", "monday", *arguments, cwd=nights)
    assert (done.code, text in done.output) == (code, True), done.output


def test_report_on_a_folder_of_runs_shows_the_trend(nights):
    done = sparring("report", nights)
    assert done.code == 0
    assert "damaged" in done.stdout and "a-wednesday: Regression in all requests: p50" in done.stdout
    rows = list(csv.DictReader((nights / "trend.csv").read_text().splitlines()))
    assert [(row["run"], row["verdict"], round(float(row["p50_ms"]), -1)) for row in rows] == [
        ("monday", "pass", 10),
        ("'=tuesday", "pass", 10),
        ("a-wednesday", "pass", 30),
        ("killed", "invalid", 10),
    ]
    page = (nights / "trend.html").read_text()
    assert 'href="./%3Dtuesday/report.html"' in page and "is damaged" in page

import json
import os
import shutil
from xml.etree import ElementTree

import pytest

from robots.metrics.outline import Outline, RobotOutline, RowOutline, StateOutline
from robots.metrics.slice import Slice
from robots.reports.coverage import intended_mix, outline_graph, row_counts
from robots.reports.terminal import print_summary
from tests.results.runs import Play

HOSTILE = '</pre></svg><img src=x onerror="alert(1)"><script>alert(1)</script>\x1b[2J\x00[bold]|[a](b)]]>'
HOSTILE += "\x9b\u202e"
SHOP = Outline(
    robots=(
        RobotOutline("shopper", states=(StateOutline("buy", 3, ("20",)), StateOutline("sell", 1, ("30",)))),
    ),
    rows=(
        RowOutline("20", "check", where="shop.yaml:1", exits={"0": "30%", "21": ""}),
        RowOutline("21", "call", "buy", "shop.yaml:2", {"0": ""}),
        RowOutline("30", "call", "sell", "shop.yaml:3", {"0": ""}),
    ),
)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    play = Play(folder, {"buy": ["p95 < 1ms", "max < 1s"]}, soak={}, outline=SHOP)
    for ms in range(1, 101):
        play.recorder.request("buy", ms / 1000)
        play.recorder.push("bag.changed")
        play.recorder.state("shopper", "buy")
        play.recorder.edges["20", "21"] += 1
        play.recorder.edges["21", "0"] += 1
    play.failures(1, message="sold_out").failures(2, message="too_poor").tick().tick()
    return play.finish(), folder


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """A run with markup and escapes in every text that a user or a server supplies."""
    folder = tmp_path_factory.mktemp("hostile")
    state = StateOutline(HOSTILE, paths=(HOSTILE,))
    row = RowOutline(HOSTILE, HOSTILE, HOSTILE, HOSTILE, {HOSTILE: HOSTILE, "0": HOSTILE})
    outline = Outline((RobotOutline(HOSTILE, states=(state,)),), (row,))
    play = Play(folder, {HOSTILE: ["p95 < 1ms"]}, soak={}, scenario=HOSTILE, host=HOSTILE, outline=outline)
    example = dict.fromkeys(("robot", "type", "state", "row"), HOSTILE) | {"recent": [HOSTILE]}
    for _ in range(3):
        play.failures(1, name=HOSTILE, message=HOSTILE, where=HOSTILE, example=lambda: example)
        play.recorder.push(HOSTILE)
        play.recorder.unknown(HOSTILE)
        play.recorder.counter(HOSTILE)
        play.journal.server({}, gauges={HOSTILE: 1})
        play.requests(name=HOSTILE).tick()
    play.journal.warn(HOSTILE)
    play.journal.server_exited(2, "exited with code 1", HOSTILE)
    return play.finish(), folder


def test_the_summary_has_the_documented_shape(shop):
    summary = json.loads((shop[1] / "summary.json").read_bytes())
    assert {
        key: summary[key] for key in ("format", "verdict", "seed", "duration_s", "users", "complete")
    } == {
        "format": 2,
        "verdict": "fail",
        "seed": 7,
        "duration_s": 2,
        "users": 50,
        "complete": True,
    }
    expected = {"count": 103, "failures": 3, "p50_ms": 50, "p95_ms": 95, "p99_ms": 99, "max_ms": 100}
    assert {key: summary["requests"]["buy"][key] for key in expected} == pytest.approx(expected, rel=0.005)
    assert summary["pushes"] == {"bag.changed": {"count": 100}}
    assert [(e["kind"], e["name"], e["count"]) for e in summary["errors"]] == [("game_error", "buy", 3)]
    assert summary["states"] == {"shopper": {"buy": 100}}
    assert summary["checks"]["memory_leak"] == "skipped"
    assert summary["never_reached"] == {"rows": ["30"], "branches": [["20", "0"]]}


def test_junit_has_a_case_for_the_verdict_and_for_each_threshold_and_check(shop):
    suite = ElementTree.parse(shop[1] / "junit.xml").find("testsuite")
    outcomes = {case.get("name"): [child.tag for child in case] for case in suite}
    assert outcomes["verdict"] == outcomes["buy: p95 < 1ms"] == ["failure"]
    assert (outcomes["buy: max < 1s"], outcomes["memory_leak"]) == ([], ["skipped"])
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["12", "3", "0"]


def test_an_invalid_run_is_not_green_in_junit(tmp_path):
    Play(tmp_path).finish()
    assert ElementTree.parse(tmp_path / "junit.xml").find(".//*[@name='verdict']/error") is not None


def test_the_terminal_and_markdown_give_the_verdict_first_and_then_the_messages(shop, capsys):
    print_summary(*shop)
    first, table = capsys.readouterr().out.split("\n\n")[:2]
    assert first.startswith("FAIL  shop: 50 players for 2s, 103 requests, 3 failed")
    assert table.splitlines()[2].split()[:3] == ["buy", "103", "3"]
    markdown = (shop[1] / "summary.md").read_text(encoding="utf-8")
    assert markdown.startswith("## FAIL shop") and "| buy | 103 | 3 |" in markdown


def test_the_graph_marks_what_was_never_reached(shop):
    graph = outline_graph(SHOP, shop[0].run.totals)
    assert {node.label for node in graph.nodes if node.missed} == {"sell", "call sell", "end"}
    assert "30% · 0×" in [edge.label for edge in graph.edges if edge.missed]
    assert not any(part.missed for part in (*outline_graph(SHOP).nodes, *outline_graph(SHOP).edges))


def test_a_row_that_takes_two_edges_in_one_visit_is_counted_once():
    rows = (RowOutline("1", "path", subpaths=("2",)), RowOutline("2", "call", on_error="0"))
    totals = Slice(edges={"1": {"2": 10, "0": 10}, "2": {"!": 4, "0": 10}})
    assert [row_counts(Outline(rows=rows), totals)[row] for row in "12"] == [10, 10]


@pytest.mark.parametrize(
    ("states", "options", "expected"),
    [
        ([("a", 3, {}), ("b", 1, {})], {}, [0.75, 0.25]),
        ([("a", 3, {}), ("b", 1, {"a": 1})], {}, [0.8, 0.2]),
        ([("a", 1, {"b": 1, "idle": 1}), ("b", 0, {})], {}, [2 / 3, 1 / 3]),
        ([("a", 0, {"b": 1}), ("b", 0, {"c": 1}), ("c", 0, {"a": 1})], {"start": "a"}, [1 / 3] * 3),
        ([("a", 9, {}), ("b", 1, {})], {"start": "a", "home": "b"}, [0, 1]),
    ],
)
def test_the_intended_mix_follows_weights_and_next_states(states, options, expected):
    outlines = tuple(StateOutline(name, weight, next=following) for name, weight, following in states)
    mix = intended_mix(RobotOutline("robot", states=outlines, **options))
    assert list(mix.values()) == pytest.approx(expected, abs=1e-6)


def test_hostile_text_stays_text(hostile, capsys):
    result, folder = hostile
    print_summary(result, folder)
    terminal = capsys.readouterr().out
    html, markdown = ((folder / name).read_text(encoding="utf-8") for name in ("report.html", "summary.md"))
    assert "\\x1b[2J\\x00[bold]" in terminal
    assert not {"\x1b", "\x00"} & set(terminal + html + markdown)
    assert "<img" not in html and html.count("<script") == 1 and "&lt;img" in html
    assert "<img" not in markdown.replace("\\<", "") and "[a](b)" not in markdown
    assert ElementTree.parse(folder / "junit.xml").find("testsuite").get("name").startswith("</pre></svg>")
    assert json.loads((folder / "summary.json").read_bytes())["scenario"] == HOSTILE
    assert not {"\x9b", "\u202e"} & set((folder / "summary.json").read_text(encoding="utf-8"))


@pytest.mark.external
def test_the_report_in_a_browser_is_offline_inert_and_leads_with_the_verdict(hostile):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    url, happenings = (hostile[1] / "report.html").as_uri(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--no-sandbox"])
        page = browser.new_page(viewport={"width": 420, "height": 900})
        page.on("request", lambda request: happenings.append(request.url))
        page.on("console", lambda message: happenings.append(message.text))
        page.on("dialog", lambda dialog: happenings.append("dialog") or dialog.dismiss())
        page.goto(url)
        assert page.inner_text("body").startswith("FAIL </pre></svg><img")
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
        assert (
            page.locator("figure", has_text="Players").locator(".series.line").first.bounding_box()["width"]
            > 100
        )
        assert page.locator(".flow .node.missed").count() == 3
        assert page.evaluate("document.documentElement.scrollWidth") <= 420
        browser.close()
    assert happenings == [url]

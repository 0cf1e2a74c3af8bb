"""What a reader of report.html, the terminal and summary.md sees first, and can do with it."""

import html
import json
import math
import os
import re
import shutil
from pathlib import Path

import pytest

from robots.metrics import figures, timeline
from robots.metrics.arrivals import ArrivalCounts, ArrivalPlan, RateSpan
from robots.metrics.folder import load_run
from robots.metrics.incidents import Incident
from robots.metrics.plan import StageMark
from robots.metrics.run import Abort, Recovery
from robots.metrics.slice import Slice
from robots.reports import tables
from robots.reports.marks import marks_of
from robots.reports.report import report_html
from robots.reports.terminal import print_summary
from robots.verdict.judge import result_of
from tests.results.runs import MB, Play

ODD = "</script><img src=x>\"'שלום\u200f"
NAMES = [f"lobby.v2.GuildWarehouseService{number}/ListPendingTransferRequests" for number in range(197)]


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """200 messages: `slow` turns slow at 10 s, `shaky` fails, and fifty more just miss their limit."""
    folder = tmp_path_factory.mktemp("many")
    play = Play(None, {"each": ["p95 < 50ms"]}, stages=(StageMark(0, 0, 10, "5"), StageMark(10, 0, 10, ODD)))
    for second in range(20):
        for number, name in enumerate([*NAMES, ODD, "shaky"]):
            play.recorder.request(name, 0.06 if number < 50 else 0.002)
        for _ in range(20):
            play.recorder.request("slow", 1.2 if second >= 10 else 0.004)
        play.failures(5 * (second in (3, 7)), name="shaky").tick()
    play.journal.recovery(Recovery(2, 5, 0.9))
    play.journal.recovery(Recovery(9, 5, 10.5))
    play.journal.recovery(Recovery(11, 5, 0.08))
    play.journal.folder = folder
    return play.finish(), folder


def values(page, caption):
    """The lines of the first chart with that caption, by label."""
    found = re.search(f'<figcaption>{caption}</figcaption>.*?data-values="(.*?)"', page)
    return {label: heights for label, _, heights in json.loads(html.unescape(found[1]))}


def test_the_causes_come_first_and_200_messages_do_not_bury_the_verdict(many, capsys):
    print_summary(*many)
    terminal, markdown = capsys.readouterr().out, (many[1] / "summary.md").read_text("utf-8")
    reasons, table = (part.splitlines() for part in terminal.split("\n\n")[:2])
    assert [line.split()[1] for line in reasons[1:3]] == ["shaky", "slow:"]
    assert [line.split()[0] for line in table[2:4]] == ["shaky", "slow"]
    assert table[-2].startswith("all requests") and table[-1] == "and 180 more"
    assert len(terminal.splitlines()) < 70 and len(markdown.splitlines()) < 100
    assert markdown.index("| shaky |") < markdown.index("| slow |") < markdown.index("| all requests |")


def test_a_few_failures_of_every_message_do_not_bury_the_slow_one():
    play = Play(thresholds={"each": ["error_rate < 50%"]})
    for number in range(30):
        play.requests(200, 5, f"m{number}").failures(1 + (number == 17), name=f"m{number}")
    rows = tables.messages(play.requests(200, 900, "slow").tick().finish()).rows
    assert (rows[0][0], rows[5][0]) == ("m17", "slow")


def test_every_message_is_one_link_from_its_chart(many):
    page = (many[1] / "report.html").read_text("utf-8")
    links = {name: anchor for anchor, name in re.findall('<a href="#(.*?)"><bdi>(.*?)</bdi>', page)}
    charted = {
        name: anchor for anchor, name in re.findall('<section id="(.*?)".*\n<h3><bdi>(.*?)</bdi>', page)
    }
    assert len(charted) == 200 and charted.items() <= links.items()
    assert page.count("<figcaption>Latency, ms") == 200
    assert "p95 rose from about 4.1 ms to 1,200 ms between 9s and 11s." in page
    assert "10 failures between 3s and 8s." in page
    assert values(page, "Requests per second")["failed"] == [5 * (second in (3, 7)) for second in range(20)]


def test_everything_that_happened_is_marked_at_its_time(tmp_path):
    stages = (StageMark(0, 60, 540, "50 players"), StageMark(600, 0, 9000, "50"), StageMark(9600, 0, 1, "0"))
    play = Play(tmp_path, soak={}, length_s=3600, warmup_s=120, stages=stages)
    for minute in range(60):
        play.journal.server({timeline.SERVER_RSS: (200 + 10 * minute) * MB})
        play.journal.add(Slice(arrivals=ArrivalCounts(late=minute in (40, 41))))
        play.requests().tick(length_s=60)
    play.journal.recovery(Recovery(900, 40, 12.0))
    play.journal.recovery(Recovery(3000, 40, None))
    play.journal.run.server.incidents += [
        Incident("silent", 1500, 1504),
        Incident("exited", 2000, 2030, "exited"),
    ]
    play.journal.aborted(Abort(3600, 3500, "buy: p95 < 1ms"))
    result = play.finish()
    (leak,) = (each.evidence for each in result.judgement.findings if each.kind == "memory_leak")
    assert {(mark.style.name, mark.start, mark.end) for mark in marks_of(result)} == {
        ("warm-up", 0, 120),
        ("stage", 0, 600),
        ("stage", 600, 9600),
        ("storm", 900, 912),
        ("storm", 3000, 3600),
        ("stall", 1500, 1504),
        ("outage", 2000, 2030),
        ("dropped arrivals", 2400, 2520),
        ("growth", leak["from_s"], leak["to_s"]),
        ("ended early", 3600, 3600),
    }
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count('<use href="#time-marks"/>') == page.count("<figure>")
    assert re.search("<figcaption>(.*?)<", page)[1] == "Server: Memory, MB"
    assert "Thresholds leave out the warm-up" in page
    assert "Thresholds leave out the first 2m" in (tmp_path / "summary.md").read_text("utf-8")


def test_arrivals_are_charted_beside_the_planned_rate(tmp_path):
    play = Play(tmp_path, users=500, arrivals=ArrivalPlan((RateSpan(2, 0, 20), RateSpan(2, 20, 20)), 500))
    for started, late in ((5, 0), (15, 0), (12, 8), (20, 0)):
        play.journal.add(Slice(arrivals=ArrivalCounts(started, late=late)))
        play.requests().tick(players=started)
    play.finish()
    page = (tmp_path / "report.html").read_text("utf-8")
    expected = {"started": [5, 15, 12, 20], "dropped": [0, 0, 8, 0], "planned": [5, 15, 20, 20]}
    assert values(page, "Arrivals per second") == expected
    assert re.findall('"tile"><b>(.*?)</b><span>(.*?)<', page)[:3] == [
        ("52", "arrivals started"),
        ("8", "arrivals dropped"),
        ("20", "peak players, of 500 allowed"),
    ]


def test_a_run_of_the_last_release_says_why_its_messages_have_no_charts():
    folder = Path(__file__).parent / "format_1"
    page = report_html(result_of(load_run(folder)), folder)
    assert "kept no charts of single messages" in page and "Latency of all requests" in page


@pytest.mark.parametrize(
    ("write", "amounts"),
    [
        (figures.latency, [2e-7, 0.00025, 0.9, 1.5, 12, 4000]),
        (figures.clock, [0.5, 45, 60, 150, 3900, 72 * 3600]),
        (figures.byte_rate, [0, 900, 2048, 5 * 2**20, 3 * 2**30]),
        (figures.percent, [1e-6, 0.25]),
        (figures.number, [-3.5, 1_234_567]),
    ],
)
def test_a_cell_sorts_by_its_value_whatever_its_unit(write, amounts):
    assert [figures.value_of(write(amount)) for amount in amounts] == pytest.approx(amounts)
    assert (figures.value_of(figures.NOTHING), figures.value_of(figures.NEVER)) == (None, math.inf)


@pytest.mark.external
def test_in_a_browser_values_show_tables_sort_and_nothing_is_fetched(many):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    url, faults = (many[1] / "report.html").as_uri(), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--no-sandbox"])

        def opened(**options):
            page = browser.new_page(viewport={"width": 375, "height": 800}, **options)
            page.on("request", lambda request: request.url == url or faults.append(request.url))
            page.on("console", lambda message: faults.append(message.text))
            page.on("pageerror", lambda error: faults.append(error))
            page.goto(url)
            return page, page.locator("table[aria-label=Messages]")

        page, messages = opened(has_touch=True)
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        assert messages.evaluate("table => table.scrollWidth <= table.parentElement.clientWidth")
        chart, tip = page.locator("#message-1 .chart").first, page.locator(".tip")
        assert chart.locator("text").first.bounding_box()["height"] >= 11
        chart.hover(position={"x": 1, "y": 80})
        assert tip.inner_text().startswith("0s to 1s\np50: 4.")
        chart.press("End")
        assert tip.inner_text().startswith("19s to 20s\np50: 1,") and ODD in tip.inner_text()
        chart.press("ArrowLeft")
        assert tip.inner_text().startswith("18s to 19s")
        chart.tap(position={"x": 1, "y": 80})
        assert tip.inner_text().startswith("0s to 1s") and not page.locator("img").count()

        storms = page.locator("table[aria-label='Reconnect storms']")
        for expected in (
            ["10.5 s", "900 ms", "80 ms"],
            ["80 ms", "900 ms", "10.5 s"],
            ["900 ms", "10.5 s", "80 ms"],
        ):
            storms.locator("button", has_text="full recovery").press("Enter")
            assert storms.locator("td:last-child").all_inner_texts() == expected
        messages.locator("button", has_text="p95").click()
        names = messages.locator("td:first-child").all_inner_texts()
        assert (names[0], names[-1]) == ("slow", "all requests")
        assert messages.locator("[aria-sort=descending]").inner_text() == "p95 ms"
        page.locator("[aria-label='Filter Messages']").fill("SERVICE19 /list")
        assert messages.locator("tbody tr:visible").count() == 8

        page, messages = opened(java_script_enabled=False)
        section = page.locator("section", has_text="Service150/")
        assert not section.is_visible()
        messages.locator("a", has_text="Service150/").press("Enter")
        assert section.locator(".series").first.bounding_box()["width"] > 200
        browser.close()
    assert faults == []

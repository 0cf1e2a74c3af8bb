"""The page, played in a real browser."""

import math
import os
import shutil

import pytest

from server_stub.atb import start_battle
from server_stub.watch import battle_page
from tests.server.harness import play_atb, running_server
from tests.watch.helpers import sparring_server

pytestmark = pytest.mark.external

SEEK = "time => { const bar = document.getElementById('seek'); bar.value = time; bar.oninput(); }"
# The first time, in tenths of a second, at which something matches the selector.
FIND = f"""selector => {{
  for (let time = 0; time < document.getElementById('seek').max; time += 0.1) {{
    ({SEEK})(time);
    if (document.querySelector(selector)) return time;
  }}
}}"""
END = 1e6


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not (chromium or os.environ.get("CI")):
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--no-sandbox"])


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens battle.html, paused. It must raise no error and fetch nothing."""
    page = browser.new_page()
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))

    def open_paused(html=None):
        if html:
            (tmp_path / "battle.html").write_text(html, encoding="utf-8")
        page.goto((tmp_path / "battle.html").as_uri())
        page.click("#play")
        return page

    yield open_paused
    page.close()
    assert faults == []


def page_of(pushes):
    return battle_page("atb", "test", [(push.name, push.body) for push in pushes])


def health(page):
    return page.locator(".unit .hp").all_inner_texts()


def test_the_last_frame_shows_the_health_that_the_engine_ended_with(open_page):
    battle = start_battle({"seed": 2, "stage": "crypt"})
    page = open_page(page_of(battle.advance(math.inf)))
    page.evaluate(SEEK, END)
    for unit in battle.snapshot(0)["units"]:
        if unit["kind"] != "summon":
            shown = page.inner_text(f".unit[data-uid='{unit['uid']}'] .hp")
            assert shown == f"{math.ceil(unit['hp'])} / {math.ceil(unit['attributes']['max_hp'])}"


def test_an_ultimate_shows_its_figures_before_health_drops(open_page):
    sides = [
        {"heroes": [{"id": "ranger", "growth": {"max_hp": 5000}}]},
        {"heroes": [{"id": "cleric", "level": 9}]},
    ]
    page = open_page(page_of(start_battle({"seed": 1, "sides": sides}).advance(math.inf)))
    start = page.evaluate(FIND, ".track")
    before = health(page)
    assert page.inner_text(".headline") == "Arrow Rain"
    assert (page.locator(".track").count(), page.locator(".runner").count()) == (5, 2)
    assert page.inner_text(".icons [title=momentum]") == "↗"
    page.evaluate(SEEK, start + 1.7)
    assert (health(page), page.locator(".float.damage").count()) == (before, 1)
    page.evaluate(SEEK, start + 2.45)
    assert health(page) != before
    page.evaluate(SEEK, start)
    assert health(page) == before


def test_names_stay_text(open_page):
    name = "</script><img src=x onerror=console.log(1)>"
    pushes = start_battle({"seed": 1}).advance(0)
    pushes[0].body["units"][0]["name"] = name
    page = open_page(page_of(pushes))
    assert page.text_content(".unit[data-uid='1'] b") == name


def test_a_lane_battle_plays_to_its_end(open_page, tmp_path):
    assert sparring_server("watch", "--mode", "lane", cwd=tmp_path).returncode == 0
    page = open_page()
    page.evaluate(SEEK, 0)
    assert page.inner_text("canvas + p").startswith("Energy: 5. Hand: ")
    frames = set()
    for time in (5, 25, 45, END):
        page.evaluate(SEEK, time)
        frames.add(page.evaluate("document.querySelector('canvas').toDataURL()"))
    assert len(frames) == 4
    assert page.inner_text("#status").startswith(("Victory", "Defeat", "Draw"))


def test_a_replay_stored_by_the_server_plays(open_page, tmp_path):
    with running_server("--data", tmp_path, "--time-scale", 20) as server:
        player = server.login()
        player.ok("battle.start", mode="atb", stage="goblin_road")
        assert play_atb(player)["result"] == "win"
    assert sparring_server("watch", "--data", tmp_path, cwd=tmp_path).returncode == 0
    page = open_page()
    page.evaluate(SEEK, END)
    assert page.inner_text("#status") == "Victory for blue"
    assert health(page)[:3] == ["0 / 260"] * 3

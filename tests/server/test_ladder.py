import json
import random

import pytest

from robots.files import InputError
from server_stub.bot import Brain
from server_stub.lane.content import default_content
from server_stub.lane.tuning import content_hash
from server_stub.service.ladder import LEVELS_FILE, load_ladder
from tests.server.harness import running_server
from tests.server.test_store import sql
from tests.support import wait_until

FIRST_LEVEL = 10


@pytest.fixture
def even_table(tmp_path):
    """Every level is an even match, so no battle ends in its first half minute."""
    levels = [{"level": level, "multiplier": 1.0} for level in range(1, 21)]
    path = tmp_path / "levels.json"
    path.write_text(json.dumps({"format": 1, "target": 0.65, "spacing": 0.25, "levels": levels}))
    return path


def play_a_while(client):
    """Play three cards and twenty battle seconds, which is real play."""
    brain, cards, tick = Brain("strong", random.Random(1)), 0, 0
    while cards < 3 or tick < 200:
        push = client.expect("lane.start", "lane.hand", "lane.tick")
        tick = push.get("tick", 0)
        for name, body in brain.hear(push["op"], push):
            cards += client.refusal(name, **body) is None and name == "lane.play"


def test_the_shipped_table_was_tuned_on_the_shipped_content():
    assert json.loads(LEVELS_FILE.read_text())["content_hash"] == content_hash()


def test_instant_surrenders_buy_no_easier_bot(server):
    client = server.login()
    for _ in range(5):
        assert client.ok("ladder.start")["level"] == FIRST_LEVEL
        client.ok("battle.surrender")
        end = client.expect("battle.end")
        assert (end["result"], end["ladder"]) == (
            "loss",
            {"level": FIRST_LEVEL, "games": 0, "counted": "void"},
        )


def test_standing_idle_buys_no_easier_bot_either(server):
    client = server.login()
    client.ok("ladder.start")
    assert client.expect("battle.end")["ladder"]["level"] == FIRST_LEVEL


def test_quitting_is_a_loss_recorded_once_and_a_crash_is_void(tmp_path, even_table):
    flags = ("--data", tmp_path, "--levels", even_table, "--time-scale", 10, "--reconnect-grace", "0s")
    with running_server(*flags) as server:
        assert "stale" in server.log
        quitter, surrenderer, unlucky = (server.login(name) for name in ("quitter", "surrenderer", "unlucky"))
        quitter.ok("ladder.start")
        play_a_while(quitter)
        quitter.close()
        wait_until(lambda: sql(tmp_path, "SELECT 1 FROM matches WHERE result = 'loss'"))
        surrenderer.ok("ladder.start")
        play_a_while(surrenderer)
        unlucky.ok("ladder.start")
        surrenderer.ok("battle.surrender")
        told = surrenderer.expect("battle.end")["ladder"]
        server.process.kill()
    assert (told["counted"], told["games"]) == ("loss", 1)
    assert told["level"] < FIRST_LEVEL

    with running_server(*flags) as server:
        accounts = ("quitter", "surrenderer", "unlucky")
        standings = [server.login(account).ok("ladder.info") for account in accounts]
    assert [(each["games"], each["level"]) for each in standings] == [
        (1, told["level"]),
        (1, told["level"]),
        (0, FIRST_LEVEL),
    ]
    assert sql(tmp_path, "SELECT account, level, result FROM matches ORDER BY account") == [
        ("quitter", FIRST_LEVEL, "loss"),
        ("surrenderer", FIRST_LEVEL, "loss"),
        ("unlucky", FIRST_LEVEL, "void"),
    ]


def test_each_deck_has_its_own_level_whatever_the_order_of_its_cards(tmp_path, even_table):
    cards = list(default_content().cards)
    rush, wall = cards[:8], cards[1:9]
    offsets = {"deck:" + ",".join(sorted(rush)): 1, "deck:" + ",".join(sorted(wall)): -1}
    rows = [{"level": level, "value": 1} for level in range(1, 21)]
    table = json.loads(even_table.read_text()) | {"format": 2, "levels": rows, "contexts": offsets}
    table["start_level"] = FIRST_LEVEL
    even_table.write_text(json.dumps(table))
    with running_server("--data", tmp_path, "--levels", even_table, "--time-scale", 10) as server:
        client = server.login("collector")
        assert client.ok("ladder.start", deck=rush[::-1])["level"] == FIRST_LEVEL + 4
        assert client.ok("ladder.info", deck=wall)["level"] == FIRST_LEVEL - 4
        assert client.refusal("ladder.start", deck=wall) == "in_battle"
        assert client.refusal("ladder.info", deck=wall[:3]) == "bad_setup"
        play_a_while(client)
        client.ok("battle.surrender")
        # A newcomer's first loss is the largest step there is.
        assert client.expect("battle.end")["ladder"] == {"level": 12, "games": 1, "counted": "loss"}
        assert client.ok("ladder.info")["level"] == client.ok("ladder.info", deck=rush)["level"] == 12
    [(record,)] = sql(tmp_path, "SELECT record FROM players")
    assert len(json.loads(json.loads(record)["ladder"])["contexts"]) == 1


@pytest.mark.parametrize("value", ["hard", 0, -1, 1001, {"multiplier": 1}])
def test_a_table_that_the_lane_bot_cannot_take_is_refused(tmp_path, value):
    rows = [{"level": 1, "value": 1}, {"level": 2, "value": value}]
    path = tmp_path / "levels.json"
    path.write_text(json.dumps({"format": 2, "target": 0.65, "spacing": 0.25, "levels": rows}))
    with pytest.raises(InputError, match=r"level 2 is .*, but the lane bot takes a multiplier above 0"):
        load_ladder(path)

import json
import random

import pytest

from server_stub.bot import Brain
from server_stub.lane.tuning import content_hash
from server_stub.service.ladder import LEVELS_FILE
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

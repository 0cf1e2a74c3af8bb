import asyncio
import os
import signal
from random import Random
from unittest.mock import Mock

import psutil
import pytest

from server_stub.net.handlers import start_battle
from server_stub.rules.battle import Result
from server_stub.service.battles import Battles
from server_stub.service.engines import ENGINES
from server_stub.service.journal import CHUNK_BYTES, Journal
from tests.server.harness import basic_attack, frame, play_atb, running_server
from tests.support import wait_until

PATIENT = {"mode": "atb", "choice_timeout_s": 600}


@pytest.fixture(scope="module")
def brisk_server():
    """Two workers, and little patience with dropped and queueing players. Battle time almost stands still."""
    flags = ("--workers", 2, "--time-scale", 0.5, "--reconnect-grace", "200ms", "--match-wait", "100ms")
    with running_server(*flags) as server:
        yield server


def numbers(pushes):
    return [push["n"] for push in pushes]


def download(client, replay):
    first = client.ok("replay.fetch", replay=replay)
    chunks = [first, *(client.ok("replay.fetch", replay=replay, chunk=n) for n in range(1, first["chunks"]))]
    assert client.refusal("replay.fetch", replay=replay, chunk=len(chunks)) == "no_replay"
    return chunks


def test_the_journal_gives_back_what_came_after_any_number():
    journal = Journal("b")
    sent = [journal.add("x", b'{"pad":"%b"}' % (b"." * (CHUNK_BYTES // 3))) for _ in range(10)]
    for seen in range(12):
        assert journal.after(seen) == sent[seen:]


def test_a_stage_is_played_won_and_rewarded(server):
    client = server.login()
    client.ok("battle.start", **PATIENT, stage="goblin_road")
    end = play_atb(client)
    assert (end["result"], end["reward"]["gold"]) == ("win", 300)
    assert {"id": "gold", "count": 5300} in client.expect("bag.changed")["items"]
    assert numbers(client.battle_pushes) == list(range(1, end["n"] + 1))
    assert client.refusal("battle.surrender") == "battle_over"


def test_a_weakened_bot_pays_no_reward(server):
    client = server.login()
    client.ok("battle.start", **PATIENT, stage="goblin_road", multiplier=0.1)
    end = play_atb(client)
    assert (end["result"], end["reward"]) == ("win", {})


@pytest.mark.parametrize(
    "start, rewarded",
    [
        ({"mode": "lane"}, True),
        ({"mode": "lane", "profile": "middle"}, True),
        ({"mode": "lane", "profile": "strong"}, True),
        ({"mode": "lane", "profile": "weak"}, False),
        ({"mode": "lane", "profile": "random", "multiplier": 2}, False),
        ({"mode": "lane", "profile": "strong", "multiplier": 0.5}, False),
        # A dungeon has no bot for a profile to weaken.
        ({"mode": "lane", "profile": "random", "stage": "crypt"}, True),
    ],
)
def test_a_weaker_profile_plays_for_no_reward(start, rewarded):
    caller = Mock()
    start_battle(caller, **start)
    assert caller.game.battles.open.call_args.kwargs["rewarded"] is rewarded


@pytest.mark.parametrize("fixture", ["server", "brisk_server"])
def test_a_request_that_ends_a_battle_is_answered_after_the_end(request, fixture):
    client = request.getfixturevalue(fixture).login()
    for _ in range(2):
        battle = client.ok("battle.start", **PATIENT)["battle"]
        client.ok("battle.surrender")
        assert (client.pushes[-1]["op"], client.pushes[-1]["battle"]) == ("battle.end", battle)
    client.ok("battle.start", **PATIENT)
    # Sent together, so that the server gets no pause in which to finish the battle.
    client.socket.sendall(frame({"op": "logout"}) + frame({"op": "login", "account": client.account}))
    assert client.expect("login")["battle"] is None
    client.close()


def test_the_winning_move_is_answered_after_the_end(monkeypatch):
    battle = Mock(result=None, wake_s=None, advance=lambda now_s: [])
    battle.command = lambda *_: setattr(battle, "result", Result(0, "defeat"))
    monkeypatch.setitem(ENGINES, "atb", Mock(start=lambda setup: battle))
    heard = []

    async def settle(seat, ended):
        heard.append("end")

    async def play():
        battles, client = Battles(settle, Mock(), Random(1), time_scale=1, grace_s=60), Mock()
        await battles.pool.start(workers=0)
        await battles.open("atb", {}, [client])
        heard.append(await battles.forward(client, "atb.act", {}))
        await battles.close()

    asyncio.run(play())
    assert heard == ["end", {}]


def test_a_tree_plays_for_a_player_who_times_out(server):
    client = server.login()
    client.ok("battle.start", mode="atb", stage="goblin_road", choice_timeout_s=0.05)
    client.expect("battle.end")
    assert "timeout" in {push.get("by") for push in client.pushes}


def test_a_bad_setup_leaves_the_player_free(server):
    client = server.login()
    assert client.refusal("battle.start", mode="atb", stage="moon") == "bad_setup"
    assert client.refusal("battle.start", mode="atb", heroes=["witch"]) == "not_owned"
    assert client.refusal("match.join", mode="lane", deck=["nothing"]) == "bad_setup"
    assert client.refusal("ladder.start", deck=["nothing"]) == "bad_setup"
    assert client.refusal("battle.start", mode="chess") == "bad_request"
    assert client.refusal("atb.act") == "no_battle"
    assert client.pushes == []
    client.ok("battle.start", **PATIENT)
    assert client.refusal("match.join", mode="atb") == "in_battle"
    client.ok("logout")


def test_two_players_are_matched_and_command_only_their_own_units():
    with running_server("--match-wait", "1m", "--time-scale", 0.01) as server:
        players = [server.login(), server.login()]
        players[0].ok("match.join", mode="atb")
        assert players[0].refusal("match.join", mode="lane") == "in_queue"
        players[1].ok("match.join", mode="atb")
        assert [player.expect("battle.begin")["side"] for player in players] == [0, 1]
        while not (turn := players[0].expect("atb.before"))["choice"]:
            pass
        mover, other = players[turn["choice"]["side"]], players[1 - turn["choice"]["side"]]
        before = mover.ok("battle.snapshot")["state"]
        assert other.refusal("atb.act", **basic_attack(turn)) == "not_your_unit"
        assert mover.refusal("atb.act", **basic_attack(turn) | {"round": 99}) == "stale_round"
        assert mover.refusal("lane.play", card="x", x=1, y=1) == "unknown_command"
        assert mover.ok("battle.snapshot")["state"] == before
        mover.ok("battle.surrender")
        assert [each.expect("battle.end")["result"] for each in (mover, other)] == ["loss", "win"]


def test_leaving_the_queue(server):
    client = server.login()
    client.ok("match.join", mode="lane")
    client.ok("match.leave")
    assert client.refusal("match.leave") == "not_in_queue"
    client.ok("match.join", mode="lane")
    client.close()
    wait_until(lambda: server.metric("game_match_queue") == 0)


def test_missed_pushes_are_resent_in_order_exactly_once(server):
    client = server.login()
    battle = client.ok("battle.start", mode="lane")["battle"]
    for _ in range(5):
        client.expect("lane.tick")
    heard = client.battle_pushes
    client.close()
    back = server.login(client.account, resume={"battle": battle, "seen": heard[-1]["n"]})
    end = back.expect("battle.end")
    heard += back.battle_pushes
    assert numbers(heard) == list(range(1, end["n"] + 1))
    chunks = download(back, end["replay"])
    assert [message for chunk in chunks for message in chunk["messages"]] == heard
    assert len(chunks) > 1


def test_a_result_that_came_while_away_is_resent(server):
    client = server.login()
    battle = client.ok("battle.start", **PATIENT)["battle"]
    client.ok("battle.surrender")
    end = client.expect("battle.end")
    client.close()
    back = server.login(client.account, resume={"battle": battle, "seen": end["n"] - 1})
    assert (back.me["resent"], back.me["battle"]["over"], back.battle_pushes) == (1, True, [end])


def test_a_killed_client_rebinds_to_the_same_battle(server):
    client = server.login()
    battle = client.ok("battle.start", **PATIENT, stage="goblin_road")["battle"]
    turn = play_atb(client, choices=0)
    client.close()
    back = server.login(client.account)
    assert (back.me["battle"]["battle"], back.me["resent"]) == (battle, 0)
    snapshot = back.ok("battle.snapshot")
    assert (snapshot["n"], snapshot["state"]["choice"]) == (turn["n"], turn["choice"])
    back.side = snapshot["side"]
    back.ok("atb.act", **basic_attack(turn))
    assert play_atb(back)["result"] == "win"
    assert back.battle_pushes[0]["n"] == turn["n"] + 1


def test_the_dungeon_is_lost_by_a_player_who_does_nothing(server):
    client = server.login()
    client.ok("battle.start", mode="lane", stage="crypt")
    assert client.expect("lane.start")["map"]["id"] == "crypt"
    assert client.expect("battle.end")["result"] == "loss"


def test_a_player_who_stays_away_forfeits_and_leaves_nothing_behind(brisk_server):
    client = brisk_server.login()
    client.ok("battle.start", **PATIENT)
    client.close()
    brisk_server.wait_until_empty()
    back = brisk_server.login(client.account)
    assert back.me["battle"] is None
    [played] = back.ok("replay.list")["battles"]
    assert (played["result"], played["reason"]) == ("loss", "timeout")
    back.close()


@pytest.mark.parametrize("mode", ["atb", "lane"])
def test_a_player_alone_in_the_queue_gets_a_bot(brisk_server, mode):
    client = brisk_server.login()
    client.ok("match.join", mode=mode)
    assert client.expect("battle.begin")["opponent"] == "bot"
    client.expect("atb.wave", "lane.start")
    client.ok("logout")
    client.close()


def test_a_dead_worker_voids_only_its_own_battles_and_is_replaced(brisk_server):
    brisk_server.wait_until_empty()
    players = [brisk_server.login() for _ in range(4)]
    for player in players:
        player.ok("battle.start", **PATIENT)
    server_process = psutil.Process(brisk_server.process.pid)
    os.kill(server_process.children()[0].pid, signal.SIGKILL)
    wait_until(lambda: brisk_server.metric("game_battles_ended_total", how="void") == 2)
    for player in players:
        player.call("battle.surrender")
    assert sorted(player.expect("battle.end")["result"] for player in players) == [
        "loss",
        "loss",
        "void",
        "void",
    ]
    wait_until(lambda: brisk_server.metric("game_battle_services") == 2)
    brisk_server.disconnect_all()
    brisk_server.wait_until_empty()

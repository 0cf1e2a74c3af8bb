import json
import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from robots.files import InputError
from server_stub.store.reader import read_replay
from tests.server.harness import refused_start, running_server
from tests.support import free_port, wait_until
from tests.watch.helpers import sparring_server

FORMAT_1 = Path(__file__).with_name("format_1.sql")


def sql(folder, statement):
    with closing(sqlite3.connect(folder / "game.sqlite3")) as database, database:
        return database.execute(statement).fetchall()


def surrendered_battle(client):
    client.ok("battle.start", mode="atb", choice_timeout_s=600)
    client.expect("atb.wave")
    client.ok("battle.surrender")
    return client.expect("battle.end")["replay"]


def test_players_survive_a_stop_and_a_crash(tmp_path):
    account = 'O\'Ada "玩家" \\ 🎮'
    with running_server("--data", tmp_path) as server:
        client = server.login(account)
        assert client.me["new"]
        assert client.refusal("gm", command="reset") == "gm_disabled"
        client.ok("hero.upgrade", hero="knight")
    assert server.process.returncode == 0
    with running_server("--data", tmp_path) as server:
        assert "another server is using it" in refused_start("--data", tmp_path)
        client = server.login(account)
        assert not client.me["new"]
        assert client.ok("hero.upgrade", hero="knight")["level"] == 3
        wait_until(lambda: b'"level":3' in sql(tmp_path, "SELECT record FROM players")[0][0])
        server.process.kill()
    assert b'"level":3' in sql(tmp_path, "SELECT record FROM players")[0][0]


def test_a_player_who_comes_straight_back_loses_nothing(server):
    for sold in range(1, 6):
        client = server.login("restless")
        client.ok("bag.sell", item="wood")
        assert {"id": "wood", "count": 200 - sold} in client.expect("bag.changed")["items"]
        client.close()


def test_a_format_1_database_still_opens(tmp_path):
    with closing(sqlite3.connect(tmp_path / "game.sqlite3")) as database:
        database.executescript(FORMAT_1.read_text())
    with running_server("--data", tmp_path) as server:
        client = server.login("veteran")
        assert client.ok("hero.list")["heroes"][0]["level"] == 2
        assert client.ok("ladder.info")["games"] == 1
        [played] = client.ok("replay.list")["battles"]
        messages = client.ok("replay.fetch", replay=played["replay"])["messages"]
        assert [message["op"] for message in messages] == ["battle.begin", "battle.end"]
        replay = read_replay(None, tmp_path)
        assert (replay.mode, replay.pushes[-1][1]["result"]) == ("lane", "win")
        sql(tmp_path, "UPDATE replays SET format = 2")
        assert client.refusal("replay.fetch", replay=played["replay"]) == "newer_replay"


def test_a_newer_database_is_refused_and_left_alone(tmp_path):
    sql(tmp_path, "PRAGMA user_version = 2")
    before = (tmp_path / "game.sqlite3").read_bytes()
    assert "format 2" in refused_start("--data", tmp_path)
    assert (tmp_path / "game.sqlite3").read_bytes() == before


def test_reading_a_replay_names_what_is_wrong(tmp_path):
    with pytest.raises(InputError, match=r"no game\.sqlite3 here"):
        read_replay(None, tmp_path)
    (tmp_path / "game.sqlite3").write_text("not a database, though long enough to hold a header")
    with pytest.raises(InputError, match="not a database"):
        read_replay(None, tmp_path)


def test_replays_expire_and_are_deleted(tmp_path):
    with running_server("--data", tmp_path, "--replay-ttl", "1ms") as server:
        client = server.login()
        old = surrendered_battle(client)
        wait_until(lambda: client.refusal("replay.fetch", replay=old) == "no_replay")
        new = surrendered_battle(client)
    assert sql(tmp_path, "SELECT DISTINCT replay FROM replays") == [(new,)]


@pytest.fixture
def mongo_url(tmp_path):
    if not shutil.which("mongod") and not os.environ.get("CI"):
        pytest.skip("needs mongod")
    port = free_port()
    command = [
        "mongod",
        "--dbpath",
        tmp_path,
        "--port",
        str(port),
        "--bind_ip",
        "127.0.0.1",
        "--nounixsocket",
    ]
    sweep_every_second = ["--setParameter", "ttlMonitorSleepSecs=1"]
    with subprocess.Popen([*command, *sweep_every_second], stdout=subprocess.DEVNULL) as mongod:
        yield f"mongodb://127.0.0.1:{port}/game"
        mongod.terminate()


@pytest.mark.external
def test_mongodb_serves_replays_and_expires_them_by_its_index(mongo_url, tmp_path):
    from pymongo import MongoClient

    with MongoClient(mongo_url) as mongo:
        stored = mongo.game.replays
        assert stored.count_documents({}) == 0
        with running_server("--replays", mongo_url) as server:
            client = server.login()
            kept = surrendered_battle(client)
            assert client.ok("replay.fetch", replay=kept)["messages"] == client.battle_pushes
            assert len(read_replay(None, url=mongo_url).pushes) == len(client.battle_pushes)
        watched = sparring_server("watch", "--replays", mongo_url, "--replay", kept, cwd=tmp_path)
        assert watched.returncode == 0, watched.stderr
        page = (tmp_path / "battle.html").read_text(encoding="utf-8")
        shown = json.loads(re.search(r'<script id="pushes".*?>(.*?)</script>', page)[1])
        assert [{"op": name} | body for name, body in shown] == client.battle_pushes
        with running_server("--replays", mongo_url, "--replay-ttl", "2s") as server:
            client = server.login()
            brief = surrendered_battle(client)
            client.ok("replay.fetch", replay=brief)
        wait_until(lambda: stored.distinct("replay") == [kept])


@pytest.mark.external
def test_an_unreachable_mongodb_stops_the_start():
    assert "cannot use MongoDB" in refused_start("--replays", f"mongodb://127.0.0.1:{free_port()}")

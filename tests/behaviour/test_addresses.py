"""Names with several addresses, of which some are dead."""

import socket
import sys
from collections import Counter
from contextlib import ExitStack

import psutil
import pytest

from robots.client.routes import AVOIDED_FOR_S, Route, Routes
from tests.behaviour.web import Web, resolve
from tests.support import free_port

ADDRESSES = ["127.0.0.1", "127.0.0.2", "127.0.0.3"]
ROWS = "[{id: in, op: http, param: [/in]}, {id: 1, op: next}]"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs 127.0.0.2, and a backlog that drops")


@pytest.fixture
def hosts(monkeypatch):
    """`game.test` with an address for each of "up", "refusing" and "silent". Gives its target and servers."""
    with ExitStack() as stack:

        def hosts(*kinds, addresses=ADDRESSES, **target):
            resolve(monkeypatch, game=addresses[: len(kinds)])
            port, servers = free_port(), []
            for address, kind in zip(addresses, kinds, strict=False):
                if kind == "refusing":
                    continue
                backlog = 0 if kind == "silent" else 128
                listening = stack.enter_context(socket.create_server((address, port), backlog=backlog))
                listening.setblocking(False)
                if kind == "up":
                    servers.append(Web(listening=listening))
                    stack.callback(servers[-1].stop)
                else:
                    for _ in range(3):
                        filler = stack.enter_context(socket.socket())
                        filler.setblocking(False)
                        filler.connect_ex((address, port))
            protocol = {"fields": {"name": "op"}}
            return {"url": f"ws://game.test:{port}", "protocol": protocol, "locate": "in", **target}, servers

        yield hosts


def first_places(routes, count, indexes, now=0):
    all_routes = [Route(0, place) for place in range(count)]
    return Counter(routes.in_order(all_routes, index, now)[0].place for index in indexes)


@pytest.mark.parametrize("count", [2, 3, 4, 5])
def test_robots_spread_evenly_and_so_does_each_type(count):
    assert set(first_places(Routes(), count, range(count * 7)).values()) == {7}
    for types in (2, 3, 4, 6):
        shares = first_places(Routes(), count, range(0, 600 * types, types))
        assert len(shares) == count and max(shares.values()) < 1.15 * 600 / count


def test_the_others_share_the_robots_of_an_address_that_is_not_yet_known_to_be_dead():
    orders = [Routes().in_order([Route(0, n) for n in range(3)], index, 0) for index in range(60)]
    assert Counter(next(each.place for each in order if each.place) for order in orders) == {1: 30, 2: 30}


def test_the_others_share_the_robots_of_a_dead_address_for_a_while():
    routes = Routes()
    routes.failed(Route(0, 0), now=100)
    assert first_places(routes, 3, range(60), now=101) == {1: 30, 2: 30}
    assert routes.in_order([Route(0, 0), Route(0, 1)], 0, 101) == [Route(0, 1), Route(0, 0)]
    assert first_places(routes, 3, range(60), now=100 + AVOIDED_FOR_S) == {0: 20, 1: 20, 2: 20}


@on_linux
def test_a_robot_logs_in_and_plays_on_one_of_all_the_addresses(play, hosts):
    target, servers = hosts("up", "up", "up", websocket={"headers": {"Me": "$robot.index"}})
    rows = ROWS.replace("[/in]", "{url: /in, headers: {Me: $robot.index}}")
    assert play(rows, users=6, target=target).errors == {}
    assert [list(Counter(it.headers["me"] for it in server.heard).values()) for server in servers] == [
        [2, 2]
    ] * 3


@on_linux
@pytest.mark.parametrize("dead", ["refusing", "silent"])
@pytest.mark.parametrize("locate", ["in", None], ids=["http", "websocket"])
def test_a_dead_address_costs_neither_a_failure_nor_measured_time(play, hosts, monkeypatch, dead, locate):
    monkeypatch.setattr("robots.client.connect.HEAD_START_S", 0.5)
    target, (alive,) = hosts(dead, "up", locate=locate)
    totals = (game := play(ROWS, users=4, target=target)).totals
    assert (game.errors, len(alive.heard)) == ({}, 8 if locate else 4)
    assert (totals.requests["GET /in"].latency if locate else totals.connects).max_s < 0.5


@on_linux
def test_dead_addresses_do_not_use_up_the_timeout(play, hosts, monkeypatch):
    monkeypatch.setattr("robots.client.connect.HEAD_START_S", 10)
    target, _ = hosts("silent", "silent", "up", timeout="600ms", reconnect=0)
    assert play(ROWS, target=target).errors == {}


@on_linux
@pytest.mark.parametrize(
    ("kinds", "locate", "error", "words"),
    [
        (("refusing", "refusing"), None, ("connect", "connect"), "refused"),
        (("refusing", "silent"), None, ("connect", "connect"), "timed out"),
        (("silent", "silent"), "in", ("timeout", "GET /in"), "no reply within"),
    ],
)
def test_a_name_with_only_dead_addresses_is_one_failure(play, hosts, kinds, locate, error, words):
    target, _ = hosts(*kinds, timeout="60ms", reconnect=0, locate=locate)
    before = set(psutil.Process().net_connections())
    game = play(ROWS, target=target)
    assert list(game.errors.values()) == [1] and next(iter(game.errors))[0] == error[0]
    assert words in game.first_error.message
    assert {each.fd for each in psutil.Process().net_connections()} <= {each.fd for each in before}


def test_localhost_with_a_server_on_one_family_is_clean(play, hosts):
    target, (alive,) = hosts("refusing", "up", addresses=["::1", "127.0.0.1"])
    game = play(ROWS, users=4, target=target)
    assert (game.errors, game.totals.invalid, alive.connections) == ({}, [], 8)

"""Which gate and which source address a robot has, and what is counted by gate."""

import socket
import sys
from collections import Counter, defaultdict
from itertools import islice

import msgspec
import pytest

from robots.behaviour.coordination import TypeShare
from robots.behaviour.gate_choice import GateChoice
from robots.cluster.assignment import assignments
from robots.metrics.slice import Slice
from robots.system.sockets import is_own_address
from tests.behaviour.rig import Server
from tests.behaviour.web import Web, resolve, response
from tests.support import free_port
from tests.udp.rig import UdpServer

BUY = "[{id: 1, op: call, param: [buy], next: 0}]"
SOURCES = ["127.0.0.2", "127.0.0.3", "127.0.0.4"]
# Reserved for documentation, so no machine has it.
NOT_OURS = "203.0.113.77"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs 127.0.0.2")
WEIGHTS = [[1, 1], [3, 1], [1, 1, 1], [5, 3, 2], [99, 1], [0.7, 0.2, 0.05, 0.05]]


def types(*weights, sizes=(1, 1, 1, 1)):
    return [TypeShare(str(place), weight, sizes[place]) for place, weight in enumerate(weights)]


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("kinds", [types(1), types(1, 1), types(3, 1), types(2, 1, 1)])
def test_gates_follow_the_weights_at_every_count_and_for_each_type(weights, kinds):
    choice, counts, by_type = GateChoice(weights, kinds), Counter(), defaultdict(Counter)
    shares = [weight / sum(weights) for weight in weights]
    for robot in islice(assignments(kinds), 600):
        counts[choice.of(robot.index)] += 1
        by_type[robot.type][choice.of(robot.index)] += 1
        assert all(-1.5 < counts[gate] - share * counts.total() < 1 for gate, share in enumerate(shares))
    assert [counts[gate] for gate in range(len(shares))] == [round(600 * share) for share in shares]
    for own in by_type.values():
        assert all(abs(own[gate] - share * own.total()) <= 3 for gate, share in enumerate(shares))


@pytest.mark.parametrize("workers", [2, 3, 4])
def test_workers_that_take_turns_each_get_every_gate(workers):
    choice = GateChoice([1] * workers, types(1))
    own = Counter(map(choice.of, range(0, 600 * workers, workers)))
    assert min(own[gate] for gate in range(workers)) > 0.75 * 600 / workers


def test_a_party_stays_together_whichever_index_is_asked_for_first():
    kinds = types(2, 1, 1, sizes=(4, 1, 3))
    choice, backwards, parties = GateChoice([2, 1], kinds), GateChoice([2, 1], kinds), defaultdict(set)
    for robot in islice(assignments(kinds), 600):
        parties[robot.party].add(choice.of(robot.index))
    assert {len(gates) for gates in parties.values()} == {1}
    assert abs(sum(map(choice.of, range(600))) - 200) <= 4
    assert [*map(backwards.of, range(599, -1, -1))][::-1] == [*map(choice.of, range(600))]


def test_each_gate_has_its_own_figures_and_a_dead_one_keeps_its_robots(server, play):
    other = Server()
    other.on["buy"] = lambda client, message: client.reply(message, err="sold_out")
    gates = {
        "eu": {"url": f"tcp://bot:hunter2pass@127.0.0.1:{server.port}/?key=hunter2pass", "weight": 3},
        "us": {"url": f"tcp://127.0.0.1:{other.port}", "weight": 2},
        "dead": f"tcp://127.0.0.1:{free_port()}",
    }
    target = {"url": "", "gates": gates, "reconnect": {"limit": 2, "backoff": "1ms"}}
    try:
        totals = play(BUY, users=12, workers=2, target=target, robot={"rounds": 3}).totals
    finally:
        other.stop()
    assert (len(server.clients), len(other.clients)) == (6, 4)
    assert {
        name: (gate.robots, gate.connects, gate.unreached.count, gate.request_count, gate.failure_count)
        for name, gate in totals.gates.items()
    } == {"eu": (6, 6, 0, 18, 0), "us": (4, 4, 0, 12, 12), "dead": (2, 0, 6, 6, 6)}
    assert sum(gate.latency.count for gate in totals.gates.values()) == totals.pooled().latency.count == 30
    assert totals.gates["dead"].blocked_ns == totals.players.blocked_ns != {}
    assert totals.gates["eu"].address == f"tcp://127.0.0.1:{server.port}"
    stored = msgspec.json.encode(totals)
    assert b"hunter2pass" not in stored
    assert msgspec.json.decode(stored, type=Slice).gates == totals.gates


def test_a_udp_gate_is_reached_once_it_has_answered(play):
    up, mute = UdpServer(), UdpServer()
    mute.handle = lambda *_: None
    urls = [each.target()["url"] for each in (up, mute)]
    try:
        gates = play(BUY, users=4, target=up.target(url="", gates=urls, timeout="300ms")).totals.gates
    finally:
        up.stop(), mute.stop()
    assert [(gate.connects, gate.unreached.count) for gate in gates.values()] == [(2, 0), (0, 2)]


@on_linux
def test_a_robot_keeps_one_source_address_for_all_its_sockets(server, play):
    web, udp, seen = Web(), UdpServer(), defaultdict(list)
    web.on = {f"/{index}": response({}) for index in range(6)}
    answer = web._answer

    def note_http(connection, reader, first):
        seen[int(first.split()[1][1:])].append(connection.getpeername()[0])
        return answer(connection, reader, first)

    def note_tcp(client, message):
        seen[message["who"]].append(client.socket.getpeername()[0])
        client.reply(message)

    def note_udp(data, sender):
        seen[msgspec.json.decode(data)["who"]].append(sender[0])
        udp.send(data, sender)

    web._answer, server.on["buy"], udp.handle = note_http, note_tcp, note_udp
    rows = f"""
    - {{id: 1, op: call, param: {{name: buy, body: {{who: $robot.index}}}}, next: 2}}
    - {{id: 2, op: http, param: {{url: "{web.url}/${{robot.index}}", name: web}}, next: 3}}
    - {{id: 3, op: connect, param: [battle], next: 4}}
    - {{id: 4, op: call, param: {{name: hit, body: {{who: $robot.index}}, connection: battle}}, next: 0}}
    """
    target = {"source_addresses": [NOT_OURS, f"{SOURCES[0]}-{SOURCES[-1]}"]}
    try:
        game = play(rows, users=6, target=target, connections={"battle": udp.target()})
    finally:
        web.stop(), udp.stop()
    assert game.errors == {}
    assert Counter(map(tuple, seen.values())) == {(source,) * 3: 2 for source in SOURCES}


@on_linux
def test_enet_leaves_from_the_source_address(play):
    pytest.importorskip("enet")
    udp = UdpServer()
    udp.handle = lambda *_: None
    target = udp.target(url=f"enet://127.0.0.1:{udp.port}", timeout="200ms", reconnect=0)
    try:
        play(BUY, users=3, target=target | {"source_addresses": SOURCES})
    finally:
        udp.stop()
    assert sorted(host for host, _ in udp.senders) == SOURCES


@on_linux
def test_only_addresses_of_a_family_that_has_a_source_are_tried(server, play, monkeypatch):
    resolve(monkeypatch, game=["::1", "127.0.0.1"])
    target = {"url": f"tcp://game.test:{server.port}", "source_addresses": SOURCES, "reconnect": 0}
    assert play(BUY, users=4, target=target).totals.pooled().count == len(server.clients) == 4
    totals = play(BUY, target=target | {"url": f"tcp://[::1]:{server.port}"}).totals
    assert totals.requests == {}
    assert "is IPv6, and none of this machine's source_addresses is" in totals.invalid[0]


def test_a_machine_with_none_of_the_addresses_starts_no_robot(server, play):
    totals = play(BUY, users=3, target={"source_addresses": NOT_OURS}).totals
    assert (totals.players.robots, server.clients) == (0, [])
    assert "this machine has none of the source_addresses" in totals.invalid[0]


@on_linux
def test_a_broadcast_address_is_not_the_machines_own():
    assert [is_own_address(socket.AF_INET, each) for each in ("127.0.0.9", "127.255.255.255")] == [
        True,
        False,
    ]

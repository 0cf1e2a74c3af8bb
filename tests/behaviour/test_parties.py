from collections import defaultdict

import gevent
import pytest

from tests.behaviour.rig import ignore, until

RAID = """
- {id: 1, op: check, param: [2, is_true, [$party.is_leader]], next: 3}
- {id: 2, op: call, param: {name: create, save: made}, next: 3}
- {id: 3, op: share, param: [room, $made.room], next: 4}
- {id: 4, op: call, param: {name: join, body: {room: $party.room, me: $robot.index}}, next: 5}
- {id: 5, op: barrier, next: 6}
- {id: 6, op: call, param: {name: fight, body: {room: $party.room, me: $robot.index}}}
"""


def open_rooms(server):
    server.on["create"] = lambda client, request: client.reply(request, room=server.names.count("create"))


def by_room(server, name=None):
    rooms = defaultdict(list)
    for message in server.received:
        if "room" in message and name in (None, message["op"]):
            rooms[message["room"]].append(message["me"] if name else message["op"])
    return rooms


def test_parties_across_workers_share_a_room_and_start_together(play, server):
    open_rooms(server)
    server.on["join"] = lambda client, request: (
        gevent.sleep(0.01 * (request["me"] % 3)),
        client.reply(request),
    )
    game = play(RAID, users=6, workers=2, robot={"party": {"size": 3}, "rounds": 2})
    assert game.errors == {}
    assert list(by_room(server).values()) == [["join"] * 3 + ["fight"] * 3] * 4
    assert (
        sorted(sorted(members) for members in by_room(server, "fight").values())
        == [[0, 1, 2]] * 2 + [[3, 4, 5]] * 2
    )
    assert "barrier barrier" in game.totals.waits


def test_members_follow_the_leaders_states_across_logins(play, server):
    rows = """
    - {id: a, op: call, param: {name: a, body: {me: $robot.index}}}
    - {id: b, op: call, param: {name: b, body: {me: $robot.index}}}
    """
    states = {"a": {"path": "a"}, "b": {"path": "b"}}
    play(
        rows,
        users=3,
        robot={
            "party": {"size": 3},
            "rounds": 20,
            "interval": "2ms",
            "session": "5ms..20ms",
            "states": states,
        },
    )
    stories = {"".join(m["op"] for m in server.received if m["me"] == me) for me in range(3)}
    assert len(stories) == 1
    assert set(stories.pop()) == {"a", "b"}
    assert len(server.clients) > 3


def test_a_partners_failure_frees_the_others_and_is_in_the_error_rate_once(play, server):
    open_rooms(server)
    server.on["join"] = lambda client, request: client.reply(
        request, err=(request["me"], request["room"]) == (1, 1)
    )
    game = play(RAID, users=3, robot={"party": {"size": 3}, "rounds": 2})
    assert game.errors == {("game_error", "join"): 1, ("party", "barrier barrier"): 2}
    assert game.totals.pooled().failures == 1
    assert {room: sorted(members) for room, members in by_room(server, "fight").items()} == {2: [0, 1, 2]}


def test_when_the_leader_leaves_the_next_member_leads(start, server):
    open_rooms(server)
    game = start(RAID, users=3, robot={"party": {"size": 3}, "rounds": None, "interval": "5ms"})
    until(lambda: by_room(server, "fight"))
    game.greenlets[0].kill()
    until(lambda: [1, 2] in [sorted(members) for members in list(by_room(server, "fight").values())[2:-1]])


def test_an_incomplete_party_plays_short_handed_after_its_timeout(play, server):
    open_rooms(server)
    game = play(RAID, users=2, robot={"party": {"size": 5, "timeout": "500ms"}, "rounds": 3})
    assert [sorted(members) for members in by_room(server, "fight").values()] == [[0, 1]] * 3
    assert game.errors == {}


def test_a_barrier_that_times_out_is_not_the_servers_failure(play):
    rows = """
    - {id: 1, op: check, param: [2, is_true, [$party.is_leader]], next: 3}
    - {id: 2, op: think, param: [600ms]}
    - {id: 3, op: barrier, param: [gate, 20ms]}
    """
    assert play(rows, users=2, robot={"party": {"size": 2}}).errors == {("party", "barrier gate"): 1}


@pytest.mark.parametrize(
    "wait", ["expect, param: {name: begin,", "call, param: {name: begin, waiting: true,"]
)
@pytest.mark.parametrize(
    ("partner", "errors"),
    [
        ("refused", {("game_error", "join"): 1, ("party", "begin"): 2}),
        ("unanswered", {("timeout", "join"): 1, ("party", "begin"): 2}),
        ("served", {("timeout", "begin"): 3}),
    ],
)
def test_a_wait_for_the_whole_party_is_the_servers_failure_only_if_no_partner_failed(
    play, server, wait, partner, errors
):
    def join(client, request):
        if request["me"] != 1 or partner != "unanswered":
            client.reply(request, err=request["me"] == 1 and partner == "refused")

    server.on |= {"join": join, "begin": ignore}
    rows = f"""
    - {{id: 1, op: call, param: {{name: join, body: {{me: $robot.index}}, timeout: 1s}}, next: 2}}
    - {{id: 2, op: {wait} timeout: 50ms}}}}
    """
    game = play(rows, users=3, workers=2, robot={"party": {"size": 3}})
    assert game.errors == errors
    assert game.totals.players.blocked_robots == sum(
        n for (kind, _), n in errors.items() if kind == "timeout"
    )

from itertools import pairwise
from math import dist
from random import Random
from time import perf_counter

import pytest

from robots.behaviour import searches
from robots.behaviour.context import RunContext
from robots.behaviour.robot import Robot
from robots.behaviour.walking import POSITION_FIELDS
from robots.cluster.bundle import pack, unpack
from robots.files import InputError
from robots.metrics.health import GeneratorHealth, HealthSample
from robots.metrics.recorder import Recorder
from robots.scenario import load_scenario
from robots.scenario.walking_spec import WalkingSpec
from tests.ai.grounds import box, tiles, tiles_as_obj
from tests.ai.manual import blocks, page
from tests.behaviour.rig import until, write_scenario


def ring(*sizes):
    return [list(point) for point in box(*sizes)]


# A wall with a way round at x 8 to 10, and an island. From (4, 1) to (4, 9) is 5 + 2 + 5.
ROOM = {"outlines": [ring(0, 0, 10, 10), ring(20, 0, 2, 2)], "holes": [ring(0, 4, 8, 2)], "up": "y"}
AT_DOOR = {**ROOM, "start": [4, 1], "speed": 100}
TELL = "- {id: 9, op: call, param: [at, {at: $position}]}\n"


def told(server):
    return [message["at"] for message in server.received if message["op"] == "at"]


def ground(position):
    return position["x"], position["z"]


def load(folder, rows, **options):
    return load_scenario(write_scenario(folder, 1, rows, **options))


class Stage:
    """One robot, whose time the test sets."""

    def __init__(self, folder, monkeypatch, walking):
        self.now = 100.0
        monkeypatch.setattr("robots.behaviour.walker.perf_counter", lambda: self.now)
        playbook = load(
            folder, "- {id: 1, op: next}", python="@op\ndef f(robot): pass", walking=walking
        ).playbook
        self.robot = Robot(0, "bot", RunContext(playbook, Recorder(), 1, None, {}))

    def at(self, seconds):
        self.now = 100.0 + seconds
        return self.robot.kept["position"]

    def put(self, point):
        self.robot.kept["position"] = point
        until(lambda: self.robot.runtime.walker._search is None)


@pytest.fixture
def stage(tmp_path, monkeypatch):
    return lambda **walking: Stage(tmp_path, monkeypatch, walking)


def test_the_position_is_worked_out_from_the_time(stage):
    stage = stage(**AT_DOOR, decimals=2)
    still = {"moving": False, "speed": 0, "vx": 0, "vy": 0, "vz": 0}
    assert stage.at(0) == {"x": 4, "y": 0, "z": 1, "heading": 0, **still}
    stage.robot.walk([4, 9], 2, wait=False)
    moving = {"moving": True, "speed": 2, "vx": 1.6, "vy": 0, "vz": 1.2}
    assert stage.at(1.25) == {"x": 6, "y": 0, "z": 2.5, "heading": 53.13, **moving}
    assert (*ground(stage.at(3)), stage.at(3)["heading"]) == (8, 5, 0)
    assert stage.at(6) == stage.at(60) == {"x": 4, "y": 0, "z": 9, "heading": 306.87, **still}


def test_with_no_mesh_a_walk_is_straight_and_can_be_stopped_or_redirected(stage):
    stage = stage(start={"x": 0, "y": 0, "z": 7}, up="z", speed=5, decimals=0)
    stage.robot.walk([30, 40], wait=False)
    assert [stage.at(1)[name] for name in ("x", "y", "z", "heading")] == [3, 4, 7, 53]
    assert type(stage.at(2)["x"]) is int
    stage.robot.walk({"x": -100}, wait=False)
    assert [stage.at(4)[name] for name in ("x", "y", "heading")] == [-4, 8, 180]
    stage.robot.stop_walking()
    assert (stage.at(9)["x"], stage.at(9)["moving"]) == (-4, False)


@pytest.mark.parametrize("walking", [ROOM, {"up": "y"}])
def test_after_a_correction_a_walk_goes_on_to_its_goal(stage, walking):
    stage = stage(**walking, start=[0, 1], speed=1)
    stage.robot.walk([10, 1], wait=False)
    stage.at(3)
    stage.put({"x": 2.5, "z": 1, "hp": 9})
    assert ground(stage.at(3)) == (2.5, 1)
    assert ground(stage.at(10)) == pytest.approx((9.5, 1))
    assert (*ground(stage.at(10.6)), stage.at(10.6)["moving"]) == (10, 1, False)


def test_a_correction_to_behind_a_wall_is_walked_back_round_it(stage):
    stage = stage(**ROOM, start=[0, 1], speed=1)
    stage.robot.walk([4, 1], wait=False)
    stage.put([4, 9])
    assert ground(stage.at(6)) == pytest.approx((8, 5))
    assert ground(stage.at(12.1)) == (4, 1)


def test_a_robot_beside_the_mesh_walks_onto_it(stage):
    stage = stage(**ROOM, start=[-1, 0, 1], speed=1)
    stage.robot.walk([4, 1], wait=False)
    assert ground(stage.at(0.5)) == (-0.5, 1)


def test_a_stream_sends_each_moment_of_a_walk_from_the_spawn_point(play, server):
    server.on["login"] = lambda client, request: client.reply(request, x=4, y=0, z=1)
    rows = """\
- {id: 1, op: walk, param: [[4, 9], 40], next: 9}
- {id: 2, op: call, param: {name: login, keep: position}}
"""
    stream = {"send": "move", "every": "10ms", "body": {"x": "$position.x", "z": "$position.z"}}
    server.on["move"] = lambda client, message: None
    began_at = perf_counter()
    game = play(rows + TELL, walking=ROOM, robot={"login": 2, "streams": [stream]})
    assert perf_counter() - began_at >= 12 / 40
    assert game.errors == {}
    moves = [ground(message) for message in server.received if message["op"] == "move"]
    assert len(set(moves)) > 5
    assert all(x == pytest.approx(min(8, 4 + (4 - abs(z - 5)) * 4 / 3)) for x, z in moves)
    assert all(before[1] <= after[1] for before, after in pairwise(moves))
    assert (*ground(told(server)[0]), told(server)[0]["moving"]) == (4, 9, False)


def test_a_path_plays_on_while_walking_and_can_wait_later(play, server):
    rows = """\
- {id: 1, op: walk, param: {to: [4, 9], speed: 40, wait: false}, next: 2}
- {id: 2, op: set, param: [was, $position.moving], next: 3}
- {id: 3, op: assert, param: [is_true, [$was]], next: 4}
- {id: 4, op: await_arrival, next: 9}
"""
    assert play(rows + TELL, walking=AT_DOOR).errors == {}
    assert ground(told(server)[0]) == (4, 9)


SLOW = "- {id: 1, op: walk, param: [[4, 9], 0.001], next: 9}\n" + TELL


def begun(game):
    until(lambda: any(loop.runtime.robot.kept["position"]["moving"] for loop in game.pool.loops()))
    return game


def test_a_walk_is_rest_and_a_stop_ends_it(start, server):
    game = begun(start(SLOW, walking=AT_DOOR))
    assert game.stuck(0) == game.stuck(0) == []
    assert game.stop().errors == {}
    assert told(server) == []


@pytest.mark.parametrize("wait", ["true", "false"])
def test_a_lost_connection_ends_a_walk(start, server, wait):
    rows = (
        f"- {{id: 1, op: walk, param: [[4, 9], 0.001, {wait}], next: 2}}\n- {{id: 2, op: think, param: 1h}}\n"
    )
    game = begun(start(rows + TELL, walking=AT_DOOR, robot={"login": 9, "rounds": 2}))
    server.clients[0].kick()
    until(lambda: len(told(server)) == 2)
    assert not told(server)[1]["moving"]
    assert 0 < dist(ground(told(server)[1]), (4, 1)) < 0.1
    assert [kind for kind, _ in game.errors] == ["disconnect"]


def test_a_push_moves_a_waiting_robot(start, server):
    game = begun(start(SLOW, walking=AT_DOOR, pushes={"put": {"keep": "position", "from": "to"}}))
    server.clients[0].push("put", to=[4, 0, 9])
    assert game.finish().errors == {}
    assert ground(told(server)[0]) == (4, 9)


def test_a_push_that_strands_a_robot_fails_its_walk(start, server):
    game = begun(start(SLOW, walking=AT_DOOR, pushes={"put": {"keep": "position"}}))
    server.clients[0].push("put", x=21, z=1)
    assert game.finish().errors == {("script", "walk"): 1}
    assert "cannot be reached from (x 21, y 0, z 1)" in game.first_error.message


def test_a_reply_that_is_no_point_fails_its_row(play, server):
    rows = """\
- {id: 1, op: call, param: {name: login, keep: position}, next: 2}
- {id: 2, op: walk, param: random}
"""
    game = play(rows, walking=AT_DOOR)
    assert game.errors == {("script", "login"): 1}
    assert "is not a point" in game.first_error.message


def test_a_goal_from_the_server_may_be_off_the_mesh_only_with_nearest(play, server):
    rows = """\
- {id: 1, op: set, param: [goal, [21, 1]], next: 2}
- {id: 2, op: walk, param: {to: $goal, nearest: true}, next: 3}
- {id: 3, op: walk, param: {to: $goal}, on_error: 9}
"""
    assert play(rows + TELL, walking=AT_DOOR).errors == {("script", "walk"): 1}
    assert ground(told(server)[0]) == (10, 1)


def test_a_seed_gives_the_same_starts_and_goals(play, server):
    rows = """\
- {id: 1, op: walk, param: random, next: 2}
- {id: 2, op: walk, param: {to: random, within: 2}, next: 9}
"""
    for seed in (1, 1, 2):
        play(rows + TELL, walking={**ROOM, "start": "random", "speed": 1e4}, users=3, seed=seed)
    first, again, other = ({ground(at) for at in told(server)[n : n + 3]} for n in (0, 3, 6))
    assert first == again
    assert len(first | other) == 6


def test_a_scenario_that_does_not_walk_keeps_its_own_position(play, server):
    rows = "- {id: 1, op: set, param: {keep: {position: {rank: 3}}}, next: 9}\n"
    assert play(rows + TELL).errors == {}
    assert told(server) == [{"rank": 3}]


def test_a_row_walks_with_no_section_in_the_scenario(play, server):
    rows = "- {id: 1, op: set, param: {keep: {position: [1, 2]}}, next: 2}\n"
    assert play(rows + "- {id: 2, op: walk, param: [[4, 6], 1000], next: 9}\n" + TELL).errors == {}
    assert (told(server)[0]["x"], told(server)[0]["y"]) == (4, 6)


def test_searches_share_one_slice_for_each_turn_of_the_loop(monkeypatch):
    done, turns = [], []
    monkeypatch.setattr(searches, "perf_counter", lambda: len(done) * searches.SLICE_S / 9.5)
    work = searches.Searches._work
    monkeypatch.setattr(searches.Searches, "_work", lambda self: (work(self), turns.append(len(done))))
    queue = searches.Searches()
    for robot in range(20):
        queue.add(done.append(each) for each in [robot] * 7)
    until(lambda: len(done) == 140)
    assert done == sorted(done)
    assert turns[:14] == list(range(10, 141, 10))


@pytest.mark.parametrize(("waited_s", "is_overloaded"), [(0.9, False), (1.0, True)])
def test_a_queue_of_searches_is_an_overload_though_the_loop_is_on_time(monkeypatch, waited_s, is_overloaded):
    queue, health = searches.Searches(), GeneratorHealth()
    monkeypatch.setattr(searches, "perf_counter", lambda: 0.0)
    queue.add(iter(()))
    monkeypatch.setattr(searches, "perf_counter", lambda: waited_s)
    for _ in range(5):
        health.add(HealthSample(1.0, 0.0, 0.0, 1.0, search_wait_s=queue.wait_s()))
    assert (health.overloaded, health.searching_s) == (is_overloaded, 5.0 * is_overloaded)
    until(lambda: queue.wait_s() == 0)


def test_the_manual_lists_every_key_and_field_and_its_example_loads(tmp_path):
    text = page("reference/walking.md")
    for key, field in WalkingSpec.model_fields.items():
        assert f"| `{key}` | {field.description} |" in text
    assert [field for field in POSITION_FIELDS if f"`{field}`" not in text] == []
    for block in blocks("reference/walking.md", "yaml")[:2]:
        (tmp_path / block.split()[1]).write_text(block)
    (tmp_path / "town.obj").write_text("v 0 0 0\nv 50 0 0\nv 50 0 50\nv 0 0 50\nf 1 2 3 4\n")
    assert load_scenario(tmp_path).warnings == ()


@pytest.mark.parametrize(
    ("row", "walking", "said"),
    [
        ("walk, param: [[3, 5]]", AT_DOOR, r'rows.yaml:1: row "1": op "walk": the goal \(x 3, z 5\) is off'),
        ("walk, param: [$vars.far]", AT_DOOR, "cannot be reached"),
        ("walk, param: [[21, 1]]", {**AT_DOOR, "start": "random"}, "cannot be reached"),
        ("walk, param: [3, 5]", AT_DOOR, '"3" is not a point'),
        ("walk, param: randon", AT_DOOR, 'Did you mean "random"'),
        ("walk, param: [{x: 1, y: 1}]", AT_DOOR, "needs x and z"),
        ("walk, param: [[1, 1], 0]", AT_DOOR, '"speed" must be a number above 0'),
        ("walk, param: {to: [1, 1], within: 3}", AT_DOOR, '"within" goes with'),
        ("walk, param: [[1, 1]]", {"start": [0, 0]}, "give a speed"),
        ("walk, param: [random, 1]", {"start": [0, 0]}, "needs a mesh"),
        ("walk, param: [[1, 1], 1]", ROOM, "robots have no position"),
        ("walk, param: random", {**AT_DOOR, "start": [50, 50]}, r"scenario.yaml:\d+: the start .* is off"),
        ("walk, param: random", {"mesh": "none.obj"}, 'there is no mesh "none.obj"'),
        ("walk, param: random", {"mesh": "rows.yaml"}, "rows.yaml:1: .* is not part of an OBJ mesh"),
        ("walk, param: random", {"mesh": "a.obj", "radius": 1}, '"radius" goes with "outlines"'),
        ("say, param: [$position.w]", AT_DOOR, r"\$position.w does not exist"),
        ("say, param: [$position.heading]", {"start": [0, 0]}, "needs `walking.up`"),
        ("set, param: [position, $position]", AT_DOOR, "Use keep"),
        ("next", AT_DOOR, "`walking` has no effect"),
        ("await_arrival", None, "no row walks"),
    ],
)
def test_a_mistake_is_found_at_load_and_told_once(tmp_path, row, walking, said):
    with pytest.raises(InputError, match=said) as caught:
        load(tmp_path, f"- {{id: 1, op: {row}}}", walking=walking, vars={"far": [21, 1]})
    assert len(caught.value.problems) == 1


def test_a_mesh_travels_to_workers_and_counts_in_the_fingerprint(tmp_path):
    def with_mesh(seed):
        (tmp_path / "map.obj").write_text(tiles_as_obj(tiles(Random(seed), 8, 2)))
        walking = {"mesh": "map.obj", "start": "random", "speed": 1}
        return load(tmp_path, "- {id: 1, op: walk, param: random}", walking=walking)

    first = with_mesh(1)
    bundle = pack(first)
    assert with_mesh(2).fingerprint != first.fingerprint
    copy = unpack(bundle, tmp_path)
    assert (copy.fingerprint, copy.playbook.walking.mesh.area) == (
        first.fingerprint,
        first.playbook.walking.mesh.area,
    )
    assert "to random" in repr(first.outline)

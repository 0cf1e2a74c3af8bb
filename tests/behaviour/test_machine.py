"""The graph that `transitions` is given."""

import tracemalloc

import yaml

from robots.behaviour.machine import RobotMachine
from robots.scenario import load_scenario
from tests.behaviour.rig import write_scenario


def load(folder, rows, **robot):
    playbook = load_scenario(write_scenario(folder, 1, rows, robot=robot)).playbook
    return playbook.types["bot"], playbook.rows


def test_the_edges_are_those_of_the_scenario(tmp_path):
    rows = "- {id: 1, op: next}\n- {id: 2, op: next, next: 3}\n- {id: 3, op: state, param: [heal]}"
    states = {
        "shop": {"path": 1, "weight": 3, "next": {"fight": 1, "idle": 2}},
        "fight": {"path": 2, "when": {"exists": "$robot.index"}},
        "heal": {"path": 1, "weight": 0},
    }
    graph = RobotMachine(*load(tmp_path, rows, states=states)).graph
    edges = {
        (trigger, edge.source, edge.dest, edge.weight, bool(edge.conditions))
        for trigger in graph.events
        for edge in graph.get_transitions(trigger)
    }
    assert edges == {
        ("by weight", "idle", "shop", 3, False),
        ("by weight", "idle", "fight", 1, True),
        ("next", "shop", "fight", 1, True),
        ("next", "shop", "idle", 2, False),
        ("to heal", "fight", "heal", 1, False),
        *((f"to {name}", "idle", name, 1, name == "fight") for name in states),
        *(("finish", name, "idle", 1, False) for name in states),
    }


def test_2000_states_that_can_all_name_each_other_take_little_memory(tmp_path):
    names = [f"s{number}" for number in range(2000)]
    rows = [{"id": "any", "op": "branch", "param": dict.fromkeys(names, 1)}]
    rows += [{"id": name, "op": "state", "param": [name]} for name in names]
    loaded = load(tmp_path, yaml.safe_dump(rows), states={name: {"path": "any"} for name in names})
    tracemalloc.start()
    machine = RobotMachine(*loaded)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(machine.graph.states) == 2001
    assert peak < 40 * 1024 * 1024


def test_a_jump_that_has_no_edge_of_its_own_still_goes_there(play, server):
    rows = """
    - {id: 1, op: set, param: [where, last], next: 2}
    - {id: 2, op: state, param: [$where]}
    - {id: 3, op: call, param: [arrived]}
    """
    play(rows, robot={"rounds": 2, "states": {"first": {"path": 1}, "last": {"path": 3, "weight": 0}}})
    assert [message["op"] for message in server.received] == ["arrived"]

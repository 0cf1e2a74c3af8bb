"""Mistakes in a push's `delay`."""

from contextlib import nullcontext

import pytest

from robots.behaviour.definitions import KeyRule
from robots.files import InputError
from robots.scenario import load_scenario
from tests.behaviour.rig import write_scenario

ROWS = """
- {id: 1, op: call, param: {name: join, keep: me}, next: 2}
- {id: 2, op: send, param: [move, {x: 1, pos: {z: $me.z}, rest: $me}], next: 3}
- {id: 3, op: send, param: [whole, $me], next: 4}
- {id: 4, op: send, param: [bare]}
"""


def load(folder, delay, **options):
    return load_scenario(write_scenario(folder, 1, ROWS, pushes={"seen": {"delay": delay}}, **options))


@pytest.mark.parametrize(
    ("source", "key", "fields"),
    [
        ("move", "x", [("x", "x")]),
        ("move", ["pos.z", "rest.any"], [("pos.z", "pos.z"), ("rest.any", "rest.any")]),
        ("move", {"id": "$me.id", "px": "x"}, [("id", "$me.id"), ("px", "x")]),
        ("whole", "any", [("any", "any")]),
    ],
)
def test_the_forms_of_a_key(tmp_path, source, key, fields):
    playbook = load(tmp_path, {"from": source, "key": key}).playbook
    assert playbook.push_measures["seen"].delay == KeyRule(source, tuple(fields), 5.0)


@pytest.mark.parametrize(
    ("delay", "message"),
    [
        ({"from": "mvoe", "key": "x"}, 'nothing sends "mvoe". Did you mean "move"'),
        ({"from": "move", "key": ["x", "poss.z"]}, 'without the field "poss.z". Did you mean "pos"'),
        ({"from": "bare", "key": "x"}, '"bare" is sent without the field "x"'),
        ({"from": "move", "key": {"id": "$mee.id"}}, 'nothing saves or keeps "mee"'),
        ({"from": "move", "key": {"id": "$random.int(1..9)"}}, "cannot draw a value"),
        ({"from": "move", "key": ["$me.id"]}, "the push's field"),
        ({"from": "move", "key": []}, "at least 1"),
        ({"from": "move"}, 'needs "key"'),
        ({"from": "move", "key": "x", "withn": "1s"}, 'Did you mean "within"'),
    ],
)
def test_mistakes_are_found_at_load(tmp_path, delay, message):
    with pytest.raises(InputError) as raised:
        load(tmp_path, delay)
    assert len(raised.value.problems) == 1 and message in str(raised.value)


def test_a_plug_in_may_be_the_sender(tmp_path):
    python = '@on_push("seen")\ndef wave(robot, body):\n    robot.send("wave", {"n": 1})\n'
    assert not load(tmp_path, {"from": "wave", "key": "n"}, python=python).warnings


@pytest.mark.parametrize(
    ("delay", "message"),
    [
        ("units.at", None),
        ("units.*.at", None),
        ("units.att", 'no field "att". Did you mean "at"'),
        ("tick", '"tick" is u32le, but a stamp needs 64 bits'),
        ("units.x", '"units.x" is f32le, but'),
        ({"from": "move", "key": {"units.x": "x"}}, None),
        ({"from": "move", "key": "x"}, 'has no field "x"'),
    ],
)
def test_a_field_is_checked_against_its_layout(tmp_path, delay, message):
    unit = [{"field": "at", "type": "u64le"}, x := {"field": "x", "type": "f32le"}]
    seen = [{"field": "tick", "type": "u32le"}, {"field": "units", "count": "u8", "of": unit}]
    protocol = {"header": [{"field": "id", "type": "u8"}], "body": "struct"}
    protocol |= {"messages": {"move": 1, "seen": 2}, "layouts": {"move": [x], "seen": seen}}
    path = write_scenario(
        tmp_path,
        1,
        "[{id: 1, op: send, param: [move, {x: 1}]}]",
        target={"url": "udp://127.0.0.1:1", "protocol": protocol},
        pushes={"seen": {"delay": delay}},
    )
    with pytest.raises(InputError, match=message) if message else nullcontext():
        load_scenario(path)

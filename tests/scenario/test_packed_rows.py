"""Rows, streams and push rules against the layouts of packed bodies."""

import pytest

SCENARIO = """
name: packed
target:
  url: udp://127.0.0.1:7000
  protocol:
    header: [{field: id, type: u8}]
    body: struct
    messages: {join: 1, joined: 2, input: 3, snapshot: 4}
    replies: {join: joined}
    layouts:
      join: [{field: name, type: string, length: u8}]
      joined: [{field: uid, type: u32le}]
      input: [{field: x, type: f32le}, {field: stamp, type: u64le}]
      snapshot: [{field: tick, type: u32le}, {field: units, count: u8, of: [{field: hp, type: u8}]}]
tables: [shop.yaml]
pushes:
  snapshot: {keep: world}
robots:
  runner:
    states:
      play:
        path: 1
        streams: [{send: input, every: 50ms, body: {x: 1.5, stamp: $run.stamp}}]
"""
ROWS = """
- {id: 1, op: call, param: {name: join, body: {name: bot}, keep: me}, next: 2}
- {id: 2, op: expect, param: {name: snapshot, where: {tick: $me.uid}, save: seen}, next: 3}
- {id: 3, op: send, param: {name: input, body: {x: $seen.units.0.hp, stamp: $world.units.length}}, next: 0}
"""


@pytest.fixture
def packed(shop):
    shop.write("scenario.yaml", SCENARIO)
    shop.write("shop.yaml", ROWS)
    return shop


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (", body: {name: bot}", "", '"join" needs its field "name".'),
        ("x: 1.5", "x: $run.stamp", "f32le would round. A stamp such as $run.stamp needs a 64-bit type."),
        ("type: u64le", "type: u32le", "u32le holds 0 to 4294967295. A stamp such as $run.stamp needs"),
        ("$me.uid", "$me.id", '$me.id: "joined" has no field "id". Did you mean "uid"?'),
        ("where: {tick", "where: {tik", '`where` never matches: "snapshot" has no field "tik".'),
        ("0.hp", "0.mp", 'an item of field "units" has no field "mp".'),
        ("$world.units", "$world.unit", 'Did you mean "units"?'),
        ("{keep: world}", "{keep: world, from: unit}", 'Did you mean "units"?'),
    ],
)
def test_a_mistake_is_found_at_load(packed, old, new, words):
    packed.change(old, new)
    (error,) = packed.errors()
    assert words in error


def test_a_body_that_is_one_value_is_checked_only_when_sent(packed):
    packed.change("body: {name: bot}", "body: $world")
    assert packed.warnings() == []


def test_a_name_that_something_else_stores_is_not_checked(packed):
    packed.change("$me.uid", "$me.level")
    packed.change("{keep: world}", "{keep: world}\n  joined: {merge: me}")
    assert packed.warnings() == []


def test_a_reply_that_is_matched_by_number_may_have_any_name(packed):
    packed.change("type: u8}]\n    body", "type: u8}, {field: seq, type: u8}]\n    body")
    packed.change("    replies: {join: joined}\n", "")
    assert packed.warnings() == []
    packed.change("$me.uid", "$me.uuid")
    assert 'Did you mean "uid"?' in packed.errors()[0]

"""`$random`: numbers, choices and UUIDs from the robot's seeded stream."""

import json
import re
from uuid import UUID

import pytest

from robots.files import InputError
from tests.behaviour.rig import until

ROWS = """
- id: 1
  op: call
  param:
    name: roll
    body: {me: $robot.index, die: $random.int(1..6), cold: $random.int(-3..$vars.top),
           x: $random.float(0.5..2),
           word: $random.choice(red | 7 | 007 | true), map: $random.choice($vars.maps), id: $random.uuid,
           nick: "bot-${random.int(10..99)}-${random.choice(a|b)}"}
"""
VARS = {"top": "-2", "maps": [{"id": 1}, {"id": 2}]}


def rolls(play, server, rounds=60, **options):
    server.received.clear()
    assert play(ROWS, users=2, robot={"rounds": rounds}, vars=VARS, **options).errors == {}
    return sorted(({**message, "seq": 0} for message in server.received), key=lambda message: message["me"])


def test_every_row_draws_anew_within_its_range(play, server):
    sent = rolls(play, server)

    def seen(key):
        return {json.dumps(message[key]) for message in sent}

    assert seen("die") == set("123456") and seen("cold") == {"-3", "-2"}
    assert seen("word") == {'"red"', "7", '"007"', "true"} and seen("map") == {'{"id": 1}', '{"id": 2}'}
    assert len(seen("x")) == len(seen("id")) == 120
    for message in sent:
        assert 0.5 <= message["x"] <= 2 and re.fullmatch(r"bot-\d\d-[ab]", message["nick"])
        assert str(UUID(message["id"], version=4)) == message["id"]


def test_the_seed_alone_decides_the_values(play, server):
    first = rolls(play, server, 3, seed=5)
    assert first == rolls(play, server, 3, seed=5, workers=2) != rolls(play, server, 3, seed=6)


def test_heartbeats_draw_without_shifting_the_rows(play, server):
    rows = """
    - {id: 1, op: think, param: [30ms], next: 2}
    - {id: 2, op: call, param: {name: roll, body: {id: $random.uuid}}}
    """
    for every in ("5ms", "1h"):
        play(rows, target={"heartbeat": {"send": "ping", "every": every, "body": {"id": "$random.uuid"}}})
    pings, rolled = ([it["id"] for it in server.received if it["op"] == op] for op in ("ping", "roll"))
    assert rolled[0] == rolled[1] and len(set(pings)) == len(pings) > 0


def test_a_robot_that_takes_over_an_index_repeats_no_uuid(start, server):
    game = start(ROWS, robot={"rounds": None, "interval": "1h"}, vars=VARS)
    until(lambda: server.received)
    game.greenlets[0].kill()
    until(lambda: game.pool.counts().alive == 0)
    game.spawn()
    until(lambda: len(server.received) == 2)
    first, second = server.received
    assert first["me"] == second["me"] and first["id"] != second["id"]


def test_names_and_conditions_draw_too(play, server):
    rows = """
    - {id: 1, op: call, param: ["$random.choice(a|b)"], next: 2}
    - {id: 2, op: assert, param: {when: {above: [$random.int(1..2), 1]}, name: high}}
    """
    game = play(rows, robot={"rounds": 40})
    assert set(server.names) == {"a", "b"} and 5 < game.errors["assert", "high"] < 35
    # A second draw for the message would show a value that was never compared.
    assert all(error.message.endswith("does not hold.") for error in game.totals.errors.values())


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("$random", r"\$random has int"),
        ("$random.uid", 'Did you mean "uuid"'),
        ("$random.int", r"like \$random.int\(1..100\)"),
        ("$random.int(1, 6)", "no comma"),
        ("'$random.int(1, 6)'", r"like \$random.int\(1..100\)"),
        ("$random.int (1..6)", "not understood"),
        ("$random.int(6..1)", "the lower end comes first"),
        ("$random.int(1..2.5)", "2.5 is not a whole number"),
        ("$random.float(a..b)", "'a' is not a number"),
        ("'$random.choice(a, b)'", r"like \$random.choice\(red\|green\)"),
        ("$random.choice(a||b)", "not understood"),
        ("$random.choice($random.int(1..2)|3)", "one pair of brackets"),
        ("$random.choice($itmes)", 'nothing saves or keeps "itmes"'),
        ("$random.uuid(4)", r"like \$random.uuid"),
        ("'n${random.int(6..1)}'", "the lower end comes first"),
    ],
)
def test_a_mistake_is_found_at_load(play, value, words):
    with pytest.raises(InputError, match=rf"rows.yaml:1.*{words}"):
        play(f"- {{id: 1, op: call, param: {{name: roll, body: {{it: {value}}}}}}}")


def test_nothing_to_choose_from_is_the_scripts_fault(play):
    game = play("- {id: 1, op: say, param: [$random.choice($vars.none)]}", vars={"none": []})
    assert game.first_error.kind == "script" and "the list is empty" in game.first_error.message

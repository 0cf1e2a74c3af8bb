"""Measured pushes over a real socket. Stops are tested in simulated time, in benchmarks/simulation."""

import pytest

from robots.files import InputError
from robots.scenario import load_scenario
from tests.behaviour.rig import write_scenario

ROWS = """
- {id: 1, op: call, param: [watch], next: 2}
- {id: 2, op: call, param: [show, {world: $world}]}
"""


def push_before_reply(server, *pushes):
    """A number stands for the snapshot of that tick."""

    def watch(client, message):
        for push in pushes:
            name, fields = ("snapshot", {"tick": push}) if isinstance(push, int) else push
            client.push(name, **fields)
        client.reply(message)

    server.on["watch"] = watch


def measured(**settings):
    return {"snapshot": {"sequence": "tick", "keep": "world", **settings}}


def test_loss_order_and_copies_are_counted_and_what_is_kept_never_goes_back(play, server):
    push_before_reply(server, 1, 2, 2, 6, 4)
    totals = play(ROWS, pushes=measured(every="1h")).totals
    feel = totals.feel["snapshot"]
    assert (feel.numbered, feel.lost, feel.reordered, feel.duplicated) == (4, 2, 1, 1)
    assert (totals.pushes["snapshot"], feel.gap.count) == (4, 2)
    assert server.received[-1]["world"] == {"tick": 6}


def test_numbers_that_go_on_while_the_robot_is_out_of_the_match_are_not_lost(play, server):
    push_before_reply(server, 1, 2, ("over", {}), 50, 51)
    assert play(ROWS, pushes=measured(until="over")).totals.feel["snapshot"].lost == 0
    assert play(ROWS, pushes=measured()).totals.feel["snapshot"].lost == 47


def test_a_message_that_the_robot_sends_may_end_a_rhythm(play, server):
    ticks = iter((1, 50))
    server.on["watch"] = lambda client, message: (
        client.push("snapshot", tick=next(ticks)),
        client.reply(message),
    )
    feel = play(ROWS, pushes=measured(until="show"), robot={"rounds": 2}).totals.feel["snapshot"]
    assert feel.lost == 0
    ticks = iter((1, 50))
    assert play(ROWS, pushes=measured(), robot={"rounds": 2}).totals.feel["snapshot"].lost == 48


def test_a_push_numbered_by_the_protocols_seq_answers_no_request(play, server):
    push_before_reply(server, *(("snapshot", {"seq": seq}) for seq in (0, 1, 2, 4)))
    game = play(ROWS, pushes=measured(sequence="seq"))
    assert (game.errors, game.totals.pushes) == ({}, {"snapshot": 4})
    assert game.totals.feel["snapshot"].lost == 1


def test_nor_does_one_whose_seq_is_a_requests_by_chance(play, server):
    push_before_reply(server, ("snapshot", {"seq": 1, "tick": 8}))
    game = play(ROWS, pushes=measured())
    assert (game.errors, game.totals.pushes) == ({}, {"snapshot": 1})


def test_an_errors_example_is_not_all_snapshots(play, server):
    push_before_reply(server, *range(50))
    server.on["show"] = lambda client, message: client.reply(message, err="no")
    (example,) = play(ROWS, pushes=measured(every="1h")).first_error.examples
    assert [line.split()[1] for line in example.recent] == [
        "watch",
        *["snapshot"] * 2,
        "watch",
        "show",
        "show",
    ]


def test_a_nested_number_may_come_as_text(play, server):
    push_before_reply(
        server, *(("snapshot", {"head": {"n": n}}) for n in ("9007199254740993", "9007199254740995"))
    )
    assert play(ROWS, pushes=measured(sequence="head.n")).totals.feel["snapshot"].lost == 1


@pytest.mark.parametrize(
    ("fields", "told"), [({"tock": 1}, "is not in the push"), ({"tick": 0.5}, "is not a whole number")]
)
def test_a_sequence_that_cannot_be_read_is_the_scenarios_fault(play, server, fields, told):
    push_before_reply(server, ("snapshot", fields), ("snapshot", fields))
    game = play(ROWS, pushes=measured())
    assert game.errors == {("script", "push:snapshot"): 1}
    assert game.first_error.message == f'its `sequence`, "tick", {told}.'


def test_an_undeclared_step_makes_the_run_invalid_and_names_the_fix(play, server):
    push_before_reply(server, *range(0, 90, 3))
    (reason,) = play(ROWS, pushes=measured()).totals.invalid
    assert "`sequence: {field: tick, step: 3}`" in reason
    totals = play(ROWS, pushes=measured(sequence={"field": "tick", "step": 3})).totals
    assert (totals.invalid, totals.feel["snapshot"].lost) == ([], 0)


@pytest.mark.parametrize(
    ("push", "mistake"),
    [
        ({"every": 1, "during": "paly"}, '"paly" is not a state. Did you mean "play"?'),
        ({"every": 1, "until": "snapshot"}, "cannot end its own rhythm"),
        ({"keep": "world", "until": "over"}, '"until" goes with "every" or "sequence"'),
        ({"every": 1, "from": "units"}, '"from" goes with "keep" or "merge"'),
        ({}, "what to measure"),
    ],
)
def test_mistakes_are_found_at_load(tmp_path, push, mistake):
    with pytest.raises(InputError) as raised:
        load_scenario(
            write_scenario(tmp_path, 1, "- {id: 1, op: think, param: 1}", pushes={"snapshot": push})
        )
    assert mistake in str(raised.value)


@pytest.mark.parametrize(
    ("field", "mistake"),
    [("tikc", 'Did you mean "tick"?'), ("units", '"units" is not a number'), ("frame", 'is named "seq"')],
)
def test_a_sequence_is_checked_against_the_layout(tmp_path, field, mistake):
    protocol = {
        "header": [{"field": name, "type": "u8"} for name in ("length", "id", "frame")],
        "body": "struct",
        "messages": {"snapshot": 1},
        "layouts": {
            "snapshot": [{"field": "tick", "type": "u8"}, {"field": "units", "count": "u8", "type": "u8"}]
        },
    }
    protocol["header"][2]["default"] = 0
    options = {"target": {"protocol": protocol}, "pushes": {"snapshot": {"sequence": field}}}
    with pytest.raises(InputError) as raised:
        load_scenario(write_scenario(tmp_path, 1, "- {id: 1, op: think, param: 1}", **options))
    assert mistake in str(raised.value)


def test_a_json_lobby_hides_no_slip_about_the_battle(tmp_path):
    protocol = {
        "header": [{"field": "id", "type": "u8"}],
        "body": "struct",
        "messages": {"snapshot": 1, "leave": 2, "input": 3},
        "layouts": {"snapshot": [{"field": "tick", "type": "u8"}]},
    }

    def load(**push):
        battle = {"battle": {"url": "udp://127.0.0.1:1", "protocol": protocol}}
        rows = "- {id: 1, op: send, param: [input]}"
        return load_scenario(write_scenario(tmp_path, 1, rows, connections=battle, pushes={"snapshot": push}))

    for key in ("sequence", "delay"):
        with pytest.raises(InputError, match='Did you mean "tick"'):
            load(**{key: "tik"})
    warnings = " ".join(each.message for each in load(every=1, until="leav").warnings)
    assert 'Did you mean "leave"?' in warnings
    assert "Is `connection: battle` missing?" in warnings

import logging
from collections import Counter

import pytest
from msgspec import msgpack

from tests.behaviour.rig import prepare, until


def test_chains_run_in_the_order_of_next_and_are_chosen_at_random(play, server):
    rows = """
    - {id: 1, op: path_call, param: [r1], next: 3}
    - {id: 2, op: path_call, param: [r2], next: 6}
    - {id: 3, op: path_call, param: [r3], next: 5}
    - {id: 5, op: path_call, param: [r5], next: 0}
    - {id: 6, op: path_call, param: [r6], next: 0}
    """
    play(rows, robot={"rounds": 40, "states": {"play": {"path": [1, 2]}}})
    told = " ".join(server.names)
    first, second = told.count("r1 r3 r5"), told.count("r2 r6")
    assert first + second == 40
    assert len(server.names) == 3 * first + 2 * second
    assert min(first, second) >= 8


def test_check_jumps_as_often_as_its_chance_says(play):
    rows = """
    - {id: 1, op: check, param: [0, think_byval, [30]], next: 2}
    - {id: 2, op: next, next: 0}
    """
    edges = play(rows, robot={"rounds": 3000}).totals.edges["1"]
    assert edges["0"] + edges["2"] == 3000
    assert edges["0"] == pytest.approx(900, abs=100)  # Four standard deviations.


def test_branch_follows_its_weights(play):
    rows = """
    - {id: 1, op: branch, param: {2: 1.5, 3: 0.5, 4: 0}}
    - {id: 2, op: next}
    - {id: 3, op: next}
    - {id: 4, op: next}
    """
    edges = play(rows, robot={"rounds": 2000}).totals.edges["1"]
    assert edges["2"] == pytest.approx(1500, abs=80)
    assert "4" not in edges


@pytest.mark.parametrize(
    ("when", "holds"),
    [
        ("{at_least: [$me.gold, 5]}", True),
        ("{above: [$me.gold, 5]}", False),
        ("{at_most: [$me.gold, 4]}", False),
        ("{below: [$me.gold, 6], equals: [$me.tags.0, a]}", True),
        ("{not_equals: [$me.tags.length, 2]}", False),
        ("{contains: [$me.tags, b]}", True),
        ("{one_of: [$me.gold, [1, 2]]}", False),
        ("{exists: $me.silver}", False),
        ("{missing: $me.silver}", True),
        ("{any: [{empty: $me.tags}, {not: {is_true: $me.gold}}]}", False),
        ("{richer: [4]}", True),
    ],
)
def test_conditions(play, server, when, holds):
    rows = f"""
    - {{id: 1, op: set, param: [me, {{gold: 5, tags: [a, b]}}], next: 2}}
    - {{id: 2, op: check, param: {{goto: 3, when: {when}}}, next: 0}}
    - {{id: 3, op: call, param: [held]}}
    """
    python = """
    @predicate
    def richer(robot, than: int):
        return robot.saved["me"]["gold"] > than
    """
    assert play(rows, python=python).errors == {}
    assert server.names == ["held"] * holds


@pytest.mark.parametrize(
    "stock",
    [
        "[{id: gold, count: 5}, {id: 7, count: 1}]",
        "{gold: {count: 5}, 7: {count: 1}}",
        '{gold: "5", "7": 1}',
    ],
)
def test_has_enough_needs_every_part_of_a_cost(play, server, stock):
    rows = f"""
    - {{id: 1, op: set, param: [bag, {stock}], next: 2}}
    - {{id: 2, op: check, param: [0, has_enough, [$bag, {{gold: 6}}]], next: 3}}
    - {{id: 3, op: check, param: [0, has_enough, [$bag, {{gold: 1, gems: 1}}]], next: 4}}
    - {{id: 4, op: check, param: [5, has_enough, [$bag, {{gold: 5, 7: 1, gems: 0}}]], next: 0}}
    - {{id: 5, op: call, param: [paid]}}
    """
    assert play(rows).errors == {}
    assert server.names == ["paid"]


def test_a_pick_with_once_takes_each_item_once_until_the_list_comes_again(play, server):
    rows = """
    - {id: 1, op: call, param: {name: list, body: {items: [1, 2, 3]}, keep: box}, next: 2}
    - {id: 2, op: pick, param: {from: $box.items, save: it, once: true, if_empty: 0}, next: 3}
    - {id: 3, op: call, param: {name: take, body: {it: $it}}, next: 2}
    """
    assert play(rows, robot={"rounds": 2}).errors == {}
    taken = [message["it"] for message in server.received if message["op"] == "take"]
    assert sorted(taken[:3]) == sorted(taken[3:]) == [1, 2, 3]


def test_a_robot_has_its_own_counter_and_clock(play, server):
    rows = """
    - {id: 1, op: call, param: {name: a, body: {n: $robot.counter, t: $robot.time_ms}}, next: 2}
    - {id: 2, op: think, param: [20ms], next: 3}
    - {id: 3, op: call, param: {name: b, body: {n: $robot.counter, t: $robot.time_ms}}}
    """
    play(rows)
    first, second = server.received
    assert (first["n"], second["n"]) == (1, 2)
    assert 0 <= first["t"] <= second["t"] - 18 < 60_000


def test_saved_values_end_with_their_path_and_kept_ones_last(play, server):
    rows = """
    - {id: 1, op: set, param: {save: {short: 1}, keep: {long: 2}}}
    - {id: 2, op: call, param: {name: long, body: {n: $long}}, next: 3}
    - {id: 3, op: call, param: {name: short, body: {n: $short}}}
    """
    states = {"a": {"path": 1, "next": "b"}, "b": {"path": 2, "weight": 0}}
    game = play(rows, robot={"rounds": 2, "states": states})
    assert [(m["op"], m["n"]) for m in server.received] == [("long", 2)]
    assert game.errors == {("script", "call"): 1}


def test_values_keep_their_type_and_text_stays_text(play, server):
    rows = """
    - {id: 1, op: call, param: {name: a, body: {n: 7, evil: "$${robot.index}"}, save: got}, next: 2}
    - {id: 2, op: call, param: {name: b, body: {n: $got.n, text: "n=${got.n} $$5", again: $got.evil}}}
    """
    play(rows)
    assert server.received[1] == {"op": "b", "seq": 2, "n": 7, "text": "n=7 $5", "again": "${robot.index}"}


def test_a_failing_row_is_counted_where_it_stands_and_the_robot_lives_on(play, server):
    server.on["buy"] = lambda client, request: client.reply(request, err="poor")
    rows = """\
    - {id: 1, op: call, param: [look], next: 2}
    - {id: 2, op: call, param: [buy], next: 3}
    - {id: 3, op: call, param: [never]}
    """
    game = play(rows, robot={"rounds": 3})
    assert server.names == ["look", "buy"] * 3
    assert game.errors == {("game_error", "buy"): 3}
    assert "rows.yaml:2" in game.first_error.where
    assert [line.split()[:2] for line in game.first_error.examples[0].recent[-2:]] == [
        ["sent", "buy"],
        ["reply", "buy"],
    ]
    assert game.totals.paths == {"game_error": 3}


def test_allowed_codes_are_counted_apart(play, server):
    server.on["buy"] = lambda client, request: client.reply(request, err=404)
    game = play('- {id: 1, op: call, param: {name: buy, allow: ["404"]}}')
    tally = game.totals.requests["buy"]
    assert (tally.count, tally.failures, tally.allowed) == (1, 0, {"404": 1})


def test_a_subpath_returns_and_its_failure_goes_to_the_callers_on_error(play, server):
    server.on["bad"] = lambda client, request: client.reply(request, err=1)
    rows = """
    - {id: 1, op: path, param: [10], next: 2}
    - {id: 2, op: path, param: [20], next: 3, on_error: 4}
    - {id: 3, op: call, param: [never]}
    - {id: 4, op: call, param: [recovered]}
    - {id: 10, op: call, param: [good]}
    - {id: 20, op: call, param: [bad]}
    """
    game = play(rows)
    assert server.names == ["good", "bad", "recovered"]
    assert game.errors == {("game_error", "bad"): 1}


@pytest.mark.parametrize(("state", "steps"), [({}, 100), ({"max_steps": 5000}, 5000)])
def test_a_loop_stops_at_the_step_limit(play, state, steps):
    rows = """
    - {id: 1, op: count, param: [steps], next: 2}
    - {id: 2, op: check, param: [1, think_byval, [100]], next: 0}
    """
    game = play(rows, robot={"states": {"play": {"path": 1, **state}}})
    assert game.totals.counters == {"steps": steps / 2}
    assert game.totals.paths == {"step_limit": 1}


@pytest.mark.parametrize("loop", ["0", "1"], ids=["state cycle", "path cycle"])
def test_a_robot_that_never_waits_lets_others_run(start, server, loop):
    rows = f"""
    - {{id: 1, op: check, param: [{loop}, think_byval, [100]]}}
    - {{id: 2, op: call, param: [ping]}}
    """
    robots = {
        "spinner": {"interval": 0, "states": {"spin": {"path": 1, "max_steps": 1_000_000}}},
        "worker": {"interval": 0, "states": {"work": {"path": 2}}},
    }
    game = start(rows, users=2, robots=robots)
    until(lambda: len(server.names) > 20)
    assert "step_limit" not in game.stop().totals.paths


def test_python_ops_steer_the_path_and_shadow_built_in_ones(play, server):
    server.on["buy"] = lambda client, request: client.reply(request, err="poor")
    python = """
    @op
    def think(robot, item: int, budget: int = 100):
        try:
            robot.call("buy", item=item, budget=budget)
        except GameError as error:
            robot.saved["code"] = error.code
            return goto(3)

    @op
    def done(robot):
        robot.call("told", {"code": robot.saved["code"]})
        return END
    """
    rows = """
    - {id: 1, op: think, param: {item: 7}, next: 2}
    - {id: 2, op: call, param: [never]}
    - {id: 3, op: done, next: 2}
    """
    play(rows, python=python)
    assert server.received == [
        {"op": "buy", "seq": 1, "item": 7, "budget": 100},
        {"op": "told", "seq": 2, "code": "poor"},
    ]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("1 / 0", "ZeroDivisionError: division by zero (ops.py:"),
        ("return 5", "must return nothing"),
        ("return goto(99)", 'no row "99"'),
        ("raise SystemExit(0)", "SystemExit"),
        ("robot.run_path(1)", "nested"),
    ],
)
def test_a_fault_in_python_is_the_scripts(play, body, words):
    game = play("- {id: 1, op: mine}", python=f"@op\ndef mine(robot):\n    {body}", robot={"rounds": 2})
    assert sum(game.errors.values()) == 2
    assert words in game.first_error.message
    assert not game.first_error.request


def test_an_op_cannot_change_the_tables_values(play, server):
    python = """
    @op
    def grow(robot, items: list):
        items.append(0)
        robot.call("size", n=len(items))
    """
    play("- {id: 1, op: grow, param: {items: [1]}}", python=python, robot={"rounds": 2})
    assert [message["n"] for message in server.received] == [2, 2]


def test_pick_filters_and_has_a_way_out_when_nothing_is_left(play, server):
    rows = """
    - {id: 1, op: set, param: [items, [{id: 1, price: 5}, {id: 2, price: 9}, {id: 3, price: 50}]], next: 2}
    - {id: 2, op: pick, param: {from: $items, where: {price: {below: 10}}, save: item}, next: 3}
    - {id: 3, op: call, param: {name: buy, body: {id: $item.id}}, next: 4}
    - {id: 4, op: pick, param: {from: $items, where: {price: 0}, save: item, if_empty: 0}, next: 3}
    """
    assert play(rows, robot={"rounds": 30}).errors == {}
    assert Counter(message["id"] for message in server.received).keys() == {1, 2}
    assert len(server.received) == 30


def test_timers_counters_rates_and_assertions(play, server):
    rows = """
    - {id: 1, op: timer_start, param: [trip], next: 2}
    - {id: 2, op: think, param: [30ms], next: 3}
    - {id: 3, op: timer_stop, param: [trip], next: 4}
    - {id: 4, op: count, param: [gold, 2.5], next: 5}
    - {id: 5, op: rate, param: [first, equals, [$robot.round, 0]], next: 6}
    - {id: 6, op: assert, param: {when: {below: [$robot.round, 3]}, name: early}}
    """
    game = play(rows, robot={"rounds": 4})
    totals = game.totals
    assert totals.timers["trip"].count == 4
    assert totals.timers["trip"].min_s >= 0.03
    assert totals.counters == {"gold": 10}
    assert (totals.rates["first"].hits, totals.rates["first"].count) == (1, 4)
    assert game.errors == {("assert", "early"): 1}
    assert "$robot.round is 3" in game.first_error.message


def test_secrets_reach_the_server_and_nothing_else(play, server, monkeypatch, caplog):
    secret = 'hun"ter/2 é'
    monkeypatch.setenv("GAME_TOKEN", secret)
    server.on["login"] = lambda client, request: client.reply(request, err=f"bad {request['token']}")
    rows = """
    - {id: 1, op: say, param: ["using ${env.GAME_TOKEN}"], next: 2}
    - {id: 2, op: call, param: {name: login, body: {token: "${env.GAME_TOKEN}"}}}
    """
    with caplog.at_level(logging.INFO):
        game = play(rows)
    assert server.received[0]["token"] == secret
    assert "using ***" in caplog.text
    assert b"ter/2" not in msgpack.encode(game.totals)


def test_a_long_secret_is_masked_where_an_error_quotes_its_start(play, monkeypatch):
    monkeypatch.setenv("GAME_TOKEN", "open-sesame-" * 20)
    rows = """
    - {id: 1, op: call, param: {name: login, body: {token: $env.GAME_TOKEN}, keep: me}, next: 2}
    - {id: 2, op: think, param: [$me.token]}
    """
    assert '"***…" is not a length of time' in play(rows).first_error.message


def test_a_row_runs_a_behaviour_tree_of_paths_and_ops(server, tmp_path):
    (tmp_path / "brain.yaml").write_text(
        "trees:\n  main:\n    selector: [[rich, {path: 20}], [{path: 10}, {wait: 20ms}, {shout: hi}]]\n"
    )
    python = """
    @predicate
    def rich(robot):
        return False

    @op
    def shout(robot, word: str):
        robot.call("shout", word=word)
    """
    rows = """
    - {id: 1, op: tree, param: {file: brain.yaml, tick: 5ms}}
    - {id: 10, op: call, param: [work]}
    - {id: 20, op: call, param: [spend]}
    """
    game = prepare(tmp_path, server.port, rows, python=python).spawn().finish()
    assert game.errors == {}
    assert server.names == ["work", "shout"]


@pytest.mark.parametrize("times, calls, errors", [(3, 3, 0), (-1, 0, 1)])
def test_a_robot_gives_a_tree_its_own_parameters(server, tmp_path, times, calls, errors):
    (tmp_path / "brain.yaml").write_text(
        "params: {n: 1}\ntrees: {main: {repeat: {times: $params.n, do: {path: 10}}}}"
    )
    rows = f"""
    - {{id: 1, op: set, param: [mine, {times}], next: 2}}
    - {{id: 2, op: tree, param: {{file: brain.yaml, params: {{n: $mine}}}}}}
    - {{id: 10, op: call, param: [work]}}
    """
    game = prepare(tmp_path, server.port, rows).spawn().finish()
    assert server.names == ["work"] * calls
    assert game.totals.paths.get("script", 0) == errors
    assert not errors or "$params.n is -1" in game.first_error.message


def test_on_error_0_does_not_hide_a_script_fault(play):
    game = play("- {id: 1, op: mine, on_error: 0}", python="@op\ndef mine(robot):\n    1 / 0")
    assert game.totals.paths == {"script": 1}


def test_python_that_swallows_a_lost_connection_does_not_hold_the_process(start, server):
    server.on["work"] = lambda client, request: client.kick()
    python = """
    @op
    def stubborn(robot):
        while True:
            try:
                robot.call("work")
            except Exception:
                pass
    """
    game = start("- {id: 1, op: stubborn}", python=python, robot={"rounds": 2}).finish()
    assert (len(server.clients), game.errors) == (2, {("disconnect", "work"): 2})


def test_steps_that_fail_under_their_own_name_count_their_passes_apart(play):
    python = """
    @op
    def inspect(robot):
        if robot.round == 1:
            raise RowError("wrong")
    """
    rows = """
    - {id: 1, op: send, param: [echo], next: 2}
    - {id: 2, op: expect, param: [echo], next: 3}
    - {id: 3, op: assert, param: {when: above, args: [$robot.round, 0], name: sane}, next: 4}
    - {id: 4, op: inspect}
    """
    totals = play(rows, python=python, robot={"rounds": 4}).totals
    assert totals.passed == {"echo": 4, "sane": 3, "inspect": 2}
    assert {name: tally.count for name, tally in totals.requests.items()} == {
        "sane": 1,
        "inspect": 1,
    }

from fractions import Fraction
from random import Random

import numpy as np
import pytest

from robots.ai import RUNNING, SUCCESS, Leaves, build_tree, load_rules, load_trees
from robots.ai.graph import tree_graph
from robots.files import Document, InputError, Problems
from tests.ai.guard import Guard, leaves


@pytest.fixture
def tree(write):
    """The node stands on line 3."""

    def tree(node, params="{x: null, y: null}", leaves=leaves):
        return load_trees(write(f"params: {params}\ntrees:\n  main: {node}"), leaves)["main"]

    return tree


def play(source, params=None):
    guard, random = Guard(needs={"food": 1}), Random(5)
    brain = source.start(guard, random, params=params)
    return [brain.tick(now) for now in range(40)], guard.diary, random.random()


def mistake(call, *args, **named):
    with pytest.raises(InputError) as caught:
        call(*args, **named)
    (problem,) = caught.value.problems
    return f"{problem.location.line}: {problem.message}"


@pytest.mark.parametrize(
    "node, values",
    [
        ("{wait: $params.x}", [0.45, "3s", "1s..4s"]),
        ("{wait: $params.x..9s}", [1, 8]),
        ("{wait: [1, $params.x]}", [1, 8]),
        ("{chance: {p: $params.x, do: succeed}}", [0, 0.3, "80%"]),
        ("{cooldown: {time: $params.x, do: succeed}}", [0, 5]),
        ("{timeout: {time: $params.x, do: sleep}}", [2, 5]),
        ("{repeat: {times: $params.x, do: {say: a}}}", [1, 3.0]),
        ("{retry: {times: $params.x, do: {botch: a}}}", [1, 3]),
        ("{parallel: {need: $params.x, do: [succeed, sleep]}}", [1, 2]),
        ("{random: [{weight: $params.x, do: {say: a}}, {do: {say: b}}]}", [0, 4]),
        ("{utility: [{score: $params.x, do: {say: a}}, {score: {need: food}, do: {say: b}}]}", [0.5, 2]),
        ("{utility: [{score: 1, weight: $params.x, do: {say: a}}, {score: 1, do: {say: b}}]}", [0.5, 2]),
        ("{say: {word: a, times: $params.x}}", [1, 2]),
        ("{say: [$params.x, 2]}", ["a", "b"]),
    ],
)
def test_a_parameter_does_what_the_same_value_does_in_the_file(tree, node, values):
    shared = tree(node)
    games = [play(shared, {"x": value, "unused": 1}) for value in values]
    assert games == [play(tree(node.replace("$params.x", str(value)))) for value in values]
    assert games[0] != games[-1]


@pytest.mark.parametrize(
    "rule, values",
    [
        ("trigger: {every: $params.x}", [2, "5s"]),
        ("trigger: {after: $params.x}", [2, 5]),
        ("trigger: {becomes: {chance: {p: $params.x, do: succeed}}}", [0.5, 1]),
        ("trigger: tick, chance: $params.x", [0.2, 1]),
        ("trigger: tick, cooldown: $params.x", [2, 5]),
        ("trigger: tick, times: $params.x", [2, 5]),
        ("trigger: tick, priority: $params.x", [-1, 1]),
        ("trigger: tick, condition: {chance: {p: $params.x, do: succeed}}", [0.2, 1]),
    ],
)
def test_rules_take_parameters_too(write, rule, values):
    def book(rule):
        rules = f"[{{{rule}, action: succeed}}, {{trigger: tick, action: succeed}}]"
        return load_rules(write(f"params: {{x: null}}\nrules: {rules}"), leaves)

    shared = book(rule)
    games = [play(shared, {"x": value}) for value in values]
    assert games == [play(book(rule.replace("$params.x", str(value)))) for value in values]
    assert games[0] != games[-1]


def test_owners_keep_the_values_that_they_started_with(tree):
    shared, params = tree("{wait: $params.x}"), {"x": 1}
    quick, twin = (shared.start(Guard(), Random(1), params=params) for _ in range(2))
    params["x"] = 3
    slow = shared.start(Guard(), Random(1), params=params)
    assert [quick.tick(0), slow.tick(0), twin.tick(1)] == [RUNNING] * 3
    assert [quick.tick(1), slow.tick(1), twin.tick(1)] == [SUCCESS, RUNNING, RUNNING]


def test_each_owner_gets_its_own_copy_of_a_list(tree):
    mine = Leaves()
    mine.action(lambda guard, deck: guard.diary.append(deck.pop()), name="draw")
    shared, params, guard = tree("{draw: $params.x}", leaves=mine), {"x": ["a", "b"]}, Guard()
    for _ in range(2):
        shared.run(guard, Random(1), params=params)
    assert guard.diary == ["b", "b"]
    assert params == {"x": ["a", "b"]}


def test_a_level_is_compiled_once(tree):
    shared = tree("{wait: $params.x}")
    levels = [shared.with_params({"x": x}) for x in (0.5, np.float32(0.5), Fraction(1, 2), 2)]
    assert [level is levels[0] for level in levels] == [True, True, True, False]


def test_a_default_serves_until_a_value_is_given(tree, guard):
    shared = tree("{say: '${params.x} for $$${params.y}'}", "{x: tea, y: 2, never_used: null}")
    for params in (None, {"y": 0}):
        shared.run(guard, Random(1), params=params)
    assert guard.diary == ["tea for $2", "tea for $0"]


def test_a_parameter_is_seconds_beside_an_end_in_another_unit(tree):
    assert "runs backwards" in mistake(tree("{wait: $params.x..500ms}").with_params, {"x": 0.6})


def test_a_subtree_from_another_file_has_the_owners_values_and_its_own_defaults(tree, guard):
    greet = tree("[{say: $params.x}, {say: $params.y}]", "{x: hi, y: there}")
    document = Document("made", [{"subtree": "greet"}, {"say": "$params.y"}])
    both = build_tree(document, leaves, Problems(), subtrees={"greet": greet}, params={"y": "all"})
    both.run(guard, Random(1), params={"x": "bye"})
    assert guard.diary == ["bye", "there", "all"]


@pytest.mark.parametrize(
    "node, params, message",
    [
        ("{wait: $params.x}", None, '"x" is not given, and has no default'),
        ("{wait: $params.x}", {"x": None}, '"x" is given with no value'),
        ("{wait: $params.x}", 1.1, 'a mapping such as {"x": ...}, not 1.1'),
        ("{wait: $params.x}", {"x": -1}, "$params.x is -1"),
        ("{wait: $params.x}", {"x": float("nan")}, "$params.x is nan"),
        ("{chance: {p: $params.x, do: sleep}}", {"x": 1.5}, "30%. Here $params.x is 1.5"),
        ("{repeat: {times: $params.x, do: sleep}}", {"x": 2.5}, "whole number, not 2.5"),
        ("[{repeat: {times: $params.x, do: sleep}}]", {"x": 10**7}, "Lower `times`. Here $params.x is"),
        ("{parallel: {need: $params.x, do: [sleep]}}", {"x": 2}, "of only 1 children. Here $params.x is 2"),
        ("{random: [{weight: $params.x, do: sleep}]}", {"x": -1}, "$params.x is -1"),
        (
            "{random: [{weight: $params.x, do: sleep}, {weight: $params.y, do: sleep}]}",
            {"x": 0, "y": 0},
            "is 0. Here $params.x is 0 and $params.y is 0",
        ),
        ("{say: [a, $params.x]}", {"x": "often"}, '$params.x is "often"'),
        ("{say: '${params.x} gold'}", {"x": np.nan}, "finite number. Here $params.x is nan"),
    ],
)
def test_a_wrong_value_is_refused_at_the_start(tree, guard, node, params, message):
    found = mistake(tree(node).start, guard, Random(1), params=params)
    assert found.startswith("3: ")
    assert message in found


def test_a_misspelt_key_does_not_fall_back_to_the_default(tree):
    shared = tree("{wait: $params.reaction}", "{reaction: 1, reactions: 2}")
    assert '"reaction" is not given, but "reactoin" is' in mistake(shared.with_params, {"reactoin": 2})
    for params in ({"reactions": 5}, {"reaction_spread": 5}, {"reaction": 1, "reactoin": 5}):
        assert play(shared, params) == play(shared)


@pytest.mark.parametrize(
    "node, params, message",
    [
        ("{wait: $params.raection}", "{reaction: 1}", 'is not in `params`. Did you mean "reaction"?'),
        ("{say: $word}", "{word: hi}", 'Did you mean "$params.word"?'),
        ("{chance: {p: $params.x, do: sleep}}", "{x: 30}", "$params.x is 30 by default"),
        ("{cooldown: {time: $params.x, do: sleep, tiem: 1}}", "{x: 1}", 'unknown key "tiem"'),
        ("{wait: $params.x}", "null", "list the names under `params:`"),
    ],
)
def test_a_mistake_in_the_file_is_found_at_load(tree, node, params, message):
    found = mistake(tree, node, params)
    assert found.startswith("3: ")
    assert message in found


@pytest.mark.parametrize("rule", ["trigger: {event: $params.x}", "trigger: tick, phase: $params.x"])
def test_events_and_phases_are_not_parameters(write, rule):
    path = write(f"params: {{x: a}}\nrules: [{{{rule}, action: sleep}}]")
    assert "the same for every owner" in mistake(load_rules, path, leaves)


def test_traces_and_uses_show_the_values(tree, guard):
    shared = tree("{chance: {p: $params.x, do: {say: $params.y}}}")
    level = shared.with_params({"x": 1, "y": "hi"})
    assert [use.params for use in (*shared.uses, *level.uses)] == [{"word": "$params.y"}, {"word": "hi"}]
    assert str(level.start(guard, Random(1)).explain(0)).splitlines() == [
        "chance p=$params.x (1): success",
        "  say $params.y (hi): success",
    ]


def test_a_graph_shows_the_names(write):
    path = write("""
        params: {pace: 2s, greed: null}
        rules:
          - {trigger: {every: $params.pace}, action: {random: [{weight: $params.greed, do: loot}]}}
        """)
    graph = tree_graph(path)
    assert {"rule 1: every $params.pace", "params: pace=2s, greed"} < {node.label for node in graph.nodes}
    assert "weight $params.greed" in [edge.label for edge in graph.edges]

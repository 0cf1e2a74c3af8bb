from pathlib import Path
from random import Random

import pytest

from robots.ai import Leaves, load_rules, load_trees
from robots.ai.graph import is_tree_file, tree_graph
from robots.files import InputError, load_yaml
from tests.ai.guard import leaves


@pytest.mark.parametrize(
    "node, message",
    [
        ("{sequense: [sleep]}", 'there is no node "sequense". Did you mean "sequence"?'),
        ("slep", 'Did you mean "sleep"?'),
        ("{say: {wrod: hi}}", '"say" takes word, times, not "wrod". Did you mean "word"?'),
        ("say", '"say" needs word.'),
        ("{say: [hi, often]}", 'should be a whole number, not "often"'),
        ("{sleep: 3}", '"sleep" takes no parameters, but is given 1.'),
        ("{say: a, botch: b}", "this has the keys say, botch."),
        ("{selector: []}", "at least one entry"),
        ("selector", "needs something after it"),
        ("{fail: 1}", "takes nothing"),
        ("42", "a node is a name"),
        ("{need: food}", '"need" is a score'),
        ("{utility: [{score: sleep, do: sleep}]}", 'there is no score "sleep"'),
        ("{random: [{weight: 0, do: sleep}]}", "every weight"),
        ("{random: [{weight: -1, do: sleep}]}", "greater than or equal to 0"),
        ("{chance: {p: 30, do: sleep}}", "such as 0.3 or 30%"),
        ("{cooldown: {tiem: 3, do: sleep}}", 'Did you mean "time"?'),
        ("{parallel: {need: 3, do: [sleep]}}", "3 successes of only 1"),
        ("{subtree: mian}", 'Did you mean "main"?'),
        ("{subtree: main}", "main -> main"),
        ("{repeat: {times: 9999, do: {repeat: {times: 9999, do: sleep}}}}", "1,000,000 steps"),
    ],
)
def test_a_mistake_is_found_at_load(tree, node, message):
    with pytest.raises(InputError) as caught:
        tree(node)
    (problem,) = caught.value.problems
    assert message in problem.message
    assert problem.location.line == 2


def test_every_mistake_is_reported_on_its_own_line(write):
    path = write("""
        trees:
          main:
            - slep
            - say:
                word: hi
                times: x
        """)
    with pytest.raises(InputError) as caught:
        load_trees(path, leaves)
    assert [problem.location.line for problem in caught.value.problems] == [3, 6]


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize("copies, count", [(2, 40), (1, 3000)])
def test_subtrees_that_multiply_or_nest_without_end_are_refused(write, order, copies, count):
    lines = [f"  t{n}: [{f'{{subtree: t{n + 1}}}, ' * copies}]\n" for n in range(count)]
    with pytest.raises(InputError, match="is over"):
        load_trees(write("trees:\n" + "".join(order(lines)) + f"  t{count}: sleep"), leaves)


def test_a_file_of_the_first_release_makes_the_decisions_that_it_made_there(guard):
    path = Path(__file__).with_name("format_1.yaml")
    mind = load_trees(path, leaves)["main"].start(guard, Random(4))
    for now in range(12):
        mind.tick(now)
    assert guard.diary == ["$params.word", "to gate", "at gate"] * 3 + ["$$5"]
    agent = load_rules(path, leaves).start(guard, Random(4))
    assert [now for now in range(20) if agent.tick(now)] == [2, 4, 6, 8, 10, 12]
    assert guard.diary[-1] == "${params.word}"


def test_a_newer_format_is_refused(write):
    with pytest.raises(InputError, match="format 2"):
        load_trees(write("format: 2\nforests: {}"), leaves)


def test_uses_list_checked_parameters(tree):
    assert [(use.name, use.params) for use in tree("[{say: [hi, '2']}, {wait: 1}, sleep]").uses] == [
        ("say", {"word": "hi", "times": 2}),
        ("sleep", {}),
    ]


def test_a_leaf_that_cannot_work_is_refused_when_offered():
    async def wait_for(owner): ...

    def watch(owner):
        yield

    for function in (wait_for, watch, lambda: True):
        with pytest.raises(TypeError):
            Leaves().condition(function)


def test_a_graph_needs_no_leaves(write):
    path = write("""
        trees:
          main: {selector: [{subtree: fight}, {roam: {radius: 3}}]}
          fight: {not: scared}
        rules:
          - {name: roar, trigger: {every: 5}, action: {subtree: fight}}
        """)
    graph = tree_graph(path)
    labels = {node.id: node.label for node in graph.nodes}
    assert is_tree_file(load_yaml(path))
    assert {(labels[edge.source], edge.label, labels[edge.target]) for edge in graph.edges} == {
        ("main", "", "selector"),
        ("selector", "1", "fight"),
        ("selector", "2", "roam radius=3"),
        ("fight", "", "not"),
        ("not", "", "scared"),
        ("roar: every 5s", "action", "fight"),
    }

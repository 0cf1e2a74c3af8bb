from collections import Counter
from datetime import timedelta
from decimal import Decimal
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robots.ai import FAILURE, RUNNING, SUCCESS, Leaves, build_tree, load_trees
from robots.files import Document, Problems
from tests.ai.guard import Guard, leaves


def ticks(mind, *times):
    return [mind.tick(now) for now in times]


def test_a_sequence_stops_at_its_first_failure(mind, guard):
    assert mind("[{say: a}, {botch: b}, {say: c}]").tick(0) is FAILURE
    assert guard.diary == ["a", "b"]


def test_a_selector_stops_at_its_first_success(mind, guard):
    assert mind("{selector: [{botch: a}, {say: b}, {say: c}]}").tick(0) is SUCCESS
    assert guard.diary == ["a", "b"]


@pytest.mark.parametrize("kind, first", [("sequence", "say"), ("selector", "botch")])
def test_a_running_child_is_resumed_and_then_the_list_starts_afresh(mind, guard, kind, first):
    brain = mind(f"{{{kind}: [{{{first}: a}}, {{walk: gate}}]}}")
    assert ticks(brain, 0, 1, 2) == [RUNNING, SUCCESS, RUNNING]
    assert guard.diary == ["a", "to gate", "at gate", "a", "to gate"]


def test_a_reactive_selector_drops_its_walk_for_an_alarm(mind, guard):
    brain = mind("{reactive_selector: [[{sees: thief}, {say: alarm}], {walk: [gate, 9]}]}")
    brain.tick(0)
    guard.facts.add("thief")
    assert brain.tick(1) is SUCCESS
    assert guard.diary == ["to gate", "alarm", "stop gate"]


def test_a_reactive_sequence_halts_when_its_condition_ends(mind, guard):
    guard.facts.add("night")
    brain = mind("{reactive_sequence: [{sees: night}, sleep]}")
    assert ticks(brain, 0, 1) == [RUNNING, RUNNING]
    guard.facts.clear()
    assert ticks(brain, 2, 3) == [FAILURE, FAILURE]
    assert guard.diary == ["wake"]


def test_parallel_does_not_rerun_a_finished_child(mind, guard):
    assert ticks(mind("{parallel: [{say: a}, {walk: gate}]}"), 0, 1) == [RUNNING, SUCCESS]
    assert guard.diary == ["a", "to gate", "at gate"]


@pytest.mark.parametrize("need, arrives, status", [(1, "true", SUCCESS), (2, "false", FAILURE)])
def test_parallel_halts_the_rest_once_decided(mind, guard, need, arrives, status):
    brain = mind(f"{{parallel: {{need: {need}, do: [sleep, {{walk: [gate, 2, {arrives}]}}]}}}}")
    assert ticks(brain, 0, 1) == [RUNNING, status]
    assert guard.diary == ["to gate", "at gate", "wake"]


def test_random_follows_its_weights(mind, guard):
    options = "[{weight: 3, do: {say: a}}, {do: {say: b}}, {weight: 0, do: {say: c}}]"
    ticks(mind(f"{{random: {options}}}"), *range(4000))
    counts = Counter(guard.diary)
    assert counts["a"] == pytest.approx(3000, abs=4 * 27.4)
    assert counts["c"] == 0


def test_random_tries_each_option_once_before_failing(mind, guard):
    assert mind("{random: [{do: {botch: a}}, {do: {botch: b}}]}").tick(0) is FAILURE
    assert sorted(guard.diary) == ["a", "b"]


def test_utility_goes_by_weighted_score_and_skips_the_worthless(mind, guard):
    guard.needs = {"food": 3, "rest": 2}
    brain = mind(
        "{utility: [{score: {need: food}, do: {botch: eat}}, {score: {need: fun}, do: {say: play}},"
        " {score: {need: rest}, weight: 2, do: {botch: nap}}, {score: 0.5, do: {botch: idle}}]}"
    )
    assert brain.tick(0) is FAILURE
    assert guard.diary == ["nap", "eat", "idle"]


def test_if_keeps_to_the_branch_that_it_took(mind, guard):
    brain = mind("{if: {condition: {sees: thief}, then: {say: alarm}, else: {walk: gate}}}")
    brain.tick(0)
    guard.facts.add("thief")
    ticks(brain, 1, 2)
    assert guard.diary == ["to gate", "at gate", "alarm"]


@pytest.mark.parametrize(
    "node, statuses",
    [
        ("{not: succeed}", "FF"),
        ("{not: {walk: [gate, 2, false]}}", "RS"),
        ("{optional: fail}", "SS"),
        ("{once: {walk: gate}}", "RSFF"),
        ("{if: {condition: fail, then: succeed}}", "F"),
        ("{wait: 2s}", "RRSR"),
        ("{cooldown: {time: 3s, do: succeed}}", "SFFSF"),
        ("{timeout: {time: 2s, do: sleep}}", "RRFR"),
        ("{repeat: {times: 2, do: {walk: gate}}}", "RRS"),
        ("{repeat: {do: succeed}}", "RRR"),
        ("{repeat: {do: fail}}", "F"),
        ("{retry: {times: 3, do: {walk: [gate, 2, false]}}}", "RRRF"),
        ("{retry: {do: succeed}}", "S"),
        ("{chance: {p: 0%, do: succeed}}", "FFF"),
        ("{chance: {p: 1, do: succeed}}", "SSS"),
    ],
)
def test_decorators_tick_by_tick(mind, node, statuses):
    assert "".join(status.name[0] for status in ticks(mind(node), *range(len(statuses)))) == statuses


def test_chance_is_drawn_once_for_a_long_action(mind, guard):
    ticks(mind("{chance: {p: 50%, do: {walk: [gate, 3]}}}"), *range(3000))
    arrivals = guard.diary.count("at gate")
    assert arrivals == pytest.approx(3000 / 4, rel=0.1)


def test_a_wait_is_not_stretched_by_rounding(mind):
    assert ticks(mind("{wait: 1s}"), 0, sum([0.1] * 10)) == [RUNNING, SUCCESS]


def test_a_range_of_waits_is_drawn_once_for_each_wait(mind):
    brain, due = mind("{wait: 1s..3s}"), Random(1).uniform(1, 3)
    assert ticks(brain, 0, due - 0.001, due) == [RUNNING, RUNNING, SUCCESS]


class Refusal:
    def __bool__(self):
        return False


NOTHING = [0, 0.0, Decimal(0), timedelta(), "", b"", [], {}, set(), np.int64(0), np.float32(0), np.zeros(2)]


@pytest.mark.parametrize(
    "result, status",
    [(result, SUCCESS) for result in (*NOTHING, None, True, np.True_, 7, Guard())]
    + [(result, FAILURE) for result in (False, np.False_, np.array(False), FAILURE, Refusal())],
)
def test_an_action_fails_only_when_it_says_no(guard, result, status):
    def steps(guard):
        yield from ()
        return result

    mine = Leaves()
    mine.action(steps)
    mine.action(lambda guard: result, name="plain")
    mine.action(lambda guard, mind: result, name="mindful")
    mine.action(lambda guard: result, name="haltable", on_halt=print)
    trees = [build_tree(Document("made", name), mine, Problems()) for name in mine]
    assert [tree.run(guard, Random(1)) for tree in trees] == [status] * 4


@pytest.mark.parametrize("result, status", [(0, FAILURE), ([], FAILURE), (None, FAILURE), (2, SUCCESS)])
def test_a_condition_goes_by_truth(guard, result, status):
    mine = Leaves()
    mine.condition(lambda guard: result, name="enemies")
    assert build_tree(Document("made", "enemies"), mine, Problems()).run(guard, Random(1)) is status


def test_a_halt_does_not_end_a_cooldown(mind):
    brain = mind("{cooldown: {time: 5s, do: succeed}}")
    brain.tick(0)
    brain.halt()
    assert ticks(brain, 4, 5) == [FAILURE, SUCCESS]


def test_owners_of_one_tree_share_nothing(tree):
    shared, early, late = tree("{walk: gate}"), Guard(), Guard()
    minds = [shared.start(owner, Random(1)) for owner in (early, late)]
    assert [mind.tick(0) for mind in minds] == [RUNNING, RUNNING]
    assert early.diary == late.diary == ["to gate"]


def test_run_halts_what_is_left_running(tree, guard):
    assert tree("sleep").run(guard, Random(1)) is RUNNING
    assert guard.diary == ["wake"]


def test_each_use_of_a_subtree_has_its_own_state(write, guard):
    text = "trees:\n  main: [{subtree: greet}, {subtree: greet}]\n  greet: {once: {say: hi}}"
    load_trees(write(text), leaves)["main"].run(guard, Random(1))
    assert guard.diary == ["hi", "hi"]


def test_a_leaf_shadows_a_built_in_node(write, guard):
    mine = Leaves(leaves)
    mine.action(lambda guard, turns: guard.diary.append(turns), name="wait")
    assert load_trees(write("trees: {main: {wait: 3}}"), mine)["main"].run(guard, Random(1)) is SUCCESS
    assert guard.diary == [3]
    assert "wait" not in leaves


def test_a_trace_tells_why(mind, guard):
    guard.needs = {"food": 2}
    trace = mind(
        "{selector: [{label: alarm, sequence: [{sees: thief}, sleep]},"
        " {utility: [{score: {need: food}, do: {walk: {to: inn}}}]}]}"
    ).explain(0)
    assert trace.status is RUNNING
    assert str(trace).splitlines() == [
        "selector: running",
        "  alarm (sequence): failure",
        "    sees thief: failure",
        "  utility: running",
        "    need food: 2",
        "    walk to=inn: running",
    ]


def parents(child):
    children = st.lists(child, min_size=1, max_size=3)
    lists = ["sequence", "selector", "reactive_sequence", "reactive_selector", "parallel"]
    wrappers = [("timeout", "time"), ("cooldown", "time"), ("repeat", "times"), ("retry", "times")]
    return st.one_of(
        st.builds(lambda kind, nodes: {kind: nodes}, st.sampled_from(lists), children),
        st.builds(lambda how, node: {how[0]: {how[1]: 2, "do": node}}, st.sampled_from(wrappers), child),
        children.map(lambda nodes: {"random": [{"do": node} for node in nodes]}),
        children.map(lambda nodes: {"parallel": {"need": 1, "do": nodes}}),
        st.builds(lambda a, b, c: {"if": {"condition": a, "then": b, "else": c}}, child, child, child),
        child.map(lambda node: {"chance": {"p": 0.6, "do": node}}),
        child.map(lambda node: {"not": node}),
    )


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.recursive(st.sampled_from(["work", "work", "succeed", "fail"]), parents, max_leaves=12))
def test_no_action_is_left_behind_and_explaining_changes_nothing(node):
    busy = Leaves()

    @busy.action
    def work(jobs, *, mind):
        jobs.append(job := object())
        try:
            while mind.random.random() < 0.6:
                yield
            return mind.random.random() < 0.5
        finally:
            jobs.remove(job)

    tree = build_tree(Document("made", node), busy, Problems())
    plain, explained = tree.start([], Random(3)), tree.start([], Random(3))
    for now in range(25):
        status = plain.tick(now)
        assert status is (explained.explain(now).status if now % 2 else explained.tick(now))
        assert status is RUNNING or not plain.owner
    plain.halt()
    assert not plain.owner

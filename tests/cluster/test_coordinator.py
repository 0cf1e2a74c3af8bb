from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from robots.behaviour.coordination import TypeShare
from robots.cluster.assignment import Assigner
from robots.cluster.coordinator import Coordinator


def assignment(coordinator, worker, ticket):
    [(_, (_, _, answer))] = coordinator.handle(worker, [ticket, 0, "join"])
    return answer[1]


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.floats(0.1, 10), min_size=1, max_size=3), st.integers(1, 300))
def test_the_mix_is_within_one_robot_of_the_weights(weights, robots):
    assigner = Assigner([TypeShare(str(number), weight) for number, weight in enumerate(weights)])
    counts = Counter(assigner.assignment(index).type for index in range(robots))
    for number, weight in enumerate(weights):
        assert abs(counts[str(number)] - robots * weight / sum(weights)) <= 1 + 1e-9


def test_parties_are_whole_and_weights_count_robots():
    assigner = Assigner([TypeShare("raider", 1, 5), TypeShare("solo", 1)])
    assignments = [assigner.assignment(index) for index in range(100)]
    raiders = Counter(assignment.party for assignment in assignments if assignment.type == "raider")
    assert list(raiders.values()) == [5] * 10


def test_a_lost_workers_indexes_are_used_again_and_no_others():
    coordinator = Coordinator([TypeShare("bot", 1)])
    assert [assignment(coordinator, worker, ticket) for ticket in range(2) for worker in "ab"] == [0, 1, 2, 3]
    coordinator.worker_lost("b")
    assert coordinator.handle("b", [0, 0, "leave", True]) == []
    assert [assignment(coordinator, "c", ticket) for ticket in range(3)] == [1, 3, 4]


def test_newcomers_wait_for_the_accounts_of_robots_that_are_logging_out():
    coordinator = Coordinator([TypeShare("bot", 1)], accounts=["ann", "bob"])
    assert [assignment(coordinator, "a", ticket) for ticket in range(2)] == [0, 1]
    coordinator.handle("a", [1, 0, "leaving"])
    # The first of these is taken away again while it waits.
    for request in ([0, 0, "join"], [0, 0, "leave", True], [1, 0, "join"]):
        assert coordinator.handle("b", request) == []
    [(worker, (ticket, _, answer))] = coordinator.handle("a", [1, 0, "leave", True])
    assert (worker, ticket, answer[1]) == ("b", 1, 1)
    assert assignment(coordinator, "b", 2) == 2


def test_a_robot_that_finished_keeps_its_index():
    coordinator = Coordinator([TypeShare("bot", 1)])
    assignment(coordinator, "a", 0)
    coordinator.handle("a", [0, 0, "leave", False])
    assert assignment(coordinator, "a", 1) == 1


def test_a_lost_worker_frees_partners_at_a_barrier():
    coordinator = Coordinator([TypeShare("bot", 1, 2)])
    for worker in "ab":
        assignment(coordinator, worker, 0)
        coordinator.handle(worker, [0, 1, "ready", "raid"])
    assert coordinator.handle("a", [0, 2, "arrive", "gate"]) == []
    assert coordinator.worker_lost("b") == [("a", [0, 2, ["broken"]])]

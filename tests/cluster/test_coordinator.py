from collections import Counter
from itertools import islice

from hypothesis import given, settings
from hypothesis import strategies as st

from robots.behaviour.coordination import TypeShare
from robots.cluster.assignment import LowestFree, NewFirst, assignments
from robots.cluster.coordinator import Coordinator


def for_users(accounts=None, party=1):
    types = [TypeShare("bot", 1, party)]
    return Coordinator(types, LowestFree(types, accounts))


def for_arrivals(max_users, accounts=None, party=1):
    types = [TypeShare("bot", 1, party)]
    return Coordinator(types, NewFirst(types, max_users, accounts))


def assignment(coordinator, worker, ticket):
    [(_, (_, _, answer))] = coordinator.handle(worker, [ticket, 0, "join"])
    return answer[1] if answer[0] == "ok" else answer[0]


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.floats(0.1, 10), min_size=1, max_size=3), st.integers(1, 300))
def test_the_mix_is_within_one_robot_of_the_weights(weights, robots):
    types = [TypeShare(str(number), weight) for number, weight in enumerate(weights)]
    counts = Counter(each.type for each in islice(assignments(types), robots))
    for number, weight in enumerate(weights):
        assert abs(counts[str(number)] - robots * weight / sum(weights)) <= 1 + 1e-9


def test_parties_are_whole_and_weights_count_robots():
    first = islice(assignments([TypeShare("raider", 1, 5), TypeShare("solo", 1)]), 100)
    raiders = Counter(assignment.party for assignment in first if assignment.type == "raider")
    assert list(raiders.values()) == [5] * 10


def test_a_lost_workers_indexes_are_used_again_and_no_others():
    coordinator = for_users()
    assert [assignment(coordinator, worker, ticket) for ticket in range(2) for worker in "ab"] == [0, 1, 2, 3]
    coordinator.worker_lost("b")
    assert coordinator.handle("b", [0, 0, "leave", True]) == []
    assert [assignment(coordinator, "c", ticket) for ticket in range(3)] == [1, 3, 4]


def test_newcomers_wait_for_the_accounts_of_robots_that_are_logging_out():
    coordinator = for_users(accounts=2)
    assert [assignment(coordinator, "a", ticket) for ticket in range(2)] == [0, 1]
    coordinator.handle("a", [1, 0, "leaving"])
    # The first of these is taken away again while it waits.
    for request in ([0, 0, "join"], [0, 0, "leave", True], [1, 0, "join"]):
        assert coordinator.handle("b", request) == []
    [(worker, (ticket, _, answer))] = coordinator.handle("a", [1, 0, "leave", True])
    assert (worker, ticket, answer[1]) == ("b", 1, 1)
    assert assignment(coordinator, "b", 2) == 2


def test_a_robot_that_finished_keeps_its_index():
    coordinator = for_users()
    assignment(coordinator, "a", 0)
    coordinator.handle("a", [0, 0, "leave", False])
    assert assignment(coordinator, "a", 1) == 1


def test_a_lost_worker_frees_partners_at_a_barrier():
    coordinator = for_users(party=2)
    for worker in "ab":
        assignment(coordinator, worker, 0)
        coordinator.handle(worker, [0, 1, "ready", "raid"])
    assert coordinator.handle("a", [0, 2, "arrive", "gate"]) == []
    assert coordinator.worker_lost("b") == [("a", [0, 2, ["broken"]])]


def test_each_arrival_is_new_and_max_users_holds_across_workers():
    coordinator = for_arrivals(max_users=2)
    assert [assignment(coordinator, worker, 0) for worker in "abc"] == [0, 1, "full"]
    coordinator.handle("a", [0, 0, "leave", False])
    assert [assignment(coordinator, "c", ticket) for ticket in (1, 2)] == [2, "full"]
    assert coordinator.most_at_once == 2


def test_accounts_come_again_only_when_all_have_played_and_the_longest_gone_first():
    coordinator = for_arrivals(max_users=9, accounts=3)
    assert [assignment(coordinator, "a", ticket) for ticket in range(2)] == [0, 1]
    for ticket in (1, 0):
        coordinator.handle("a", [ticket, 0, "leave", False])
    assert [assignment(coordinator, "a", ticket) for ticket in range(2, 6)] == [2, 1, 0, "full"]


def test_a_party_of_arrivals_comes_again_only_whole():
    coordinator = for_arrivals(max_users=9, accounts=3, party=2)
    assert [assignment(coordinator, "a", ticket) for ticket in range(3)] == [0, 1, "full"]
    coordinator.handle("a", [1, 0, "leave", False])
    assert assignment(coordinator, "a", 3) == "full"
    coordinator.handle("a", [0, 0, "leave", False])
    assert [assignment(coordinator, "a", ticket) for ticket in (4, 5)] == [0, 1]

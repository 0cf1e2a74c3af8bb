from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from robots.cluster.assignment import Casting, Role
from robots.cluster.coordinator import Desk


def seat(desk, worker, ticket):
    [(_, (_, _, answer))] = desk.handle(worker, [ticket, 0, "seat"])
    return answer[1]


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.floats(0.1, 10), min_size=1, max_size=3), st.integers(1, 300))
def test_the_mix_is_within_one_robot_of_the_weights(weights, robots):
    casting = Casting([Role(str(number), weight) for number, weight in enumerate(weights)])
    counts = Counter(casting.seat(index).role for index in range(robots))
    for number, weight in enumerate(weights):
        assert abs(counts[str(number)] - robots * weight / sum(weights)) <= 1 + 1e-9


def test_parties_are_whole_and_weights_count_robots():
    casting = Casting([Role("raider", 1, 5), Role("solo", 1)])
    seats = [casting.seat(index) for index in range(100)]
    raiders = Counter(seat.party for seat in seats if seat.role == "raider")
    assert list(raiders.values()) == [5] * 10


def test_a_lost_workers_indexes_are_used_again_and_no_others():
    desk = Desk([Role("bot", 1)])
    assert [seat(desk, worker, ticket) for ticket in range(2) for worker in "ab"] == [0, 1, 2, 3]
    desk.worker_lost("b")
    assert desk.handle("b", [0, 0, "leave", True]) == []
    assert [seat(desk, "c", ticket) for ticket in range(3)] == [1, 3, 4]


def test_newcomers_wait_for_the_accounts_of_robots_that_are_logging_out():
    desk = Desk([Role("bot", 1)], accounts=["ann", "bob"])
    assert [seat(desk, "a", ticket) for ticket in range(2)] == [0, 1]
    desk.handle("a", [1, 0, "leaving"])
    # The first of these is taken away again while it waits.
    for request in ([0, 0, "seat"], [0, 0, "leave", True], [1, 0, "seat"]):
        assert desk.handle("b", request) == []
    [(worker, (ticket, _, answer))] = desk.handle("a", [1, 0, "leave", True])
    assert (worker, ticket, answer[1]) == ("b", 1, 1)
    assert seat(desk, "b", 2) == 2


def test_a_robot_that_finished_keeps_its_index():
    desk = Desk([Role("bot", 1)])
    seat(desk, "a", 0)
    desk.handle("a", [0, 0, "leave", False])
    assert seat(desk, "a", 1) == 1


def test_a_lost_worker_frees_partners_at_a_barrier():
    desk = Desk([Role("bot", 1, 2)])
    for worker in "ab":
        seat(desk, worker, 0)
        desk.handle(worker, [0, 1, "ready", "raid"])
    assert desk.handle("a", [0, 2, "arrive", "gate"]) == []
    assert desk.worker_lost("b") == [("a", [0, 2, ["broken"]])]

"""Loss and order, from streams whose truth is known."""

import random

import pytest

from robots.metrics.feel import Feel
from robots.metrics.sequence import COPY, NEWEST, PART, STALE, WINDOW, Sequence

EVERY_S = 0.05


def count(numbers, step=None, wrap=None, every_s=None, times=None):
    """Lost, reordered and duplicated. Each push's body is its place in the list, unless it is given."""
    feel, sequence = Feel(), Sequence(step, wrap, every_s)
    for place, number in enumerate(numbers):
        number, body = number if isinstance(number, tuple) else (number, place)
        sequence.add(number, body, times[place] if times else place * EVERY_S, feel)
    return feel.lost, feel.reordered, feel.duplicated


@pytest.mark.parametrize(
    ("numbers", "expected"),
    [
        ([5, 6, 7], (0, 0, 0)),
        ([1, 2, 5, 6], (2, 0, 0)),
        ([1, 2, 4, 3, 5], (0, 1, 0)),
        ([1, 5, 2, 3, 4, 6], (0, 3, 0)),
        ([2, 1, 3], (0, 1, 0)),
        ([(1, "a"), (2, "b"), (2, "b"), (1, "a"), (3, "c")], (0, 0, 2)),
        ([*range(30), 3, 30], (0, 0, 1)),
        ([254, 255, 0, 1], (0, 0, 0)),
        ([65534, 1, 2], (2, 0, 0)),
        ([65534, 0, 65535, 1], (0, 1, 0)),
        ([32766, 32767, -32768, -32766], (1, 0, 0)),
        ([2**32 - 1, 0, 1], (0, 0, 0)),
    ],
)
def test_loss_reordering_and_duplicates(numbers, expected):
    assert count(numbers) == expected


@pytest.mark.parametrize("length", [5, 100, 999, 5000])
def test_a_new_match_that_counts_from_zero_again_loses_nothing(length):
    assert count([*range(length), *range(50)], every_s=EVERY_S) == (0, 0, 0)


def test_a_jump_that_the_time_does_not_allow_is_a_new_match_and_one_that_it_allows_is_loss():
    assert count([1, 2, 503, 504], every_s=EVERY_S) == (0, 0, 0)
    assert count([1, 2, 503, 504], every_s=EVERY_S, times=[0, 0.05, 25.1, 25.15]) == (500, 0, 0)


def test_a_long_silence_may_pass_most_of_a_small_range():
    assert count([10, 210, 211], wrap=256, every_s=EVERY_S, times=[0, 10, 10.05]) == (199, 0, 0)


def test_numbers_that_go_in_steps():
    assert count([0, 2, 4, 8, 10], step=2) == (1, 0, 0)
    assert count([0, 2, 5, 7, 12, 14], step=2.4) == (1, 0, 0)


def test_a_push_that_is_later_than_the_window_stays_lost():
    assert count([0, *range(2, WINDOW + 5), 1, WINDOW + 5]) == (1, 1, 0)


def test_what_each_push_is():
    sequence = Sequence(None, None, None)
    pushes = [(1, "a"), (3, "c"), (3, "more"), (2, "b"), (2, "b")]
    assert [sequence.add(*push, 0.0, Feel()) for push in pushes] == [NEWEST, NEWEST, PART, STALE, COPY]


@pytest.mark.parametrize(
    ("step", "every_s", "pace_s", "seen"),
    [
        (None, EVERY_S, EVERY_S, 2),
        (None, None, EVERY_S, 2),
        (None, EVERY_S, 2 * EVERY_S, None),
        (1, None, 1, None),
    ],
)
def test_an_undeclared_step_is_told_from_losing_every_second_push(step, every_s, pace_s, seen):
    sequence = Sequence(step, None, every_s)
    for place in range(30):
        sequence.add(2 * place, place, place * pace_s, Feel())
    assert sequence.seen_step == seen


@pytest.mark.parametrize("seed", range(40))
def test_any_lossy_and_jittery_link_is_counted_exactly(seed):
    rng = random.Random(seed)
    modulus, step = rng.choice([2**8, 2**16, 2**32]), rng.choice([1, 2])
    first, loss = modulus - rng.randrange(1, 200), rng.uniform(0, 0.3)
    sent = [0, *(tick for tick in range(1, 600) if rng.random() > loss), 600]
    copies = rng.sample(sent[1:], 20)
    arrivals = sorted((tick + rng.uniform(0, 3) * bool(tick), tick) for tick in sent + copies)
    ticks = list(dict.fromkeys(tick for _, tick in arrivals))
    overtaken = sum(tick < max(ticks[:place], default=0) for place, tick in enumerate(ticks))
    numbers = [((first + step * tick) % modulus, tick) for _, tick in arrivals]
    times = [at * EVERY_S for at, _ in arrivals]
    found = count(numbers, step, rng.choice([modulus, None]), EVERY_S, times)
    assert found == (601 - len(sent), overtaken, 20)

"""A push's delay from its stamps."""

import struct

import pytest

from robots.behaviour import stamp_delay
from tests.cluster.delay_rig import Run, stamp


def units(*times):
    return [{"id": number, "t": at and stamp(at)} for number, at in enumerate(times)]


def test_only_the_first_sight_of_an_echoed_stamp_is_a_delay():
    run = Run("t")
    read, other = run.connect(), run.connect()
    read(0.05)
    for at, value in [(0.1, 0), (0.2, None), (0.3, ""), (0.4, -1), (1.03, stamp(1)), (1.08, stamp(1))]:
        read(at, t=value)
    other(1.04, t=stamp(1))
    assert (run.finish().delays_ms, run.untimed, run.errors, run.totals.invalid) == ([30, 40], 0, [], [])


def test_a_late_push_is_a_sample_unless_its_stamp_was_seen():
    run = Run("t")
    read = run.connect()
    for at, made_at in [(1.03, 1.0), (1.13, 1.1), (1.2, 1.05), (1.21, 1.0), (1.22, 1.1)]:
        read(at, t=stamp(made_at))
    assert run.finish().delays_ms == [30, 30, 150]


def test_stamps_from_before_a_connection_or_from_outside_its_states_are_no_delays():
    run = Run("t")
    read = run.connect(at=2)
    read(2.01, t=stamp(1))
    read(2.11, is_measured=False, t=stamp(2.1))
    read(2.16, t=stamp(2.1))
    read(2.23, t=stamp(2.2))
    assert (run.finish().delays_ms, run.untimed) == ([30], 0)


@pytest.mark.parametrize(("made_at", "delays_ms"), [((1, 1, 2.1), [30]), ((2, 2.05, 2.1), [30, 30, 30])])
def test_the_first_stamp_of_a_rhythm_is_a_delay_unless_it_was_standing(made_at, delays_ms):
    run = Run("t", every_s=0.05)
    read = run.connect()
    for at, each in zip((2.03, 2.08, 2.13), made_at, strict=True):
        read(at, t=stamp(each))
    assert run.finish().delays_ms == delays_ms


@pytest.mark.parametrize("form", [str, float, lambda n: f"{n:.14g}", lambda n: str(n).encode()])
def test_a_stamp_may_come_back_as_text_or_a_double(form):
    run = Run("head.t")
    read = run.connect()
    for at in (1.03, 1.08):
        read(at, head={"t": form(stamp(1))})
    assert run.finish().delays_ms == [30]


@pytest.mark.parametrize(
    ("field", "shape"),
    [
        ("u.t", lambda stamps: [{"t": each} for each in stamps]),
        ("u.*.t", lambda stamps: {f"p{number}": {"t": each} for number, each in enumerate(stamps)}),
        ("u.*.1", lambda stamps: [[0, each] for each in stamps]),
        ("u.team.t", lambda stamps: [{"team": [{"t": each}, {}]} for each in stamps]),
        ("u", list),
    ],
)
def test_each_entity_in_a_list_is_timed(field, shape):
    run = Run(field)
    read = run.connect()
    read(0.5, u=shape([0, 0]))
    read(1.03, u=shape([stamp(1), 0]))
    read(1.08, u=shape([stamp(1), stamp(0.9)]))
    read(1.13, u=shape([stamp(1.11), stamp(0.9)]))
    assert run.finish().delays_ms == [20, 30, 180]


def test_entities_that_come_into_view_do_not_bring_their_old_stamps():
    run = Run("units.t")
    read = run.connect()
    read(2.03, units=units(0.5, 2.0))  # It joins a room in which one has stood still.
    read(2.08, units=units(0.5, 2.05, 0.7))  # It walks up to another.
    read(2.13, units=units(0.5, 2.1, 0.7))
    read(2.18, units=units(0.5, 2.15, 0.6))  # One leaves as a third comes.
    read(2.23, units=units(0.5, 2.2, 0.6))
    assert run.finish().delays_ms == [30] * 5


def test_a_list_of_only_what_changed_keeps_its_slow_stamps():
    run = Run("units.t")
    read = run.connect()
    read(1.03, units=units(1.0))
    read(1.08, units=units(1.05, 0.58))
    read(1.13, units=units(1.1))
    assert run.finish().delays_ms == [30, 30, 30, 500]


def test_a_forgotten_stamp_is_not_timed_again_and_a_backlog_still_is(monkeypatch):
    monkeypatch.setattr(stamp_delay, "MAX_REMEMBERED", 4)
    run = Run("t")
    read = run.connect()
    for number in range(1, 21):
        read(number + 40, t=stamp(number))
    read(61, t=stamp(1))
    assert (run.finish(62).delays_ms, run.untimed) == ([40_000] * 20, 1)


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        (lambda n: n // 1000, "in milliseconds"),
        (lambda n: n / 1e6, "in seconds"),
        (lambda n: n * 1000, "in nanoseconds"),
        (lambda n: n % 2**16, "too small"),
        (lambda n: n + 3600 * 10**6, "far in the future"),
        (lambda n: n + 10**6, "its clock is ahead"),
        (lambda n: struct.unpack("f", struct.pack("f", n))[0], "32-bit float"),
        (lambda n: n // 10**6 * 10**6, "whole seconds"),
        (lambda n: f"hunter{n}", "holds text"),
        (lambda n: {"at": n}, "holds a mapping"),
        (lambda n: [[n]], "holds a list"),
        (lambda n: float("nan"), "not a number"),
    ],
)
def test_what_cannot_be_a_stamp_gives_its_cause_and_no_figure(form, cause):
    run = Run("t")
    read = run.connect()
    for at in (1, 1.05, 1.1):
        read(at + 0.03, t=form(stamp(at)))
    assert run.finish().delays_ms == []
    assert cause in run.totals.invalid[0]
    assert run.errors == run.totals.invalid and "hunter" not in run.errors[0]


def test_one_spoilt_stamp_among_many_is_only_counted():
    run = Run("t")
    read = run.connect()
    for number in range(1, 201):
        read(number / 100 + 0.03, t=2**63 if number == 50 else stamp(number / 100))
    assert (run.finish().delays_ms, run.untimed, len(run.errors)) == ([30] * 199, 1, 1)
    assert not run.totals.invalid


def test_a_field_that_no_process_ever_sees_is_named():
    run = Run("units.stmap", processes=2)
    run.connect()(1, units=[{"stamp": stamp(1)}])
    assert run.finish().totals.invalid[0].endswith('the field "units.stmap". Did you mean "stamp"?')

    run = Run("t", processes=2)
    run.connect()(1)
    run.processes[1].connect()(1.03, t=stamp(1))
    assert (run.finish().errors, run.totals.invalid) == ([], [])


def test_a_server_that_never_echoes_is_an_error_that_hides_no_failure():
    run = Run("t")
    run.connect()(1, t=0)
    assert "only 0 or old ones" in run.finish().errors[0] and not run.totals.invalid


def test_the_clocks_error_excuses_an_early_push_and_is_reported():
    run = Run("t", processes=3, error_s=0.004)
    run.connect()(1, t=stamp(1.007))
    assert (run.finish().delays_ms, run.errors) == ([0], [])
    assert run.totals.feel["seen"].clock_error_s == 0.008


def test_the_readers_pause_is_not_the_servers():
    run = Run("t")
    run.processes[0].pause(1.02, 1.5)
    run.connect()(1.5, t=stamp(1))
    assert run.finish().delays_ms == [500]
    assert run.longest_without_pauses_ms < 30


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize(("sender", "longest_ms"), [(1, 20), (2, 530)])
def test_a_pause_in_another_process_excuses_only_the_stamps_that_it_held(first, sender, longest_ms):
    run = Run("t", processes=3)
    made = run.processes[sender].clock.stamp(1.0)
    run.processes[1].pause(1.005, 1.5)
    run.connect()(1.53, t=made)
    run.report(first, 3.0)
    assert run.finish().delays_ms == [530]
    assert run.longest_without_pauses_ms == pytest.approx(longest_ms, abs=1)

import math
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robots.metrics.histogram import BUCKETS, Histogram

durations = st.lists(st.floats(1e-5, 3600), min_size=1, max_size=200)


@settings(derandomize=True, deadline=None)
@given(durations, st.sampled_from(["1", "50", "90", "95", "99", "99.9", "100"]))
def test_percentiles_are_within_half_a_percent_of_the_sample_of_that_rank(samples, percent):
    exact = sorted(samples)[math.ceil(len(samples) * Fraction(percent) / 100) - 1]
    assert Histogram.of(samples).percentile(float(percent)) == pytest.approx(exact, rel=0.005)


@settings(derandomize=True, deadline=None)
@given(durations, durations)
def test_merging_gives_what_one_histogram_of_all_samples_holds(first, second):
    merged, whole = Histogram.of(first), Histogram.of(first + second)
    merged.merge(Histogram.of(second))
    merged.merge(Histogram())
    assert (merged.buckets, merged.count) == (whole.buckets, len(first + second))
    assert (merged.min_s, merged.max_s) == (min(first + second), max(first + second))
    assert merged.total_s == pytest.approx(sum(first + second), abs=1e-8)


def test_one_slow_sample_in_a_thousand_is_beyond_p99_9():
    histogram = Histogram.of([0.001] * 999 + [5.0])
    assert histogram.percentile(99.9) == pytest.approx(0.001, rel=0.005)
    assert histogram.percentile(99.91) == 5.0


def test_no_samples_has_no_percentile():
    assert (Histogram().percentile(50), Histogram().mean_s) == (None, None)


def test_any_durations_fit_in_a_bounded_number_of_buckets():
    histogram = Histogram.of([0.0, *(1e-9 * 1.001**n for n in range(50_000))])
    assert len(histogram.buckets) <= BUCKETS
    assert sum(count for _, count in histogram.values()) == 50_001

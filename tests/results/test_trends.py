import pytest

from robots.metrics.plan import Growth
from robots.verdict.trends import fit_trend


def test_the_first_and_last_values_belong_to_the_times_given_with_them():
    trend = fit_trend([(second, 100 + 2 * second) for second in range(90)], Growth(amount=10))
    assert trend.slope == pytest.approx(2 * 3600)
    assert (trend.first, trend.last) == pytest.approx((100 + 2 * trend.from_s, 100 + 2 * trend.to_s))

"""The scenario's `load.arrivals` key."""

import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from robots.files import Duration, Spec, quote
from robots.files.durations import parse_duration

# Ten times the million players of the largest launch tests; more is a typing mistake.
MAX_USERS = 10_000_000
# A million players in a second.
MAX_RATE_PER_S = 1_000_000
_RATE = re.compile(r"(?P<count>\d+(?:\.\d+)?|\.\d+)\s*(?:(?:/|per\b)\s*(?P<time>.+))?", re.ASCII)


def _per_second(value: Any) -> Any:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    try:
        if not (isinstance(value, str) and (rate := _RATE.fullmatch(value.strip().lower()))):
            raise ValueError
        time = rate["time"] or "s"
        return float(rate["count"]) / parse_duration(f"1{time}" if time.isalpha() else time)
    except (ValueError, ZeroDivisionError):
        raise ValueError(f"{quote(value)} is not a rate. Write it like 20/s, 1200/min or 5/10s.") from None


_Rate = Annotated[
    float,
    Field(ge=0, le=MAX_RATE_PER_S),
    BeforeValidator(_per_second, json_schema_input_type=str | float),
]


class TimedStage(Spec):
    ramp: Duration = 0.0
    hold: Duration = 0.0

    @model_validator(mode="after")
    def _takes_time(self) -> Self:
        if self.ramp + self.hold <= 0:
            raise ValueError("a stage needs a ramp, a hold or both")
        return self


class RateStage(TimedStage):
    """Move evenly to `rate` over `ramp`, then stay there for `hold`. With no ramp it is a spike."""

    rate: _Rate


class ArrivalsSpec(Spec):
    """New players come at a rate, however slow the server is. Each leaves after its `rounds` or `session`."""

    rate: _Rate | None = None
    """A steady rate, such as 20/s or 1200/min."""
    stages: tuple[RateStage, ...] = ()
    """A rate that changes over time, from 0. In place of `rate` and the load's duration."""
    max_users: Annotated[int, Field(ge=1, le=MAX_USERS)] | None = None
    """An arrival is dropped while this many play. By default 10,000 for each load process."""

    @model_validator(mode="after")
    def _has_one_rate(self) -> Self:
        if (self.rate is None) == (not self.stages):
            raise ValueError('arrivals need either "rate" or "stages", but not both')
        if not (self.rate or any(stage.rate for stage in self.stages)):
            raise ValueError("at a rate of 0 nobody arrives")
        return self

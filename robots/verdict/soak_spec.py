"""The `soak` key of a scenario."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator, WithJsonSchema, model_validator

from robots.files import Duration, Spec, quote
from robots.files.disk import MEGABYTE
from robots.metrics.plan import Check, Growth, SoakLimits
from robots.verdict.byte_units import parse_bytes

# Enough points to see a trend at any length, without pestering the server's metrics endpoint.
SAMPLES_PER_RUN = 1000
SAMPLE_EVERY_S = (1.0, 30.0)
# A third of the run leaves time to be noticed; five minutes is longer than any queue should take.
STUCK_AFTER_S = (10.0, 300.0)

_AMOUNT = re.compile(r"(\d{1,15}(?:\.\d+)?) *([a-z%]*)")
_BYTES = {"kb": 2**10, "kib": 2**10, "mb": MEGABYTE, "mib": MEGABYTE, "gb": 2**30, "gib": 2**30}


def _growth(units: Mapping[str, float], example: str) -> PlainValidator:
    def parse(value: object) -> Growth:
        match = _AMOUNT.fullmatch(str(value).strip().lower())
        if match and match[2] == "%":
            return Growth(share=float(match[1]) / 100)
        if match and match[2] in units:
            return Growth(amount=float(match[1]) * units[match[2]])
        raise ValueError(f"{quote(value)} is not an amount of growth. Write it like {example} or 10%.")

    return PlainValidator(parse)


def _points(value: object) -> Growth:
    match = _AMOUNT.fullmatch(str(value).strip())
    if not match or match[2] != "%" or float(match[1]) > 100:
        raise ValueError(f"{quote(value)} is not a growth of loss. Write it in percentage points, like 1%.")
    return Growth(amount=float(match[1]) / 100)


def _byte_rate(value: object) -> Growth:
    text = str(value).strip()
    if (match := _AMOUNT.fullmatch(text)) and match[2] == "%":
        return Growth(share=float(match[1]) / 100)
    amount, is_per_second = parse_bytes(text)
    if not is_per_second:
        raise ValueError(f"this is bytes a second. Write {text}/s.")
    return Growth(amount=amount)


_SCHEMA = WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "number"}]})
_Size = Annotated[Any, _growth(_BYTES, "20MB"), _SCHEMA]
_Count = Annotated[Any, _growth({"": 1}, "50"), _SCHEMA]
_Time = Annotated[Any, _growth({"ms": 0.001, "s": 1}, "5ms"), _SCHEMA]
_Points = Annotated[Any, PlainValidator(_points), _SCHEMA]
_ByteRate = Annotated[Any, PlainValidator(_byte_rate), _SCHEMA]


def _within(value: float, bounds: tuple[float, float]) -> float:
    return min(max(value, bounds[0]), bounds[1])


class SoakSpec(Spec):
    """What `sparring soak` counts as a finding."""

    warmup: Duration | None = None
    """Left out of the trends. Default: a fifth of the run, at most 30 minutes."""
    require: tuple[Check, ...] = ()
    """Checks that make the run invalid if they have too little data."""
    ignore: tuple[Check, ...] = ()
    """Checks that are not made."""
    memory_growth: _Size = Field(default_factory=lambda: Growth(5 * MEGABYTE, 0.02))
    """The least growth of memory that is a leak, like 20MB or 10%. Default: 5MB and 2%."""
    descriptor_growth: _Count = Field(default_factory=lambda: Growth(10, 0.01))
    """The least growth of open descriptors that is a leak. Default: 10 and 1%."""
    gauge_growth: _Count = Field(default_factory=lambda: Growth(10, 0.1))
    """The least growth of a gauge that is a finding. Default: 10 and 10%."""
    latency_growth: _Time = Field(default_factory=lambda: Growth(0.005, 0.3))
    """The least growth of latency that is drift. Default: 5ms and 30%."""
    gap_growth: _Time = Field(default_factory=lambda: Growth(0.005, 0.3))
    """The least growth of the gaps between pushes that is drift. Default: 5ms and 30%."""
    delay_growth: _Time = Field(default_factory=lambda: Growth(0.005, 0.3))
    """The least growth of the delay of pushes that is drift. Default: 5ms and 30%."""
    loss_growth: _Points = Field(default_factory=lambda: Growth(0.005, 0.3))
    """The least growth of loss that is drift, in percentage points. Default: 0.5%, and 30% of the loss."""
    traffic_growth: _ByteRate = Field(default_factory=lambda: Growth(256, 0.3))
    """The least growth of a player's bytes a second that is drift. Default: 256B/s and 30%."""
    stall: Annotated[Duration, Field(ge=1)] = 2.0
    """How long the server may leave every request unanswered, in any kind of run."""
    stuck_after: Annotated[Duration, Field(gt=0)] | None = None
    """How long a robot may stay on one row. Default: a third of the run, from 10 s to 5 minutes."""

    @model_validator(mode="after")
    def _check_lists(self) -> Self:
        for check in self.ignore:
            if check in self.require:
                raise ValueError(f"{quote(check)} is both required and ignored.")
            if check == "server_exit":
                raise ValueError('"server_exit" cannot be ignored: a server that exits fails any run.')
        return self

    def limits(self, duration_s: float | None, gauges: Sequence[str] = ()) -> SoakLimits:
        """The settings for a run of this length; None is a run that ends when its robots do."""
        return SoakLimits(
            sample_every_s=_within((duration_s or 0) / SAMPLES_PER_RUN, SAMPLE_EVERY_S),
            stuck_after_s=self.stuck_after
            or (_within(duration_s / 3, STUCK_AFTER_S) if duration_s else STUCK_AFTER_S[1]),
            memory=self.memory_growth,
            descriptors=self.descriptor_growth,
            gauge=self.gauge_growth,
            latency=self.latency_growth,
            gap=self.gap_growth,
            delay=self.delay_growth,
            loss=self.loss_growth,
            traffic=self.traffic_growth,
            warmup_s=self.warmup,
            gauges=tuple(gauges),
            require=self.require,
        )

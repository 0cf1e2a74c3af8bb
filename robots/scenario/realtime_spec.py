"""The keys for streams and pushes."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from robots.behaviour.definitions import MAIN
from robots.files import Spec
from robots.files.specs import Period, Shorthand
from robots.scenario.names import Name, Names

# The loop's timers are no finer.
MIN_STREAM_PERIOD_S = 0.001


def _slow_enough(every_s: float) -> float:
    if every_s < MIN_STREAM_PERIOD_S:
        raise ValueError("a stream sends at most once in 1ms")
    return every_s


class StreamSpec(Spec):
    send: Name
    """The message to send."""
    every: Annotated[Period, AfterValidator(_slow_enough)]
    """The time between two of them."""
    body: Any = None
    """Its body. Its `$values` are read at each send."""
    connection: Name = MAIN
    """The connection to send it on."""
    when: Any = None
    """A condition. A beat is left out unless it holds."""


class SequenceSpec(Spec):
    field: Name
    """The push's field, such as `tick` or `head.frame`; or `seq` for the protocol's own."""
    step: Annotated[float, Field(ge=1, allow_inf_nan=False)] | None = None
    """How much it rises from one push to the next. By default 1."""
    wrap: Annotated[int, Field(ge=4)] | None = None
    """How many numbers there are before they begin again. By default those of its type."""


class KeyDelaySpec(Spec):
    source: Name = Field(alias="from")
    """The message whose sending begins the delay."""
    key: Annotated[Names, Field(min_length=1)] | Annotated[dict[Name, Name], Field(min_length=1)]
    """The fields that both have; or each field of the push, with the sender's field or `$value` for it."""
    within: Period = 5.0
    """How long a message may be on its way. A key that is sent again sooner is not timed."""


class PushSpec(Spec):
    every: Period | None = None
    """The rhythm at which it comes. Its gaps are measured, and a robot is blocked while it stops."""
    sequence: Annotated[SequenceSpec, Shorthand((str, int), lambda field: {"field": field})] | None = None
    """The field that numbers it, from which loss and reordering are counted."""
    delay: Name | KeyDelaySpec | None = None
    """The field that carries a `$run.stamp`; or a message and a key to time it by."""
    during: Names = ()
    """The states in which it is measured. By default all the time."""
    until: Names = ()
    """Messages, sent or received, after which it is not due until it comes again."""
    keep: Name | None = None
    """Keep the push under this name, in place of the last one."""
    merge: Name | None = None
    """Merge the push into what is kept under this name."""
    source: Name | None = Field(None, alias="from")
    """Take this field of the push instead of all of it."""
    key: Name | None = None
    """With `merge`, the field that tells the items of a list apart."""

    @model_validator(mode="after")
    def _keeps_or_merges(self) -> Self:
        if self.keep and self.merge:
            raise ValueError('give either "keep" or "merge"')
        if not (self.keep or self.merge or self.every or self.sequence or self.delay):
            raise ValueError('give "keep" or "merge", or what to measure: "every", "sequence" or "delay"')
        if self.until and not (self.every or self.sequence):
            raise ValueError('"until" goes with "every" or "sequence"')
        if self.during and not (self.every or self.sequence or self.delay):
            raise ValueError('"during" goes with "every", "sequence" or "delay"')
        if self.source and not (self.keep or self.merge):
            raise ValueError('"from" goes with "keep" or "merge"')
        if self.key and not self.merge:
            raise ValueError('"key" goes with "merge"')
        return self

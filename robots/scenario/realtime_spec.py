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


class PushSpec(Spec):
    every: Period | None = None
    """The rhythm at which it comes. Its gaps are measured, and a robot is blocked while it stops."""
    sequence: Annotated[SequenceSpec, Shorthand((str, int), lambda field: {"field": field})] | None = None
    """The field that numbers it, from which loss and reordering are counted."""
    delay: Name | None = None
    """The field that carries a `$run.stamp`."""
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
        if (self.during or self.until) and not (self.every or self.sequence):
            raise ValueError(f'"{"during" if self.during else "until"}" goes with "every" or "sequence"')
        if self.source and not (self.keep or self.merge):
            raise ValueError('"from" goes with "keep" or "merge"')
        if self.key and not self.merge:
            raise ValueError('"key" goes with "merge"')
        return self

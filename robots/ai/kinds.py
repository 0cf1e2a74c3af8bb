"""The built-in nodes: how each is written, what it does and what compiles it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from robots.ai import composites, decorators
from robots.ai.context import FAILURE, SUCCESS, Compiled
from robots.files import Duration, Spec


def parse_chance(value: Any) -> float:
    text = str(value).strip()
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise ValueError("a chance is a number from 0 to 1 or a percentage, such as 0.3 or 30%")
    return share


Chance = Annotated[float, BeforeValidator(parse_chance)]
Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Score = Annotated[float, Field(allow_inf_nan=False)]
Count = Annotated[int, Field(ge=1)]


class Timed(Spec):
    time: Duration
    do: Any


class Chanced(Spec):
    p: Chance
    do: Any


class Looped(Spec):
    times: Count | None = None
    do: Any


class Parallel(Spec):
    need: Count | None = None
    do: Any


class Branch(Spec):
    condition: Any
    then: Any
    otherwise: Any = Field(None, alias="else")


class Weighted(Spec):
    weight: Weight = 1
    do: Any


class Scored(Weighted):
    score: Any


Shape = Literal["list", "parallel", "options", "branch", "child", "settings", "wait", "subtree", "bare"]


@dataclass(frozen=True)
class Kind:
    shape: Shape
    # Called with a slot number, the compiled children and the node's parameters.
    compile: Callable[..., Compiled]
    summary: str
    spec: type[Spec] | None = None


KINDS: dict[str, Kind] = {
    "sequence": Kind(
        "list",
        partial(composites.resuming, SUCCESS),
        "Runs its children in order until one fails. Resumes at a running child.",
    ),
    "selector": Kind(
        "list",
        partial(composites.resuming, FAILURE),
        "Tries its children in order until one succeeds. Resumes at a running child.",
    ),
    "reactive_sequence": Kind(
        "list",
        partial(composites.reactive, SUCCESS),
        "A sequence that starts again on every tick, and halts a running child that it no longer reaches.",
    ),
    "reactive_selector": Kind(
        "list",
        partial(composites.reactive, FAILURE),
        "A selector that starts again on every tick, and halts a running child that it no longer reaches.",
    ),
    "parallel": Kind(
        "parallel",
        composites.parallel,
        "Ticks every unfinished child. Ends, halting the rest, once `need` (or all) succeed or cannot.",
    ),
    "random": Kind(
        "options",
        composites.weighted_random,
        "Draws an option by `weight`. When it fails, draws again among the rest.",
        Weighted,
    ),
    "utility": Kind(
        "options",
        composites.utility,
        "Tries the options whose `score` times `weight` is above 0, best first, until one does not fail.",
        Scored,
    ),
    "if": Kind(
        "branch",
        composites.branch,
        "Runs `then` when `condition` succeeds, and otherwise `else`. With no `else`, it fails there.",
    ),
    "not": Kind("child", partial(decorators.remap, FAILURE, SUCCESS), "Swaps success and failure."),
    "optional": Kind("child", partial(decorators.remap, SUCCESS, SUCCESS), "Turns failure into success."),
    "once": Kind("child", decorators.cooldown, "Fails for ever after its child has succeeded."),
    "chance": Kind("settings", decorators.chance, "Runs its child with chance `p`, or fails.", Chanced),
    "cooldown": Kind("settings", decorators.cooldown, "Fails for `time` after its child succeeds.", Timed),
    "timeout": Kind("settings", decorators.timeout, "Halts its child and fails after `time`.", Timed),
    "repeat": Kind(
        "settings",
        partial(decorators.loop, SUCCESS),
        "Runs its child until it fails, at most `times` times. With no `times`, once a tick.",
        Looped,
    ),
    "retry": Kind(
        "settings",
        partial(decorators.loop, FAILURE),
        "Runs its child until it succeeds, at most `times` times. With no `times`, once a tick.",
        Looped,
    ),
    "wait": Kind(
        "wait", decorators.wait, "Runs for this long, or for a time drawn from the range, then succeeds."
    ),
    "subtree": Kind("subtree", decorators.subtree, "Runs the tree of this name, with state of its own."),
    "succeed": Kind("bare", partial(decorators.constant, SUCCESS), "Succeeds."),
    "fail": Kind("bare", partial(decorators.constant, FAILURE), "Fails."),
}

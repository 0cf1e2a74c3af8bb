"""The keys of one of `target.gates`."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field

from robots.files import Spec
from robots.files.specs import Shorthand
from robots.metrics.gates import MAX_GATE_NAME_CHARS, MAX_GATES
from robots.scenario.names import Name


class GateSpec(Spec):
    url: str
    """The gate's address, written like the target's `url`."""
    weight: Annotated[float, Field(ge=0, le=1e15)] = 1.0
    """This gate's share of all robots. With 0 it is left out."""


def _checked(gates: dict[str, GateSpec]) -> dict[str, GateSpec]:
    if len(gates) > MAX_GATES:
        raise ValueError(f"there may be at most {MAX_GATES} gates, not {len(gates):,}")
    if not any(gate.weight for gate in gates.values()):
        raise ValueError("give at least one gate with a weight above 0")
    if any(len(name) > MAX_GATE_NAME_CHARS or not name.isprintable() for name in gates):
        raise ValueError(f"a gate's name is one line of at most {MAX_GATE_NAME_CHARS} characters")
    return gates


def _numbered(gates: list[Any]) -> dict[str, Any]:
    return {str(number): gate for number, gate in enumerate(gates, 1)}


Gates = Annotated[
    dict[Name, Annotated[GateSpec, Shorthand((str,), lambda url: {"url": url})]],
    AfterValidator(_checked),
    Shorthand((list,), _numbered),
]

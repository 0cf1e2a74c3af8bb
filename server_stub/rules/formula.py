"""Designers' arithmetic over attributes, such as `caster.attack * 30% + 5`.

The text is parsed and each allowed node becomes a closure. It is never run as code.
"""

import ast
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import PlainValidator

from server_stub.rules.names import MAX_NUMBER, require_known

# Bounds the parser's recursion; a longer formula belongs in a derived attribute.
MAX_FORMULA_CHARS = 200

Calculation = Callable[[Any, Any, float], float]
_Reader = Callable[[str], Calculation]

_PERCENTAGE = re.compile(r"(\d*\.?\d+)\s*%")
_OPERATORS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda left, right: left / right if right else 0.0,
}
_FUNCTIONS: dict[str, Callable[[float, float], float]] = {"min": min, "max": max}


def constant(value: float) -> Calculation:
    return lambda caster, target, amount: value


def _combine(
    operation: Callable[[float, float], float], left: Calculation, right: Calculation
) -> Calculation:
    return lambda caster, target, amount: operation(
        left(caster, target, amount), right(caster, target, amount)
    )


def _build(node: ast.expr, read: _Reader) -> Calculation:
    match node:
        case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
            if value > MAX_NUMBER:
                raise ValueError(f"a formula's numbers go up to {MAX_NUMBER:g}")
            return constant(float(value))
        case ast.Name() | ast.Attribute(value=ast.Name()):
            return read(ast.unparse(node))
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return _combine(operator.sub, constant(0.0), _build(operand, read))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _combine(_OPERATORS[type(op)], _build(left, read), _build(right, read))
        case ast.Call(func=ast.Name(id=name), args=[left, right], keywords=[]) if name in _FUNCTIONS:
            return _combine(_FUNCTIONS[name], _build(left, read), _build(right, read))
    raise ValueError(
        f'a formula has numbers, attributes, + - * /, min(a, b) and max(a, b), not "{ast.unparse(node)}"'
    )


def _parse(source: object, read: _Reader) -> Calculation:
    if not isinstance(source, int | float | str):
        raise ValueError("expected a number or a formula such as caster.attack * 30%")
    text = " ".join(str(source).split())
    if len(text) > MAX_FORMULA_CHARS:
        raise ValueError(f"a formula has at most {MAX_FORMULA_CHARS} characters")
    try:
        tree = ast.parse(_PERCENTAGE.sub(r"(\1 / 100)", text), mode="eval")
    except SyntaxError as error:
        raise ValueError(f'"{text}" is not a formula: {error.msg}') from None
    calculate = _build(tree.body, read)
    return lambda caster, target, amount: max(-MAX_NUMBER, min(MAX_NUMBER, calculate(caster, target, amount)))


def _read_from_units(name: str) -> Calculation:
    match name.split("."):
        case ["amount"]:
            return lambda caster, target, amount: amount
        case ["caster", "hp"]:
            return lambda caster, target, amount: caster.hp
        case ["target", "hp"]:
            return lambda caster, target, amount: target.hp
        case ["caster", attribute]:
            require_known("attribute", attribute)
            return lambda caster, target, amount: caster.stats[attribute]
        case ["target", attribute]:
            require_known("attribute", attribute)
            return lambda caster, target, amount: target.stats[attribute]
    raise ValueError(f'a formula reads caster.ATTRIBUTE, target.ATTRIBUTE or amount, not "{name}"')


@dataclass(frozen=True)
class Derivation:
    """A formula over the other attributes of the same unit."""

    calculate: Calculation
    reads: frozenset[str]


def _derivation(source: object) -> Derivation:
    reads = set()

    def read(name: str) -> Calculation:
        reads.add(require_known("attribute", name))
        return lambda values, _target, _amount: values[name]

    calculate = _parse(source, read)
    return Derivation(calculate, frozenset(reads))


# Called as formula(caster, target, amount), where `amount` is the figure of the event being answered.
Formula = Annotated[Calculation, PlainValidator(lambda source: _parse(source, _read_from_units))]
DerivationFormula = Annotated[Derivation, PlainValidator(_derivation)]

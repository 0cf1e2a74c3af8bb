"""Fits a row's `param` to a Python signature when the table loads."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from robots.behaviour.values import references
from robots.files.problems import suggest

# Annotations that a literal parameter is checked against, with the values that each one accepts.
_PLAIN_TYPES: dict[str, tuple[str, tuple[type, ...]]] = {
    "int": ("a whole number", (int,)),
    "float": ("a number", (int, float)),
    "str": ("text", (str,)),
    "bool": ("true or false", (bool,)),
    "list": ("a list", (list,)),
    "dict": ("a mapping", (dict,)),
}


def fit(title: str, function: Callable[..., Any], param: Any) -> tuple[list[Any], dict[str, Any]]:
    """The arguments that follow the function's first, or a ValueError that shows what it takes."""
    positional: list[Any] = []
    named: dict[str, Any] = {}
    if isinstance(param, Mapping):
        named = {str(key): value for key, value in param.items()}
    elif param is not None:
        positional = param if isinstance(param, list) else [param]

    signature = inspect.signature(function)
    parameters = list(signature.parameters.values())[1:]
    names = [parameter.name for parameter in parameters]
    # Python reserves `from`, so a signature spells it `from_`.
    named = {f"{key}_" if f"{key}_" in names else key: value for key, value in named.items()}
    spelled = [name.rstrip("_") for name in names]
    usage = f"It takes: {', '.join(spelled) or 'nothing'}."
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        for key in named:
            if key not in names:
                advice = " Put a space after the colon." if ":" in key else suggest(key, spelled)
                raise ValueError(f'{title} has no parameter "{key}".{advice} {usage}')
    try:
        bound = signature.bind(None, *positional, **named)
    except TypeError as error:
        reason = str(error).replace("_'", "'")
        raise ValueError(f"{title}: {reason}. {usage}") from None
    for parameter in parameters:
        if parameter.name in bound.arguments:
            _check_type(title, parameter, bound.arguments[parameter.name])
    return positional, named


def _check_type(title: str, parameter: inspect.Parameter, value: Any) -> None:
    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return
    if value is parameter.default or (isinstance(value, str) and references(value)):
        return
    annotation = parameter.annotation
    spelling = annotation.__name__ if isinstance(annotation, type) else str(annotation)
    options = [option.split("[")[0].strip() for option in spelling.split("|")]
    if value is None and "None" in options:
        return
    expected = [_PLAIN_TYPES.get(option) for option in options if option != "None"]
    plain = [entry for entry in expected if entry]
    if len(plain) == len(expected) and not any(type(value) in types for _, types in plain):
        wanted = " or ".join(words for words, _ in plain)
        raise ValueError(f'{title}: "{parameter.name.rstrip("_")}" must be {wanted}, not {value!r}.')

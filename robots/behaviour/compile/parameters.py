"""Fits a row's `param` to a Python signature when the table loads."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import lru_cache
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
    if isinstance(param, dict):
        named = {str(key): value for key, value in param.items()}
    elif param is not None:
        positional = param if isinstance(param, list) else [param]

    keys, checked = _shape(title, function, len(positional), tuple(named))
    arguments = [*positional, *named.values()]
    for at, parameter, types in checked:
        if type(arguments[at]) not in types:
            _check_type(title, parameter, arguments[at])
    return positional, dict(zip(keys, named.values(), strict=True))


@lru_cache(maxsize=1024)
def _shape(
    title: str, function: Callable[..., Any], count: int, keys: tuple[str, ...]
) -> tuple[list[str], list[tuple[int, inspect.Parameter, set[type]]]]:
    """The keys as Python spells them; and each argument's place, parameter and surely right types.

    Thousands of rows give the same parameters, and reading a signature is slow.
    """
    signature = inspect.signature(function)
    parameters = list(signature.parameters.values())[1:]
    names = [parameter.name for parameter in parameters]
    # Python reserves `from`, so a signature spells it `from_`.
    respelt = [f"{key}_" if f"{key}_" in names else key for key in keys]
    named = {key: at for at, key in enumerate(respelt, count)}
    spelled = [name.rstrip("_") for name in names]
    usage = f"It takes: {', '.join(spelled) or 'nothing'}."
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        for key in named:
            if key not in names:
                advice = " Put a space after the colon." if ":" in key else suggest(key, spelled)
                raise ValueError(f'{title} has no parameter "{key}".{advice} {usage}')
    try:
        bound = signature.bind(None, *range(count), **named)
    except TypeError as error:
        reason = str(error).replace("_'", "'")
        raise ValueError(f"{title}: {reason}. {usage}") from None
    return respelt, [
        (bound.arguments[each.name], each, {kind for _, types in plain for kind in types})
        for each in parameters
        if each.name in bound.arguments
        and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        and (plain := _plain_types(each)) is not None
    ]


def _options(parameter: inspect.Parameter) -> list[str]:
    annotation = parameter.annotation
    spelling = annotation.__name__ if isinstance(annotation, type) else str(annotation)
    return [option.split("[")[0].strip() for option in spelling.split("|")]


def _plain_types(parameter: inspect.Parameter) -> list[tuple[str, tuple[type, ...]]] | None:
    """None if it may be something else too."""
    options = [option for option in _options(parameter) if option != "None"]
    return [_PLAIN_TYPES[option] for option in options] if set(options) <= _PLAIN_TYPES.keys() else None


def _check_type(title: str, parameter: inspect.Parameter, value: Any) -> None:
    """For a value that is of none of the parameter's types."""
    if value is parameter.default or (isinstance(value, str) and references(value)):
        return
    if value is not None or "None" not in _options(parameter):
        wanted = " or ".join(words for words, _ in _plain_types(parameter) or ())
        raise ValueError(f'{title}: "{parameter.name.rstrip("_")}" must be {wanted}, not {value!r}.')

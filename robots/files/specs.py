"""Checking a document against pydantic models, with each mistake told in the file's own terms."""

import types
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, overload

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
)
from pydantic_core import CoreSchema, ErrorDetails, core_schema

from robots.files.document import Document, has_part
from robots.files.durations import parse_duration, parse_span
from robots.files.problems import MAX_PROBLEMS, Problems, closest, quote, suggest

T = TypeVar("T")

_TEXT_OR_NUMBER = [{"type": "string"}, {"type": "number", "minimum": 0}]
Duration = Annotated[float, BeforeValidator(parse_duration), WithJsonSchema({"anyOf": _TEXT_OR_NUMBER})]
Span = Annotated[
    tuple[float, float],
    BeforeValidator(parse_span),
    WithJsonSchema({"anyOf": [*_TEXT_OR_NUMBER, {"type": "array", "minItems": 2, "maxItems": 2}]}),
]


def _above_zero(seconds: float) -> float:
    if seconds <= 0:
        raise ValueError("must be longer than 0s")
    return seconds


Period = Annotated[Duration, AfterValidator(_above_zero)]

_JSON_TYPES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    type(None): "null",
}


@dataclass(frozen=True)
class Shorthand:
    """Annotates a field that may also be written as one of `kinds`, which `expand` spells out in full."""

    kinds: tuple[type, ...]
    expand: Callable[[Any], Any]

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_before_validator_function(
            lambda value: self.expand(value) if type(value) in self.kinds else value, handler(source)
        )

    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        return {"anyOf": [handler(schema), {"type": [_JSON_TYPES[kind] for kind in self.kinds]}]}


def one_or_many() -> Shorthand:
    """Annotates a list that may be written as its only item."""
    return Shorthand((str, int, float), lambda item: [item])


# Pydantic's error types, by their first word, as what the file should have held.
_EXPECTED = {
    "bool": "true or false",
    "dataclass": "a mapping",
    "dict": "a mapping",
    "finite": "a finite number",
    "float": "a number",
    "frozen": "a list",
    "int": "a whole number",
    "list": "a list",
    "mapping": "a mapping",
    "model": "a mapping",
    "set": "a list",
    "string": "text",
    "tuple": "a list",
}
# Enough to fill the list of problems even where each member of a union fails.
_MAX_ERRORS = 10 * MAX_PROBLEMS
_WRONG_KIND = ("_type", "_parsing", "_from_float", "finite_number")


class Spec(BaseModel):
    """The base of everything read from a file: frozen, and strict about unknown keys."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )


@overload
def validate(
    kind: type[T], document: Document, problems: Problems, *keys: Any, subject: str = ...
) -> T | None: ...
@overload
def validate(kind: Any, document: Document, problems: Problems, *keys: Any, subject: str = ...) -> Any: ...
def validate(kind: Any, document: Document, problems: Problems, *keys: Any, subject: str = "the file") -> Any:
    """The part of `document` under `keys` as a `kind`; or None, with every mistake added to `problems`.

    Messages call the whole document `subject`.
    """
    try:
        return _adapter(kind).validate_python(document.get(*keys))
    except ValidationError as error:
        _report(error.errors(include_url=False)[:_MAX_ERRORS], kind, document, keys, problems, subject)
        return None


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _report(
    errors: list[ErrorDetails],
    kind: Any,
    document: Document,
    root: tuple[Any, ...],
    problems: Problems,
    subject: str,
) -> None:
    placed = [(_keys_in_file(error["loc"], document, root), error) for error in errors]
    # A union fails once for each of its members. The member that got furthest is the one that was meant.
    entered = {keys[:length] for keys, _ in placed for length in range(len(keys))}
    entered |= {keys for keys, error in placed if not _expected(error)}
    misspelt = {
        (*keys[:-1], closest(keys[-1], known_keys(kind, error["loc"][:-1])))
        for keys, error in placed
        if error["type"] == "extra_forbidden" and keys
    }
    wrong_kinds: dict[tuple[Any, ...], dict[str, None]] = {}
    for keys, error in placed:
        if expected := _expected(error):
            if keys not in entered:
                fields = known_keys(kind, error["loc"]) if error["type"] == "model_type" else []
                expected += f" ({', '.join(fields)})" if fields else ""
                wrong_kinds.setdefault(keys, {})[expected] = None
        elif not _is_consequence(error, keys, misspelt, placed):
            problems.add(document.locate(*keys), _message(error, kind, keys, _name(keys) or subject))
    for keys, alternatives in wrong_kinds.items():
        found = describe(document.get(*keys))
        problems.add(
            document.locate(*keys),
            f"{_name(keys) or subject} should be {' or '.join(alternatives)}, not {found}.",
        )


def _is_consequence(
    error: ErrorDetails,
    keys: tuple[Any, ...],
    misspelt: set[tuple[Any, ...]],
    placed: list[tuple[tuple[Any, ...], ErrorDetails]],
) -> bool:
    if error["type"] == "too_short":
        # Pydantic counts only the items that passed.
        return any(len(other) > len(keys) and other[: len(keys)] == keys for other, _ in placed)
    return error["type"] == "missing" and (*keys, error["loc"][-1]) in misspelt


def _keys_in_file(loc: Sequence[Any], document: Document, root: tuple[Any, ...]) -> tuple[Any, ...]:
    """`loc` without the steps that pydantic adds, such as the names of a union's members."""
    keys, value = root, document.get(*root)
    for step in loc:
        if has_part(value, step):
            keys, value = (*keys, step), value[step]
    return keys


def _expected(error: ErrorDetails) -> str | None:
    is_wrong_kind = error["type"].endswith(_WRONG_KIND) and error["loc"][-1:] != ("[key]",)
    return _EXPECTED.get(error["type"].partition("_")[0]) if is_wrong_kind else None


def _message(error: ErrorDetails, kind: Any, keys: tuple[Any, ...], name: str) -> str:
    context, loc = error.get("ctx", {}), error["loc"]
    match error["type"]:
        case "extra_forbidden":
            known = known_keys(kind, loc[:-1])
            advice = suggest(loc[-1], known) or (f" The keys are: {', '.join(known)}." if known else "")
            parent = f" in {_name(keys[:-1])}" if keys[:-1] else ""
            return f"unknown key {quote(loc[-1])}{parent}.{advice}"
        case "missing":
            return f"{name} needs {quote(loc[-1])}."
        case "literal_error" | "enum":
            advice = suggest(error["input"], _choices(context["expected"]))
            choices = context["expected"].replace("'", "")
            if error["input"] in _choices(context["expected"]):
                advice = " Remove the quotes."
            return f"{name} should be {choices}, not {describe(error['input'])}.{advice}"
        case "union_tag_invalid":
            choices = _choices(context["expected_tags"])
            advice = suggest(context["tag"], choices) or f" The choices are: {', '.join(choices)}."
            return f"unknown {context['discriminator'].strip(chr(39))} {quote(context['tag'])}.{advice}"
        case "union_tag_not_found":
            return f"{name} needs {quote(context['discriminator'].strip(chr(39)))}."
        case "value_error" | "assertion_error":
            text = str(context["error"])
        case _ if error["msg"].startswith("Input should") and loc[-1:] != ("[key]",):
            return f"{name}{error['msg'].removeprefix('Input')}, not {describe(error['input'])}."
        case _:
            text = error["msg"].replace(" after validation", "").replace("Tuple", "List")
    text = text if text.endswith((".", "?")) else f"{text}."
    return f"{name}: {text}" if keys else text


def _choices(listed: str) -> list[str]:
    return [choice.strip("'") for choice in listed.replace(" or ", ", ").split(", ")]


def _name(keys: tuple[Any, ...]) -> str:
    name = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys)
    return name.removeprefix(".")


def describe(value: Any) -> str:
    """A value as a message names it: `a list`, `empty`, `12` or `"text"`."""
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "a mapping"
    if value is None:
        return "empty"
    return quote(value) if isinstance(value, str) else str(value).lower()


def known_keys(kind: Any, loc: Sequence[Any] = ()) -> list[str]:
    """The keys that `kind` allows at `loc`. Empty where any key will do, or none."""
    kinds = list(_members(kind))
    for step in loc:
        inner = [member for outer in kinds for part in _step_into(outer, step) for member in _members(part)]
        kinds = [member for member in kinds if _is_tagged(member, step)] or inner or kinds
    return list(dict.fromkeys(key for member in kinds for key in _fields(member)))


def _members(kind: Any) -> Iterator[Any]:
    origin = get_origin(kind)
    if origin is Annotated:
        yield from _members(get_args(kind)[0])
    elif origin in (Union, types.UnionType):
        for member in get_args(kind):
            yield from _members(member)
    else:
        yield kind


def _fields(kind: Any) -> dict[str, Any]:
    if get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, BaseModel):
        return {field.alias or name: field.annotation for name, field in kind.model_fields.items()}
    return {}


def _is_tagged(kind: Any, step: Any) -> bool:
    """Whether `step` is pydantic's name for this member of a union."""
    fields = _fields(kind)
    if not fields or step in fields:
        return False
    tags = [tag for field in fields.values() if get_origin(field) is Literal for tag in get_args(field)]
    return step == kind.__name__ or step in tags


def _step_into(kind: Any, step: Any) -> list[Any]:
    origin = get_origin(kind)
    if origin in (dict, Mapping):
        return list(get_args(kind)[1:])
    if origin in (list, tuple, Sequence) and isinstance(step, int):
        return list(get_args(kind))
    return [field for key, field in _fields(kind).items() if key == step]

"""The fields that `fields` names, in one protobuf type: the id, the sequence number and the error."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from robots.files import quote, suggest
from robots.system.secrets import shorten
from robots.wire.bodies import MAX_CODE_CHARS, Success
from robots.wire.errors import WireError
from robots.wire.proto_values import Convert, Field, MessageType, enum_names
from robots.wire.proto_well_known import Wrapper

Codes = tuple[bool | int | str, ...]


def find_path(kind: MessageType, dotted: str | None) -> list[Field]:
    """The fields along a dotted path, if the type has it. A wrapper such as Int32Value leads to its value."""
    if not dotted:
        return []
    if (field := kind.fields.get(dotted) or kind.extensions.get(dotted)) is not None:
        is_wrapper = isinstance(field.inner, Wrapper) and not field.descriptor.is_repeated
        return [field, field.inner.fields["value"]] if field.inner and is_wrapper else [field]
    first, _, rest = dotted.partition(".")
    field = kind.fields.get(first)
    if field is None or field.inner is None or field.descriptor.is_repeated:
        return []
    below = find_path(field.inner, rest)
    return [field, *below] if below else []


def is_label(path: Sequence[Field]) -> bool:
    """Whether it ends at one number or text, as an id or a sequence number must."""
    last = path[-1].descriptor if path else None
    return bool(
        last and not (last.is_repeated or last.message_type or last.type == FieldDescriptor.TYPE_BOOL)
    )


def is_text(field: Field) -> bool:
    return bool(field.descriptor.cpp_type == FieldDescriptor.CPPTYPE_STRING)


def getter(path: Sequence[Field]) -> Convert:
    """Reads the value at a path. An unset field has its default."""
    if path and all(field.handle is None for field in path):
        return attrgetter(".".join([field.name for field in path]))

    def get(message: Any) -> Any:
        for field in path:
            message = field.get(message)
        return message

    return get


def _presence_getter(path: Sequence[Field]) -> Convert:
    """Reads None if a field on the way is unset, where protobuf can tell."""
    steps = [(field, field.descriptor.has_presence, field.descriptor.is_required) for field in path]
    if not any(field.descriptor.has_presence for field in path):
        return getter(path)

    def get(message: Any) -> Any:
        for field, has_presence, is_required in steps:
            if has_presence and not field.is_set(message):
                if is_required:
                    raise WireError(f'{message.DESCRIPTOR.name} lacks its required field "{field.name}"')
                return None
            message = field.get(message)
        return message

    return get


class ErrorField:
    """Whether a message of one type is a refusal.

    An unset field is no error. A message or a `oneof` member is an error by being there, whatever its code,
    unless `success` lists that code. Any other field is judged by its value.
    """

    def __init__(self, path: Sequence[Field], success: Codes) -> None:
        last = path[-1]
        members = [at for at, field in enumerate(path) if field.in_oneof]
        self._is_error_if_set = bool(members or last.inner) and not success
        # With `error.code`, the member decides, even if the code in it is unset.
        end = members[0] + 1 if members and self._is_error_if_set else len(path)
        within = _code_path(last.inner) if last.inner else []
        self.code_field = (within[-1] if within else None) if last.inner else last
        self._name = path[end - 1].name
        self._is_list = last.descriptor.is_repeated and end == len(path)
        self._get = _presence_getter(path[:end])
        has_code = self.code_field is not None and (self._is_list or not last.descriptor.is_repeated)
        self._get_code = getter([*path[end:], *within]) if has_code else None
        self._is_code = end == len(path) and not last.inner
        enum = self.code_field.descriptor.enum_type if self.code_field else None
        self._names = enum_names(enum) if enum else {}
        numbers = self._numbers = {value.name: value.number for value in enum.values} if enum else {}
        self._error_in = Success(tuple([numbers.get(code, code) for code in success])).error_in

    def read(self, message: Any) -> Any:
        """None for success, else the code as a number or a short text."""
        value = self._get(message)
        if value is None:
            return None
        if not self._is_list:
            return self._judge(value)
        for item in value:
            if (error := self._judge(item)) is not None:
                return error
        return None

    def why_never(self, code: str) -> str:
        """Why `read` never gives this code. Empty if it may."""
        number = int(code) if code.removeprefix("-").isdecimal() else self._numbers.get(code)
        if number is None:
            is_enum = bool(self._numbers)
            return f"the error's enum has no {quote(code)}.{suggest(code, self._numbers)}" if is_enum else ""
        name = self._names.get(number, code)
        return "" if name == code else f"the code {quote(code)} is called {quote(name)}. Write that."

    def _judge(self, code: Any) -> Any:
        if not self._is_code:
            if self._get_code is None:
                return self._name
            code = self._get_code(code)
        if type(code) is bytes:
            code = code.decode(errors="replace")
        if not self._is_error_if_set:
            code = self._error_in(code)
        elif isinstance(code, str):
            code = shorten(code, MAX_CODE_CHARS) or self._name
        return None if code is None else self._names.get(code, code)


def _code_path(kind: MessageType) -> list[Field]:
    """Where an error message has its code: in a field called so, or else in its first enum."""
    paths = [path for path in [find_path(kind, name) for name in kind.fields] if is_label(path)]
    exact = [path for path in paths if path[0].name.lower() == "code"]
    ending = [path for path in paths if path[0].name.lower().endswith("code")]
    enums = [path for path in paths if path[0].descriptor.enum_type]
    return next(iter(exact + ending + enums), [])

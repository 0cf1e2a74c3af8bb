"""Message ids from the protobuf definitions: one enum, an enum in each message, or a custom option."""

from collections.abc import Callable, Mapping
from itertools import takewhile
from typing import Any, NamedTuple

from google.protobuf.descriptor import FieldDescriptor

from robots.files import InputError, Location, quote, suggest
from robots.wire.names import Renaming
from robots.wire.proto_fields import is_label, is_text
from robots.wire.proto_names import MessageTypes
from robots.wire.proto_schema import Schema, by_every_ending, only, shortest_names

MESSAGE_OPTIONS = "google.protobuf.MessageOptions"
FRACTIONS = (FieldDescriptor.CPPTYPE_FLOAT, FieldDescriptor.CPPTYPE_DOUBLE)


class Id(NamedTuple):
    name: str
    number: int
    # The full name of its type, where that is known.
    type_name: str | None = None


def ids_in_schema(
    types: MessageTypes,
    source: Mapping[str, Any],
    replies: Renaming,
    side: str,
    locate: Callable[..., Location],
) -> dict[str, int]:
    """Ids by message name, for one direction. Tells `types` which type each has. Raises InputError."""
    key = "enum" if "enum" in source else "option"
    allowed = [key, *(["value" if "value" in source else "prefix"] if key == "enum" else [])]
    for extra in (each for each in source if each not in allowed):
        message = f"{quote(extra)} cannot stand beside `{allowed[-1] if allowed[-1] in source else key}`."
        raise InputError.at(locate(extra), message + suggest(extra, {"prefix", "value"} - {extra}))
    try:
        if key == "option":
            ids = _named(types, _ids_in_option(types.schema, source[key].strip("()")))
        elif value := source.get("value") or _sole_value(types, source[key]):
            ids = _named(types, _ids_in_nested_enums(types.schema, source[key], str(value)))
        else:
            ids = _ids_in_enum(
                types, only(types.schema.enums, source[key], "enum"), str(source.get("prefix", ""))
            )
        ids = _one_for_each_number(ids, replies, side)
    except LookupError as error:
        raise InputError.at(locate(key), error.args[0]) from None
    types.declared |= {each.name: each.type_name for each in ids if each.type_name}
    return {each.name: each.number for each in ids}


def _ids_in_option(schema: Schema, name: str) -> dict[Any, int]:
    """By the messages' descriptors."""
    try:
        options = schema.find_exact(MESSAGE_OPTIONS)
    except KeyError:
        raise LookupError(f"the .proto files do not extend {MESSAGE_OPTIONS}.") from None
    fields = {field.descriptor: field for field in options.extensions.values()}
    field = fields[only(by_every_ending(fields), name, "message option")]
    if not is_label([field]) or is_text(field) or field.descriptor.cpp_type in FRACTIONS:
        raise LookupError(f"option {quote(name)} must be a whole number or an enum to give ids.")
    ids = {}
    for message in schema.messages:
        # protobuf parsed the options before it knew this extension.
        parsed = options.message_class.FromString(message.GetOptions().SerializeToString())
        if field.is_set(parsed):
            ids[message] = field.get(parsed)
    if not ids:
        raise LookupError(f"no message sets option {quote(name)}.")
    return ids


def _nested_enums(schema: Schema, name: str) -> list[Any]:
    if name not in schema.enums:
        only(schema.enums, name, "enum")
    return [enum for enum in schema.enums.get(name, ()) if enum.containing_type is not None]


def _sole_value(types: MessageTypes, name: str) -> str | None:
    """If each message has this enum for its own id, the value that holds the id."""
    enums = _nested_enums(types.schema, name)
    if len(enums) < 2 or len(enums) < len(types.schema.enums[name]):
        return None
    numbers: dict[str, set[int]] = {}
    for value in (value for enum in enums for value in enum.values if value.number):
        numbers.setdefault(value.name, set()).add(value.number)
    if len(numbers) == 1:
        return next(iter(numbers))
    likeliest = max(numbers, key=lambda each: len(numbers[each]), default="NAME")
    raise LookupError(
        f"{len(enums)} messages have an enum {quote(name)}. If each holds its message's id, write "
        f"{{enum: {name}, value: {likeliest}}}. If one holds all ids, write {{enum: {enums[0].full_name}}}."
    )


def _ids_in_nested_enums(schema: Schema, name: str, value: str) -> dict[Any, int]:
    enums = _nested_enums(schema, name)
    if not enums:
        raise LookupError(f"`value` is for an enum inside each message, and {quote(name)} is in none.")
    ids = {e.containing_type: e.values_by_name[value].number for e in enums if value in e.values_by_name}
    if not ids:
        names = {each.name for enum in enums for each in enum.values}
        raise LookupError(f"no enum {quote(name)} has a value {quote(value)}.{suggest(value, names)}")
    return ids


def _named(types: MessageTypes, numbers: Mapping[Any, int]) -> list[Id]:
    if types.members is None:
        return [
            Id(name, numbers[each], each.full_name) for name, each in shortest_names(list(numbers)).items()
        ]
    held = {name: field.descriptor.message_type for name, field in types.members.items()}
    return [Id(name, numbers[each]) for name, each in held.items() if each in numbers]


def _ids_in_enum(types: MessageTypes, enum: Any, prefix: str) -> list[Id]:
    """A value such as MSG_LOGIN_REQ takes the name of its type, LoginReq."""
    names = [value.name for value in enum.values]
    if not any(name.startswith(prefix) for name in names):
        raise LookupError(f"no value of {enum.name} begins with {quote(prefix)}.{_advice(enum, prefix)}")
    spelt = _messages_by_spelling(types, enum.file.package)
    aliases: dict[int, list[tuple[Id, bool]]] = {}
    for value in enum.values:
        name = value.name.removeprefix(prefix)
        found = spelt.get(_plain(name), {})
        if name not in found and len(found) > 1:
            raise LookupError(f"{value.name} could be {' or '.join(found)}. List the ids in `messages`.")
        name = name if name in found else next(iter(found), name)
        is_message = bool(found) or types.rules.rule_for(name) == name
        aliases.setdefault(value.number, []).append((Id(name, value.number, found.get(name)), is_message))
    # An alias that names no message marks a range, as MSG_FIRST does.
    ids = [
        each
        for group in aliases.values()
        for each in [alias for alias, is_message in group if is_message] or [group[0][0]]
    ]
    if not any(_plain(each.name) in spelt or types.rules.rule_for(each.name) for each in ids):
        raise LookupError(f"no value of {enum.name} is named after a message.{_advice(enum, prefix)}")
    return ids


def _messages_by_spelling(types: MessageTypes, package: str) -> dict[str, dict[str, str | None]]:
    """Message names by their plain spelling, each with its type if that is in the enum's own package."""
    spelt: dict[str, dict[str, str | None]] = {}
    if types.members is not None:
        for name, field in types.members.items():
            spelt.setdefault(_plain(field.descriptor.message_type.name), {})[name] = None
        return spelt | {_plain(name): {name: None} for name in types.members}
    for message in types.schema.messages:
        found = spelt.setdefault(_plain(message.name), {})
        is_beside = message.file.package == package and message.containing_type is None
        found[message.name] = message.full_name if is_beside else found.get(message.name)
    return spelt


def _advice(enum: Any, prefix: str) -> str:
    names = [value.name for value in enum.values if value.number]
    if enum.containing_type is not None and len(names) == 1:
        return f" If it holds the id of its own message, write {{enum: {enum.name}, value: {names[0]}}}."
    columns = zip(*(name.split("_")[:-1] for name in names), strict=False)
    shared = "".join(f"{words[0]}_" for words in takewhile(lambda words: len(set(words)) == 1, columns))
    return f" Try `prefix: {shared}`." if shared and shared != prefix else " Give their types in `types`."


def _plain(name: str) -> str:
    return name.replace("_", "").lower()


def _one_for_each_number(ids: list[Id], replies: Renaming, side: str) -> list[Id]:
    """Where a request and its reply share an id, each direction has one of the two."""
    numbers = {each.name: each.number for each in ids}
    pairs = {
        name: reply
        for name, number in numbers.items()
        if (reply := replies.apply(name)) != name and numbers.get(reply) == number
    }
    others = set(pairs.values() if side == "send" else pairs)
    kept: dict[int, Id] = {}
    for each in ids:
        if each.name not in others and (first := kept.setdefault(each.number, each)).name != each.name:
            raise LookupError(
                f"{quote(first.name)} and {quote(each.name)} both have id {each.number}. If one answers the "
                "other, say so in `replies`. If not, give `send` and `receive` their own `messages`."
            )
    return list(kept.values())

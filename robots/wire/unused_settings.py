"""Settings that cannot take effect. Each is a mistake: its writer expects something that will not happen.

A shared setting must take effect in at least one direction. A value that is the default is never a mistake.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import TYPE_CHECKING

from robots.files import quote, suggest
from robots.wire.declared import Direction
from robots.wire.id_tables import is_from_schema
from robots.wire.message import UNNAMED
from robots.wire.names import Renaming
from robots.wire.spec import SIDES, BodyFields, DirectionSpec, ProtocolSpec, TlsSpec, WebSocketSpec

if TYPE_CHECKING:
    from robots.wire.proto_names import MessageTypes

# The keys that lead to a setting, and a sentence about it.
Unused = tuple[tuple[str | int, ...], str]

HEADER_FIELDS = {"name": "id", "seq": "seq", "error": "error"}
_CODEC = "the `codec` reads and writes the bodies."
_REPLACED = "`send` and `receive` each have their own, which replaces all of it."


def unused_in_transport(tls: TlsSpec, websocket: WebSocketSpec) -> Iterator[Unused]:
    if tls.ca and not tls.verify:
        yield _unused(("tls", "ca"), "with `verify: false` no certificate is checked.")
    seen = set()
    for name in websocket.headers:
        if name.lower() in seen:
            yield ("websocket", "headers", name), f"header {quote(name)} is given twice: case does not count."
        seen.add(name.lower())
    if websocket.subprotocols and "sec-websocket-protocol" in seen:
        yield _unused(("websocket", "subprotocols"), "the Sec-WebSocket-Protocol in `headers` replaces it.")


def listed_names(direction: Direction, side: str, types: "MessageTypes | None") -> Collection[str] | None:
    """The names of all messages of a direction, if the protocol limits them."""
    if direction.has_ids and direction.table.ids:
        return direction.table.ids
    if types and types.members is not None:
        return types.members
    return [UNNAMED] if side == "receive" and not direction.has_names else None


def _unused(keys: tuple[str | int, ...], reason: str) -> Unused:
    return keys, f"`{'.'.join(map(str, keys))}` has no effect: {reason}"


class UnusedSettings:
    """Those of a protocol that has no other mistake."""

    def __init__(
        self, spec: ProtocolSpec, directions: Mapping[str, Direction], types: Mapping[str, "MessageTypes"]
    ) -> None:
        self._spec = spec
        self._directions = directions
        self._types = types
        self._names = {
            side: None if spec.codec else listed_names(directions[side], side, types.get(side))
            for side in SIDES
        }

    def __iter__(self) -> Iterator[Unused]:
        spec = self._spec
        # Layouts add up by name, and are checked where they are compiled.
        for key in [key for key in DirectionSpec.model_fields if key != "layouts"]:
            places: dict[tuple[str, ...], list[str]] = {}
            for side in SIDES:
                places.setdefault(spec.setting(side, key)[1], []).append(side)
            if (key,) not in places and getattr(spec, key) != getattr(DirectionSpec(), key):
                yield _unused((key,), _REPLACED)
            for keys, sides in places.items():
                if spec.setting(sides[0], key)[0] != getattr(DirectionSpec(), key):
                    yield from self._in_direction(keys, sides)
        yield from self._in_phases()
        yield from self._in_body()
        yield from self._in_replies()
        if len(set(spec.transforms)) < len(spec.transforms):
            yield ("transforms",), "a transform can be listed only once."

    def _in_direction(self, keys: tuple[str, ...], sides: list[str]) -> Iterator[Unused]:
        key, spec = keys[-1], self._spec
        value = spec.setting(sides[0], key)[0]
        if key == "header":
            for at, field in enumerate(value):
                if field.default and field.field in ("id", "seq"):
                    yield (*keys, at), f"`default` has no effect: each message sets its own {field.field}."
        elif key == "messages":
            yield from _unless_used(keys, [self._why_no_ids(side) for side in sides])
        elif spec.codec:
            yield _unused(keys, _CODEC)
        elif key == "fields":
            for role in BodyFields.model_fields:
                if getattr(value, role):
                    yield from _unless_used((*keys, role), [self._why_no_field(role, side) for side in sides])
        elif key == "types" and self._types:
            for rule in value:
                for _, why in _unless_used(keys, [self._why_no_type(value, rule, side) for side in sides]):
                    yield (*keys, rule), why

    def _in_phases(self) -> Iterator[Unused]:
        phases = self._spec.phases
        parts = [part for phase in phases.values() for part in (phase, phase.send, phase.receive)]
        if phases and self._spec.codec:
            yield _unused(("phases",), "the `codec` names the messages, so it keeps its own phase.")
        elif phases and not any(part.messages or part.layouts for part in parts):
            yield _unused(("phases",), "no phase has `messages` or `layouts` of its own.")
        for name, phase in phases.items():
            shared = [side for side in SIDES if "messages" not in getattr(phase, side).model_fields_set]
            if phase.messages:
                reasons = [self._why_no_ids(side) for side in shared] or [_REPLACED]
                yield from _unless_used(("phases", name, "messages"), reasons)
            for side in SIDES:
                if getattr(phase, side).messages:
                    yield from _unless_used(("phases", name, side, "messages"), [self._why_no_ids(side)])

    def _why_no_ids(self, side: str) -> str:
        direction = self._directions[side]
        if self._spec.codec and (side == "receive" or direction.layout.position("id") is None):
            return "with a `codec`, ids only fill the `id` field of a header that is sent."
        return "" if direction.has_ids else "ids need an `id` field in the `header`, or `fields.name`."

    def _why_no_field(self, role: str, side: str) -> str:
        if not getattr(self._directions[side].fields, role):
            return f"the header's `{HEADER_FIELDS[role]}` field is used instead."
        if role == "error" and side == "send":
            return "only received messages have errors, and `receive.fields` does not take it from here."
        has_seq = (d.fields.seq or d.layout.position("seq") is not None for d in self._directions.values())
        if role == "seq" and not all(has_seq):
            return "replies match by number only if both directions have a `seq`."
        return ""

    def _why_no_type(self, rules: Mapping[str, str], rule: str, side: str) -> str:
        types, names = self._types[side], self._names[side]
        if types.members is not None:
            return "the envelope gives each message its type."
        if names is not None:
            return _why_no_match(rules, rule, names, "message", lambda name: types.has(name), "a type")
        if self._directions[side].has_ids and not rule.replace("*", "0").removeprefix("-").isdecimal():
            return f"without `messages`, a message's name is its id, and {quote(rule)} is none."
        target = Renaming({rules[rule]: ""})
        if "*" in rules[rule] and not any(map(target.rule_for, types.schema.type_names())):
            return f"no type is named like {quote(rules[rule])}."
        return _why_hidden(rules, rule)

    def _in_replies(self) -> Iterator[Unused]:
        rules, sent, received = self._spec.replies, self._names["send"], self._names["receive"]
        if rules and not (self._spec.codec or self._directions["receive"].has_names):
            yield _unused(("replies",), "received messages carry no names.")
            return
        renaming = Renaming(rules)
        for rule, reply in rules.items():
            why = _why_hidden(rules, rule)
            if not why and sent is not None:
                why = _why_no_match(
                    rules, rule, sent, "request",
                    lambda name: received is None or renaming.apply(name) in received,
                    "a message that can arrive", received or (),
                )  # fmt: skip
            elif not why and received is not None and not any(map(Renaming({reply: ""}).rule_for, received)):
                why = f"{quote(reply)} is not a message that can arrive.{suggest(reply, received)}"
            if why:
                yield ("replies", rule), f"this rule of `replies` has no effect: {why}"

    def _in_body(self) -> Iterator[Unused]:
        spec, sending, receiving = self._spec, self._directions["send"], self._directions["receive"]
        if spec.codec:
            gives_ids = is_from_schema(spec.setting("send", "messages")[0])
            given = {
                "body": spec.body != "json" and not gives_ids,
                "constants": spec.constants,
                "success": spec.success,
            }
            yield from (_unused((key,), _CODEC) for key, value in given.items() if value)
            return
        if spec.constants and spec.body == "raw":
            yield _unused(("constants",), "a raw body has no keys.")
        if spec.constants and spec.body == "struct":
            yield _unused(("constants",), "in a packed body, a constant is a field with a `value`.")
        if sending.fields.name and sending.fields.name in spec.constants:
            yield _unused(("constants", sending.fields.name), "the message's name goes under this key.")
        if receiving.layout.position("error") is not None:
            for code in spec.success:
                if not str(code).removeprefix("-").isdecimal():
                    yield ("success",), f"the header's error code is a number, so it is never {quote(code)}."
        elif spec.success and not receiving.fields.error:
            yield _unused(("success",), "there is no `error` field in the `header` or in `fields`.")


def _unless_used(keys: tuple[str, ...], reasons: list[str]) -> Iterator[Unused]:
    if all(reasons):
        yield _unused(keys, reasons[-1])


def _why_hidden(rules: Mapping[str, str], rule: str) -> str:
    first = Renaming({old: "" for old in rules if "*" in old}).rule_for(rule) if "*" in rule else rule
    return (
        "" if first == rule else f"{quote(first)} comes first, and takes every name that {quote(rule)} fits."
    )


def _why_no_match(
    rules: Mapping[str, str],
    rule: str,
    names: Collection[str],
    subject: str,
    leads_somewhere: Callable[[str], bool],
    target: str,
    targets: Collection[str] = (),
) -> str:
    renaming = Renaming(rules)
    taken = [name for name in names if renaming.rule_for(name) == rule]
    if not taken:
        return _why_hidden(rules, rule) or f"{quote(rule)} fits no {subject}.{suggest(rule, names)}"
    if any(map(leads_somewhere, taken)):
        return ""
    result = renaming.apply(taken[-1])
    return (
        f"it turns {quote(taken[-1])} into {quote(result)}, which is not {target}.{suggest(result, targets)}"
    )

"""Check the protobuf settings of one direction against the definitions, and make its body format."""

from collections.abc import Callable, Iterable
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from robots.files import InputError, Location, Problems, quote, suggest
from robots.wire.bodies import put
from robots.wire.names import IdTable
from robots.wire.proto_bodies import BytesEnvelope, Carrier, Envelope, MemberEnvelope, ProtobufBody
from robots.wire.proto_checks import field_mistakes
from robots.wire.proto_fields import ErrorField, find_path, is_label, is_text
from robots.wire.proto_names import MessageTypes
from robots.wire.proto_schema import AmbiguousName, Schema
from robots.wire.proto_values import Field, MessageType
from robots.wire.spec import BodyFields, ProtocolSpec

# As `payload`, this stands for all extensions of the envelope.
EXTENSIONS = "extensions"


class ProtobufBuilder:
    """Raises InputError for a mistake that ends the checking, and adds the others to `problems`."""

    def __init__(
        self,
        schema: Schema,
        spec: ProtocolSpec,
        side: str,
        fields: BodyFields,
        problems: Problems,
        locate: Callable[..., Location],
    ) -> None:
        self._schema = schema
        self._spec = spec
        self._side = side
        self._fields = fields
        self._problems = problems
        self._locate_in_protocol = locate
        self._constants: dict[str, Any] = {}
        for path, value in spec.constants.items():
            put(self._constants, path.split("."), value)
        rules, envelope = spec.setting(side, "types")[0], spec.setting(side, "envelope")[0]
        for name, type_name in rules.items():
            if "*" not in type_name:
                self._find(type_name, "types", name)
        self._envelope = self._find(envelope, "envelope") if envelope else None
        self.types = MessageTypes(schema, rules, self._members())

    def _locate(self, key: str, *below: object) -> Location:
        return self._locate_in_protocol(*self._spec.setting(self._side, key)[1], *below)

    def _find(self, type_name: str, *keys: str) -> MessageType:
        try:
            return self._schema.find(type_name)
        except LookupError as error:
            raise InputError.at(self._locate(*keys), error.args[0]) from None

    def _members(self) -> dict[str, Field] | None:
        """The fields in which the envelope holds messages, unless it holds them as bytes."""
        envelope, payload = self._envelope, self._fields.payload
        if envelope is None:
            if self._fields.name or payload:
                advice = "put an id in the `header`, or add an `envelope`."
                raise InputError.at(
                    self._locate("fields"), f"a protobuf body cannot name its own type: {advice}"
                )
            return None
        choices: dict[str, dict[str, Field]] = {}
        own = {*self._constants, (self._fields.seq or "").partition(".")[0]}
        for name, field in envelope.fields.items():
            if field.inner and not field.descriptor.is_repeated:
                if field.in_oneof:
                    choices.setdefault(field.descriptor.containing_oneof.name, {})[name] = field
                elif field.handle and name not in own:
                    choices.setdefault(EXTENSIONS, {})[name] = field
        if _is_bytes(find_path(envelope, payload)):
            return None
        if payload in choices:
            return choices[payload]
        names = [*choices, *(name for name in envelope.fields if _is_bytes(find_path(envelope, name)))]
        advice = f" Write {' or '.join(f'`payload: {name}`' for name in names)}." if names else ""
        message = f"`fields` needs a `payload`: a bytes field, a oneof or the extensions of {envelope.name}."
        raise InputError.at(self._locate("fields", "payload"), message + advice)

    def body(self, table: IdTable, names: Iterable[str] | None) -> ProtobufBody:
        """`names` are those of all messages of this direction, where the protocol lists them."""
        shared = (self.types, self._fields, self._spec.success, self._constants)
        if self._envelope is None:
            body = ProtobufBody(*shared)
        else:
            self._check_envelope(self._envelope, table)
            envelope_class = BytesEnvelope if self.types.members is None else MemberEnvelope
            body = envelope_class(self._envelope, table, *shared)
        carriers = [body.carrier(kind) for kind in self._kinds(names)]
        outermost = [body.outer] if isinstance(body, Envelope) else carriers
        # With no type at all, the mistake is in `messages` or `types`, and is reported there.
        if carriers and self._fields.seq and not any(carrier.get_seq for carrier in outermost):
            self._refuse_field("seq", outermost, "one number or text")
        if carriers and self._side == "send":
            self._check_constants(outermost)
        elif carriers:
            self._check_error([*outermost, *carriers] if self._envelope else carriers)
        return body

    def _kinds(self, names: Iterable[str] | None) -> list[MessageType]:
        names = self.types.members if self.types.members is not None else names
        if names is None:
            return [self._schema.type_of(each) for each in self._schema.messages]
        kinds = []
        for name in names:
            try:
                kinds.append(self.types.find(name))
            except AmbiguousName as error:
                advice = f" Say which with `types: {{{name}: FULL.NAME}}`."
                self._problems.add(self._locate("messages", name), error.args[0] + advice)
            except LookupError:
                # A table may list ids for which we have no definition.
                continue
        return kinds

    def _check_envelope(self, envelope: MessageType, table: IdTable) -> None:
        for role, key in (("name", self._fields.name), ("seq", self._fields.seq)):
            if key and not is_label(find_path(envelope, key)):
                message = f"{envelope.name} has no plain field {quote(key)}.{suggest(key, envelope.fields)}"
                raise InputError.at(self._locate("fields", role), message)
        name = find_path(envelope, self._fields.name)
        if (
            name
            and not is_text(name[-1])
            and not table.is_listed
            and not self._spec.setting(self._side, "types")[0]
        ):
            enum = name[-1].descriptor.enum_type
            example = f", such as `messages: {{enum: {enum.full_name}}}`" if enum else ""
            message = f"{quote(self._fields.name)} holds a number, so the protocol needs `messages`{example}."
            raise InputError.at(self._locate("fields", "name"), message)
        if self._side == "send":
            keys = (self._fields.name, self._fields.seq, self._fields.payload, *self._constants)
            filled = {key.partition(".")[0] for key in keys if key}
            for field in envelope.fields.values():
                if field.descriptor.is_required and field.name not in filled:
                    message = f"{envelope.name} requires {quote(field.name)}: put it in `constants`."
                    self._problems.add(self._locate("envelope"), message)

    def _check_constants(self, carriers: list[Carrier]) -> None:
        for written in self._spec.constants:
            key = written.partition(".")[0]
            fields = [carrier.kind.fields[key] for carrier in carriers if key in carrier.constants]
            location = self._locate_in_protocol("constants", written)
            if not fields:
                names = {name for carrier in carriers for name in carrier.kind.fields}
                holder = (
                    f"{self._envelope.name} has no" if self._envelope else "no message that is sent has a"
                )
                self._problems.add(location, f"{holder} field {quote(key)}.{suggest(key, names)}")
            elif self._envelope:
                # Without an envelope, rows complete the constants, and are checked with them.
                values = carriers[0].with_common({}, 0)
                for path in filter(None, (self._fields.name, self._fields.payload)):
                    put(values, path.split("."), None)
                for mistake in field_mistakes(fields[0], values[key]):
                    self._problems.add(location, mistake)

    def _check_error(self, carriers: list[Carrier]) -> None:
        """A misspelt error field would make every refusal a success."""
        if not (key := self._fields.error):
            return
        errors = [carrier.error for carrier in carriers if carrier.error]
        if not errors:
            self._refuse_field("error", carriers, "a code, a message or a list")
            return
        for code in self._spec.success:
            if not any(_can_hold(error, code) for error in errors):
                enums = [e.code_field.descriptor.enum_type for e in errors if e.code_field]
                advice = suggest(code, {value.name for enum in enums if enum for value in enum.values})
                message = f"the code in {quote(key)} is never {quote(code)}.{advice}"
                self._problems.add(self._locate_in_protocol("success"), message)
        paths = [find_path(carrier.kind, key) for carrier in carriers]
        member = next((field for path in paths for field in path[: key.count(".")] if field.in_oneof), None)
        if member and not self._spec.success:
            self._problems.warn(
                self._locate("fields", "error"),
                f"every reply that holds the oneof member {quote(member.name)} is a failure. If that is "
                f"right, end `error` at that member. If its code 0 is a success, add `success: 0`.",
            )

    def _refuse_field(self, role: str, carriers: list[Carrier], expected: str) -> None:
        key: str = getattr(self._fields, role)
        kinds = [carrier.kind for carrier in carriers]
        if any(find_path(kind, key) for kind in kinds):
            message = f"{quote(key)} cannot be the `{role}`, which must be {expected}."
        else:
            paths = {path for kind in kinds for path in _paths(kind)}
            deeper = sorted(path for path in paths if path.endswith(f".{key}"))
            advice = f" Did you mean {quote(deeper[0])}?" if deeper else suggest(key, sorted(paths, key=len))
            way = "sent" if self._side == "send" else "received"
            message = f"no message has a field {quote(key)}.{advice} Only those that can be {way} count."
        self._problems.add(self._locate("fields", role), message)


def _is_bytes(path: list[Field]) -> bool:
    return is_label(path) and path[-1].descriptor.type == FieldDescriptor.TYPE_BYTES


def _paths(kind: MessageType) -> Iterable[str]:
    for name, field in kind.fields.items():
        yield name
        if field.inner and not field.descriptor.is_repeated:
            yield from (f"{name}.{below}" for below in field.inner.fields)


def _can_hold(error: ErrorField, code: bool | int | str) -> bool:
    if error.code_field is None:
        return False
    field = error.code_field.descriptor
    if is_text(error.code_field):
        return True
    if field.type == FieldDescriptor.TYPE_BOOL:
        return isinstance(code, bool)
    return str(code).removeprefix("-").isdecimal() or bool(
        field.enum_type and code in field.enum_type.values_by_name
    )

"""Check a declared protocol and compile it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from robots.files import InputError, Location, Problems, quote, suggest
from robots.files.text import Encoding
from robots.wire.bodies import SERIALIZERS, Body, DocumentBody, RawBody, Success
from robots.wire.declared import Direction
from robots.wire.header import Layout, compile_layout
from robots.wire.header_checks import header_mistakes
from robots.wire.id_tables import Entry, entries_in_sheet, is_from_schema, make_table
from robots.wire.names import IdTable, Renaming
from robots.wire.phase_build import build_phases, unreached_phases
from robots.wire.phases import DeclaredPhase
from robots.wire.plugins import BUILT_IN_TRANSFORMS, Codec, Transform
from robots.wire.protocol import Protocol
from robots.wire.spec import SIDES, BodyFields, ProtocolSpec, TlsSpec, WebSocketSpec
from robots.wire.struct_messages import AnyPhaseBody, StructBuilder, layout_places
from robots.wire.unused_settings import HEADER_FIELDS, UnusedSettings, listed_names, unused_in_transport

if TYPE_CHECKING:
    from robots.wire.proto_names import MessageTypes
    from robots.wire.proto_schema import Schema

# What a signed 32-bit integer holds, as servers in any language can echo it.
MAX_BODY_SEQ = 2**31 - 1

Locate = Callable[..., Location]


def build_protocol(
    spec: ProtocolSpec,
    *,
    tls: TlsSpec | None = None,
    websocket: WebSocketSpec | None = None,
    folder: Path = Path(),
    encoding_of: Callable[[str], Encoding] | None = None,
    codecs: Mapping[str, type[Codec]] | None = None,
    transforms: Mapping[str, type[Transform]] | None = None,
    locate: Locate | None = None,
) -> Protocol:
    """Raises InputError with every mistake. `locate` takes keys below the target, such as "tls", "ca"."""
    builder = _ProtocolBuilder(spec, folder, locate or _locate_by_keys, encoding_of)
    codec = builder.find_plugin("codec", spec.codec, codecs or {}) if spec.codec else None
    offered = {**BUILT_IN_TRANSFORMS, **(transforms or {})}
    chosen = {name: builder.find_plugin("transforms", name, offered) for name in spec.transforms}
    builder.check_tls(tls or TlsSpec())
    builder.check_patterns(spec.replies, "replies")
    builder.load_schema()
    builder.load_layouts()
    sending, receiving = builder.direction("send"), builder.direction("receive")
    max_seq = builder.max_seq(sending, receiving, codec)
    phases = builder.phases()
    builder.check_unused(sending, receiving, tls or TlsSpec(), websocket or WebSocketSpec())
    builder.problems.raise_if_any()
    if not (spec.codec or spec.body in ("raw", "struct") or sending.has_names):
        builder.problems.warn(
            builder.locate("protocol"),
            "messages are sent without their names: add `fields: {name: KEY}` or an id field to the header.",
        )
    return Protocol(
        spec=spec,
        tls=tls or TlsSpec(),
        websocket=websocket or WebSocketSpec(),
        folder=folder,
        sending=sending,
        receiving=receiving,
        replies=Renaming(spec.replies),
        max_seq=max_seq,
        codec=codec,
        transforms=chosen,
        phases=phases,
        files=tuple(dict.fromkeys(builder.files)),
        warnings=tuple((warning.location, warning.message) for warning in builder.problems.warnings),
    )


def _locate_by_keys(*keys: object) -> Location:
    return Location(".".join(map(str, keys)))


class _ProtocolBuilder:
    def __init__(
        self, spec: ProtocolSpec, folder: Path, locate: Locate, encoding_of: Callable[[str], Encoding] | None
    ) -> None:
        self.encoding_of = encoding_of
        self.spec = spec
        self.folder = folder
        self.locate = locate
        self.problems = Problems()
        self.files: list[Path] = []
        self.schema: Schema | None = None
        self.types: dict[str, MessageTypes] = {}
        self.structs: StructBuilder | None = None
        # By side, then by phase.
        self.in_phases: dict[str, dict[str, Direction]] = {}

    def refuse(self, message: str, *keys: object) -> None:
        self.problems.add(self.locate("protocol", *keys), message)

    def find_plugin(self, key: str, name: str, offered: Mapping[str, Any]) -> Any:
        if name not in offered:
            kind = key.removesuffix("s")
            self.refuse(f"no plug-in has a @{kind} named {quote(name)}.{suggest(name, offered)}", key)
        return offered.get(name)

    def check_tls(self, tls: TlsSpec) -> None:
        paths = {key: self.folder / name for key in ("ca", "cert", "key") if (name := getattr(tls, key))}
        self.files += paths.values()
        missing = [key for key, path in paths.items() if not path.is_file()]
        for key in missing:
            self.problems.add(self.locate("tls", key), f"there is no file {quote(getattr(tls, key))}.")
        if tls.key and not tls.cert:
            self.problems.add(self.locate("tls", "key"), "a `key` needs its `cert`.")
        if paths and not missing:
            from robots.wire.tls import make_context

            try:
                make_context(tls, self.folder)
            except OSError as error:
                message = f"certificates and keys must be PEM files, with no password: {error}."
                self.problems.add(self.locate("tls"), message)

    def check_patterns(self, rules: Mapping[str, str], *keys: str) -> None:
        for old, new in rules.items():
            if old.count("*") > 1 or new.count("*") > old.count("*"):
                self.refuse("a pattern has one `*` on the left, and at most one on the right.", *keys, old)

    def load_schema(self) -> None:
        spec = self.spec
        if spec.body != "protobuf":
            given: list[tuple[str, ...]] = [
                (key,) for key in ("proto", "proto_paths", "envelope", "types") if getattr(spec, key)
            ]
            given += [
                (side, key)
                for side in SIDES
                for key in ("envelope", "types")
                if getattr(getattr(spec, side), key)
            ]
            if given:
                self.refuse(
                    "`proto`, `proto_paths`, `envelope` and `types` need `body: protobuf`.", *given[0]
                )
        elif not spec.proto:
            self.refuse("`body: protobuf` needs `proto`: your .proto files or a descriptor set.", "body")
        else:
            with self.problems.collecting():
                self.schema = self._read_schema(self.locate("protocol", "proto"))
                self.files += self.schema.files

    def load_layouts(self) -> None:
        given = [(*keys, "layouts") for keys, place in layout_places(self.spec).items() if place.layouts]
        if self.spec.body == "struct":
            self.structs = StructBuilder(self.spec, self.refuse)
            if not (given or self.spec.codec):
                self.refuse("`body: struct` needs `layouts`: the fields of each message.", "body")
        elif given or self.spec.records:
            self.refuse("`layouts` and `records` need `body: struct`.", *(given or [("records",)])[0])

    def _read_schema(self, location: Location) -> "Schema":
        try:
            from robots.wire.proto_schema import load_schema
        except ImportError:
            raise InputError.at(
                location, 'protobuf needs an extra: pip install "sparring[protobuf]".'
            ) from None
        return load_schema(
            self.folder, self.spec.proto, self.spec.proto_paths, partial(self.locate, "protocol")
        )

    def direction(self, side: str) -> Direction:
        """With phases, it has the messages of them all, and serves the checks at load."""
        header, keys = self.spec.setting(side, "header")
        for at, mistake in header_mistakes(header, bool(self.spec.codec or self.spec.transforms)):
            self.refuse(mistake, *keys, at)
        layout = compile_layout(header, self.spec.max_frame_bytes)
        fields = self._body_fields(side, layout)
        success = Success(self.spec.success)
        bare = Direction(layout, IdTable({}), fields, RawBody(), success)
        if self.schema is None:
            return self._without_protobuf(side, bare)
        with self.problems.collecting():
            return self._with_protobuf(self.schema, side, bare)
        return bare

    def _without_protobuf(self, side: str, bare: Direction) -> Direction:
        def with_table(table: IdTable, phase: str | None) -> Direction:
            return replace(bare, table=table, body=self._body(side, phase, bare, table))

        whole, tables = self._id_tables(side, bare.layout)
        in_phases = self.in_phases[side] = {name: with_table(table, name) for name, table in tables.items()}
        if self.structs is None:
            return with_table(whole, None)
        parts = list(in_phases.values()) or [with_table(whole, None)]
        self.structs.check_fields(side, bare.fields)
        if side == "receive" and not self.problems.errors:
            self.structs.check_error_field(bare.fields.error, [each.body for each in parts])
        if not in_phases:
            return parts[0]
        body = AnyPhaseBody([(each.table, each.body) for each in parts], bare.fields.error)
        return replace(bare, table=whole, body=body)

    def phases(self) -> dict[str, DeclaredPhase]:
        # After another mistake, a phase may only seem to lack a message.
        if self.problems.errors or self.spec.codec:
            return {}
        declared = build_phases(self.spec, self.in_phases, self.refuse)
        for name in unreached_phases(self.spec):
            message = f"connections start in the first phase, and no `switch` leads to {quote(name)}."
            self.problems.warn(self.locate("protocol", "phases", name), message)
        return declared

    def _with_protobuf(self, schema: "Schema", side: str, direction: Direction) -> Direction:
        from robots.wire.proto_build import ProtobufBuilder

        rules, keys = self.spec.setting(side, "types")
        self.check_patterns(rules, *keys)
        locate = partial(self.locate, "protocol")
        builder = ProtobufBuilder(schema, self.spec, side, direction.fields, self.problems, locate)
        types = self.types[side] = builder.types
        whole, tables = self._id_tables(side, direction.layout)
        direction = replace(direction, table=whole)
        if self.spec.codec or (self.spec.setting(side, "messages")[0] and not direction.table.ids):
            return direction
        direction = replace(
            direction, body=builder.body(direction.table, listed_names(direction, side, types))
        )
        if not (direction.has_names or rules or self.problems.errors):
            self.refuse("nothing says which type a message is: add an id field or an `envelope`.", "body")
        # The mistakes of all phases together are reported above.
        quiet = ProtobufBuilder(schema, self.spec, side, direction.fields, Problems(), locate)
        self.in_phases[side] = {
            name: replace(direction, table=table, body=quiet.body(table, ()))
            for name, table in tables.items()
        }
        return direction

    def _body_fields(self, side: str, layout: Layout) -> BodyFields:
        fields, keys = self.spec.setting(side, "fields")
        carried = {role: None for role, name in HEADER_FIELDS.items() if layout.position(name) is not None}
        left: BodyFields = fields.model_copy(update=carried)
        used = [key for key in left.model_dump().values() if key]
        if len(set(used)) < len(used):
            self.refuse("each of `fields` needs a key of its own.", *keys)
        if used and self.spec.body == "raw":
            self.refuse("a raw body has no keys: put the id, seq and error in the `header`.", *keys)
        return left

    def _id_tables(self, side: str, layout: Layout) -> tuple[IdTable, dict[str, IdTable]]:
        """One with every name of this direction, and one for each phase."""
        id_at = layout.position("id")
        id_type = None if id_at is None else layout.slots[id_at].type
        shared = self._entries(side, *self.spec.setting(side, "messages"))
        ids = dict(make_table(shared, id_type, self.problems).ids)
        tables = {}
        for name in self.spec.phases:
            entries = self._entries(side, *self.spec.messages_of(side, name))
            tables[name] = make_table([*shared, *entries], id_type, self.problems).ids
            ids.update(tables[name])
        return IdTable(ids), {name: IdTable(own, bool(ids)) for name, own in tables.items()}

    def _entries(self, side: str, messages: Any, keys: tuple[str, ...]) -> list[Entry]:
        locate = partial(self.locate, "protocol", *keys)
        entries: list[Entry] = []
        with self.problems.collecting():
            if isinstance(messages, str):
                self.files.append(self.folder / messages)
                encoding = self.encoding_of(messages) if self.encoding_of else None
                entries = entries_in_sheet(self.folder / messages, self.problems, encoding)
            elif is_from_schema(messages):
                entries = self._entries_in_schema(side, messages, locate)
            elif messages:
                entries = [(name, number, locate(name)) for name, number in messages.items()]
        return entries

    def _entries_in_schema(self, side: str, source: Mapping[str, Any], locate: Locate) -> list[Entry]:
        if not self.spec.proto:
            raise InputError.at(locate(), "ids from an enum or an option need `proto` and `body: protobuf`.")
        if side not in self.types:
            return []
        from robots.wire.proto_ids import ids_in_schema

        ids = ids_in_schema(self.types[side], source, Renaming(self.spec.replies), side, locate)
        return [(name, number, locate()) for name, number in ids.items()]

    def _body(self, side: str, phase: str | None, bare: Direction, table: IdTable) -> Body:
        spec = self.spec
        if self.structs is not None:
            return self.structs.body(side, phase, bare.layout, table, bare.fields)
        if spec.body in SERIALIZERS:
            return DocumentBody(SERIALIZERS[spec.body], bare.fields, table, bare.success, spec.constants)
        return RawBody()

    def check_unused(
        self, sending: Direction, receiving: Direction, tls: TlsSpec, websocket: WebSocketSpec
    ) -> None:
        # After another mistake, a setting may only seem to have no effect.
        if not self.problems.errors:
            for keys, message in UnusedSettings(
                self.spec, {"send": sending, "receive": receiving}, self.types
            ):
                self.refuse(message, *keys)
            if self.structs is not None and not self.problems.errors:
                self.structs.check_unused()
            self._doubt_untyped_ids()
        for keys, message in unused_in_transport(tls, websocket):
            self.problems.add(self.locate(*keys), message)

    def _doubt_untyped_ids(self) -> None:
        """Only a warning, since an empty reply needs no type. A misspelt name would be read as empty too."""
        for side in () if self.spec.codec else self.types:
            for phase in (None, *self.spec.phases):
                messages, keys = self.spec.messages_of(side, phase)
                for name in messages if isinstance(messages, dict) and not is_from_schema(messages) else ():
                    if not any(types.has(name) for types in self.types.values()):
                        advice = suggest(name, self.types[side].schema.type_names())
                        message = f"{quote(name)} has no protobuf type, so its body is never read.{advice}"
                        self.problems.warn(self.locate("protocol", *keys, name), message)

    def max_seq(self, sending: Direction, receiving: Direction, codec: type[Codec] | None) -> int:
        limits = [codec.max_seq] if codec else [_seq_limit(sending), _seq_limit(receiving)]
        if self.spec.max_seq is None:
            return min(limits)
        if not min(limits):
            where = "the codec's own `max_seq` is 0" if codec else "it needs a `seq` in both directions"
            self.refuse(f"`max_seq` has no effect: {where}.", "max_seq")
        elif self.spec.max_seq > min(limits):
            self.refuse(f"the protocol's sequence numbers go no higher than {min(limits)}.", "max_seq")
        return self.spec.max_seq


def _seq_limit(direction: Direction) -> int:
    at = direction.layout.position("seq")
    if at is not None:
        return min(direction.layout.slots[at].type.high, MAX_BODY_SEQ)
    return MAX_BODY_SEQ if direction.fields.seq else 0

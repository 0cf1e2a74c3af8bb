"""Check a declared protocol and compile it."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from robots.files import InputError, Location, Problems, quote, suggest
from robots.files.text import Encoding
from robots.wire.bodies import SERIALIZERS, Body, DocumentBody, RawBody, Success
from robots.wire.declared import Direction
from robots.wire.header import Layout, compile_layout
from robots.wire.header_checks import header_mistakes
from robots.wire.id_tables import Entry, entries_in_sheet, make_table
from robots.wire.names import IdTable, Renaming
from robots.wire.plugins import BUILT_IN_TRANSFORMS, Codec, Transform
from robots.wire.protocol import Protocol
from robots.wire.spec import BodyFields, ProtocolSpec, TlsSpec, WebSocketSpec

if TYPE_CHECKING:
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
    sending, receiving = builder.direction("send"), builder.direction("receive")
    max_seq = builder.max_seq(sending, receiving, codec)
    builder.problems.raise_if_any()
    if not (spec.codec or spec.body == "raw" or sending.has_names):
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
            if spec.proto or spec.envelope or spec.types:
                self.refuse("`proto`, `envelope` and `types` need `body: protobuf`.", "body")
        elif not spec.proto:
            self.refuse("`body: protobuf` needs `proto`: your .proto files or a descriptor set.", "body")
        else:
            with self.problems.collecting():
                self.schema = self._read_schema(self.locate("protocol", "proto"))
                self.files += self.schema.files

    def _read_schema(self, location: Location) -> "Schema":
        try:
            from robots.wire.proto_schema import load_schema
        except ImportError:
            raise InputError.at(
                location, 'protobuf needs an extra: pip install "sparring[protobuf]".'
            ) from None
        paths = [self.folder / name for name in self.spec.proto]
        return load_schema(paths, [self.folder / name for name in self.spec.proto_paths], location)

    def setting(self, side: str, key: str) -> tuple[Any, tuple[str, ...]]:
        """A direction's own value if it has one, else the shared value; and the keys that lead to it."""
        own = getattr(self.spec, side)
        return (
            (getattr(own, key), (side, key))
            if key in own.model_fields_set
            else (getattr(self.spec, key), (key,))
        )

    def direction(self, side: str) -> Direction:
        header, keys = self.setting(side, "header")
        for at, mistake in header_mistakes(header, bool(self.spec.codec or self.spec.transforms)):
            self.refuse(mistake, *keys, at)
        layout = compile_layout(header, self.spec.max_frame_bytes)
        fields = self._body_fields(side, layout)
        table = self._id_table(side, layout)
        success = Success(self.spec.success)
        body = self._body(side, fields, table, success)
        direction = Direction(layout, table, fields, body, success)
        typed = direction.has_names or self.spec.codec or self.setting(side, "types")[0]
        if self.schema and not typed and not self.problems.errors:
            self.refuse("nothing says which type a message is: add an id field or an `envelope`.", "body")
        return direction

    def _body_fields(self, side: str, layout: Layout) -> BodyFields:
        fields, keys = self.setting(side, "fields")
        in_header = {"name": "id", "seq": "seq", "error": "error"}
        carried = {role: None for role, name in in_header.items() if layout.position(name) is not None}
        left: BodyFields = fields.model_copy(update=carried)
        used = [key for key in left.model_dump().values() if key]
        if len(set(used)) < len(used):
            self.refuse("each of `fields` needs a key of its own.", *keys)
        if used and self.spec.body == "raw":
            self.refuse("a raw body has no keys: put the id, seq and error in the `header`.", *keys)
        return left

    def _id_table(self, side: str, layout: Layout) -> IdTable:
        messages, keys = self.setting(side, "messages")
        locate = partial(self.locate, "protocol", *keys)
        entries: list[Entry] = []
        with self.problems.collecting():
            if isinstance(messages, str):
                self.files.append(self.folder / messages)
                encoding = self.encoding_of(messages) if self.encoding_of else None
                entries = entries_in_sheet(self.folder / messages, self.problems, encoding)
            elif messages and isinstance(messages.get("enum"), str):
                entries = self._entries_in_enum(messages, locate)
            elif messages:
                entries = [(name, number, locate(name)) for name, number in messages.items()]
        id_at = layout.position("id")
        return make_table(entries, None if id_at is None else layout.slots[id_at].type, self.problems)

    def _entries_in_enum(self, messages: Mapping[str, Any], locate: Locate) -> list[Entry]:
        for key in messages.keys() - {"enum", "prefix"}:
            self.problems.add(locate(key), f"beside `enum` there can only be `prefix`, not {quote(key)}.")
        if not self.spec.proto:
            raise InputError.at(locate("enum"), "ids from an enum need `proto` and `body: protobuf`.")
        if self.schema is None:
            return []
        ids = self.schema.ids_in_enum(messages["enum"], str(messages.get("prefix", "")), locate("enum"))
        return [(name, number, locate("enum")) for name, number in ids.items()]

    def _body(self, side: str, fields: BodyFields, table: IdTable, success: Success) -> Body:
        if self.spec.body in SERIALIZERS:
            return DocumentBody(SERIALIZERS[self.spec.body], fields, table, success, self.spec.constants)
        if self.schema is not None:
            from robots.wire.proto_bodies import make_body

            types, keys = self.setting(side, "types")
            self.check_patterns(types, *keys)
            envelope, _ = self.setting(side, "envelope")
            with self.problems.collecting():
                return make_body(
                    self.schema, types, envelope, fields, table, success, self.spec.constants,
                    lambda key: self.locate("protocol", *self.setting(side, key)[1]),
                )  # fmt: skip
        return RawBody()

    def max_seq(self, sending: Direction, receiving: Direction, codec: type[Codec] | None) -> int:
        limits = [codec.max_seq] if codec else [_seq_limit(sending), _seq_limit(receiving)]
        if self.spec.max_seq is None:
            return min(limits)
        if self.spec.max_seq > min(limits):
            self.refuse(f"the protocol's sequence numbers go no higher than {min(limits)}.", "max_seq")
        return self.spec.max_seq


def _seq_limit(direction: Direction) -> int:
    at = direction.layout.position("seq")
    if at is not None:
        return min(direction.layout.slots[at].type.high, MAX_BODY_SEQ)
    return MAX_BODY_SEQ if direction.fields.seq else 0

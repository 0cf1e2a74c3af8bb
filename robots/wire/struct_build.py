"""Check declared layouts and compile them."""

import codecs
from collections.abc import Callable, Iterator, Mapping, Sequence

from robots.files import quote, suggest
from robots.wire.layout_spec import FLOAT_NAMES, INTEGER_NAMES, TYPE_NAMES, Condition, LayoutField
from robots.wire.struct_bodies import sentence
from robots.wire.struct_records import List, Record
from robots.wire.struct_steps import Constant, Flag, Member, Padding
from robots.wire.struct_values import Boolean, Bytes, Float, Integer, Kind, Misfit, Size

# Far more than games use. Reading and writing recurse once for each level.
MAX_DEPTH = 16

Keys = tuple[str | int, ...]
Fields = Sequence[LayoutField]

_TOO_DEEP = f"records are nested deeper than the limit of {MAX_DEPTH} levels."
# The types that each key is for.
_KEY_TYPES = {
    "length": (("string", "bytes"), "a string or bytes. A list has a `count`"),
    "encoding": (("string",), "a string"),
    "counts": (("string",), "a string"),
    "scale": (INTEGER_NAMES, "an integer"),
    "wrap": (INTEGER_NAMES, "an integer"),
}
# What other languages call our types.
_OTHER_NAMES = {
    "float": "f32", "float32": "f32", "double": "f64", "float64": "f64", "half": "f16", "byte": "u8",
    "short": "i16", "int": "i32", "long": "i64", "str": "string", "text": "string", "varlong": "ivarint64",
}  # fmt: skip


class _Mistake(Exception):
    """In one field, under these of its keys. It has no text if it only follows from another mistake."""

    def __init__(self, text: str = "", *keys: str) -> None:
        super().__init__(text)
        self.text = text
        self.keys = keys


class LayoutCompiler:
    """`refuse` takes a mistake and the keys that lead to it. What has a mistake compiles to None."""

    def __init__(self, records: Mapping[str, Fields], max_bytes: int, refuse: Callable[..., None]) -> None:
        self._specs = records
        self._max_bytes = max_bytes
        self._refuse = refuse
        self._records: dict[str, Record | None] = {}
        # The records that are being compiled, from the outermost.
        self._open: list[Keys] = []

    def layout(self, fields: Fields | str, keys: Keys) -> Record | None:
        if not isinstance(fields, str):
            return self._record(fields, keys)
        if fields in self._specs:
            return self._named(fields)
        self._refuse(
            f"a layout is a list of fields or one of `records`, and {quote(fields)} is neither."
            f"{suggest(fields, self._specs)}",
            *keys,
        )
        return None

    def unused_records(self) -> list[str]:
        return [name for name in self._specs if name not in self._records]

    def _named(self, name: str) -> Record | None:
        if name not in self._records:
            self._records[name] = self._record(self._specs[name], ("records", name), is_shared=True)
        return self._records[name]

    def _record(self, fields: Fields, keys: Keys, is_shared: bool = False) -> Record | None:
        may_defer = not (self._open or is_shared)
        flags = {spec.when.field for spec in fields if spec.when}
        members: list[Member] = []
        # None for one with a mistake.
        earlier: dict[str, Member | None] = {}
        self._open.append(keys)
        for at, spec in enumerate(fields):
            member = None
            try:
                if spec.field in earlier:
                    raise _Mistake(f"there are two fields named {quote(spec.field)}.")
                member = self._member(spec, (*keys, at), earlier, spec.field in flags, may_defer)
                if member.kind.is_tail and at < len(fields) - 1:
                    raise _Mistake(f"{quote(member.name)} takes the rest of the body, so it must be last.")
                members.append(member)
            except _Mistake as mistake:
                if mistake.text:
                    self._refuse(mistake.text, *keys, at, *mistake.keys)
            if spec.field:
                earlier.setdefault(spec.field, member)
        self._open.pop()
        return Record(members) if len(members) == len(fields) else None

    def _member(
        self, spec: LayoutField, keys: Keys, earlier: dict[str, Member | None], is_flag: bool, may_defer: bool
    ) -> Member:
        name = spec.field or f"#{int(keys[-1]) + 1}"
        if spec.when:
            _check_condition(spec.when, earlier)
        if spec.pad:
            if other := sorted(spec.model_fields_set - {"pad", "field", "when"}):
                raise _Mistake(f"padding has no `{other[0]}`.", other[0])
            self._check_size(spec.pad)
            return Padding(name, spec.pad, spec.when)
        if spec.field is None and spec.value is None:
            raise _Mistake("a field needs a name in `field`, unless it is a constant `value` or a `pad`.")
        if "." in name:
            raise _Mistake("a field's name can have no dot, since rows use dots for nesting.", "field")
        size = None if spec.length is None else _size(spec.length, "length", earlier)
        kind = self._kind(spec, keys, size)
        if spec.count is not None:
            if kind.is_tail or not kind.min_bytes:
                raise _Mistake("each item of a list must have its own size, of at least one byte.", "count")
            size = _size(spec.count, "count", earlier)
            kind = List(kind, size, may_defer and spec.value is None)
        self._check_size(kind.min_bytes)
        source = size.source if size else ""
        if spec.value is not None and (spec.default is not None or source):
            raise _Mistake("a constant has no `default`, and takes no size from another field.", "value")
        for key in ("value", "default"):
            _check_value(kind, key, getattr(spec, key))
        if spec.value is not None:
            return Constant(name, kind, spec.when, spec.value)
        if holder := earlier.get(source):
            # Rows may leave it out, since it is worked out for them.
            holder.default = holder.default or 0
        return (Flag if is_flag else Member)(name, kind, spec.when, spec.default, source)

    def _check_size(self, size_bytes: int) -> None:
        if size_bytes > self._max_bytes:
            raise _Mistake(f"this field alone is over max_frame_bytes ({self._max_bytes}).")

    def _kind(self, spec: LayoutField, keys: Keys, length: Size | None) -> Kind:
        if (spec.type is None) == (spec.of is None):
            raise _Mistake("a field needs either a `type`, or `of` with the fields of a record.")
        written, key = (spec.of or (), "of") if spec.type is None else (spec.type, "type")
        if isinstance(written, str) and written not in TYPE_NAMES and written not in self._specs:
            raise _Mistake(f"there is no type {quote(written)}.{self._type_advice(written)}", key)
        for other, (types, meant) in _KEY_TYPES.items():
            if getattr(spec, other) not in (None, False) and written not in types:
                raise _Mistake(f"`{other}` is for {meant}.", other)
        if not isinstance(written, str) or written not in TYPE_NAMES:
            return self._nested(written, (*keys, key), key)
        if written in INTEGER_NAMES:
            return Integer(written, spec.scale, spec.wrap)
        if written in FLOAT_NAMES:
            return Float(written)
        if written == "bool":
            return Boolean()
        if length is None:
            raise _Mistake(
                f"`type: {written}` needs a `length`: the type of its prefix such as u8, a number, "
                "an earlier field, zero (a zero ends it) or rest (of the body)."
            )
        encoding = _encoding(spec.encoding or "utf-8") if written == "string" else ""
        if spec.counts == "units" and (length.word or len("\0".encode(encoding)) == 1):
            raise _Mistake("`counts` has no effect: it is for a counted UTF-16 or UTF-32 string.", "counts")
        return Bytes(length, encoding, spec.counts == "units")

    def _nested(self, written: Fields | str, keys: Keys, key: str) -> Record:
        if len(self._open) >= MAX_DEPTH:
            raise _Mistake(_TOO_DEEP, key)
        if isinstance(written, str) and ("records", written) in self._open:
            raise _Mistake(f"record {quote(written)} cannot hold itself.", key)
        if not (self._specs[written] if isinstance(written, str) else written):
            raise _Mistake("a nested record needs at least one field.", key)
        record = self._named(written) if isinstance(written, str) else self._record(written, keys)
        if record is None:
            raise _Mistake()
        if len(self._open) + record.depth > MAX_DEPTH:
            raise _Mistake(_TOO_DEEP, key)
        return record

    def _type_advice(self, written: str) -> str:
        name = _OTHER_NAMES.get(written, written).replace("uint", "u").replace("int", "i")
        if f"{name}le" in TYPE_NAMES:
            return f" Give its byte order: {name}le or {name}be."
        return suggest(
            name if name in TYPE_NAMES else _OTHER_NAMES.get(written, written), [*TYPE_NAMES, *self._specs]
        )


def record_mistakes(records: Mapping[str, Fields]) -> Iterator[tuple[str, str]]:
    for name in records:
        if name in TYPE_NAMES:
            yield name, f"{quote(name)} is a built-in type. Give the record another name."


def _size(written: int | str, key: str, earlier: Mapping[str, Member | None]) -> Size:
    words = ("rest", "zero") if key == "length" else ("rest",)
    if isinstance(written, int):
        if written < 1:
            advice = " If a zero ends it, write `length: zero`." if key == "length" else ""
            raise _Mistake(f"a fixed `{key}` must be at least 1.{advice}", key)
        return Size(fixed=written)
    if written in earlier:
        if written in (*INTEGER_NAMES, *words):
            raise _Mistake(f"{quote(written)} could also mean the earlier field. Rename that.", key)
        _earlier_field(written, earlier, ("integer",), key)
        return Size(source=written)
    if written in INTEGER_NAMES:
        return Size(prefix=Integer(written))
    if written in words:
        return Size(word=written)
    advice = suggest(written, [*earlier, *words, *INTEGER_NAMES])
    if f"{written}le" in INTEGER_NAMES:
        advice = f" Give its byte order: {written}le or {written}be."
    raise _Mistake(
        f"`{key}` is an integer type, a number, an earlier field of the same record or "
        f"{' or '.join(words)}, not {quote(written)}.{advice}",
        key,
    )


def _earlier_field(name: str, earlier: Mapping[str, Member | None], kinds: Sequence[str], key: str) -> Kind:
    if name not in earlier:
        raise _Mistake(
            f"no earlier field of this record is named {quote(name)}.{suggest(name, earlier)}", key
        )
    member = earlier[name]
    if member is None:
        raise _Mistake()
    if type(member) not in (Member, Flag) or member.kind.declared.kind not in kinds:
        raise _Mistake(f"`{key}` needs a plain {' or '.join(kinds)} field, and {quote(name)} is none.", key)
    return member.kind


def _check_condition(when: Condition, earlier: Mapping[str, Member | None]) -> None:
    kind = _earlier_field(when.field, earlier, ("integer",) if when.mask else ("integer", "bool"), "when")
    if when.mask and when.equals:
        raise _Mistake("`when` has `equals` or `mask`, not both.", "when")
    if when.mask and when.mask >> kind.declared.bits:
        raise _Mistake(f"the mask {when.mask} has bits that {kind.declared.text} lacks.", "when")
    for value in when.equals or ():
        for misfit in kind.misfits(value):
            raise _Mistake(sentence(f"`equals` {misfit.reason}"), "when")


def _check_value(kind: Kind, key: str, value: object) -> None:
    if value is None:
        return
    try:
        for misfit in kind.misfits(value):
            raise misfit
        kind.write(value)
    except Misfit as misfit:
        raise _Mistake(sentence(f"`{key}{misfit.path}` {misfit.reason}"), key) from None


def _encoding(written: str) -> str:
    try:
        name = codecs.lookup(written).name
        zero = "\0".encode(name)
    except (LookupError, ValueError):
        advice = suggest(written, ("utf-8", "utf-16-le", "utf-16-be", "gbk", "shift_jis", "latin-1"))
        raise _Mistake(f"there is no text encoding {quote(written)}.{advice}", "encoding") from None
    if name in ("utf-16", "utf-32"):
        raise _Mistake(f"give the byte order: {name}-le or {name}-be.", "encoding")
    if any(zero):
        raise _Mistake(f"{quote(written)} adds bytes of its own, so a layout cannot use it.", "encoding")
    return name

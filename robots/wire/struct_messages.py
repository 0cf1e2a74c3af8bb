"""Which layout each message has, in each direction and phase."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from robots.files import quote, suggest
from robots.wire.bodies import Success
from robots.wire.field_types import DeclaredField
from robots.wire.header import Layout
from robots.wire.keys import steps_of
from robots.wire.message import UNNAMED
from robots.wire.names import IdTable
from robots.wire.spec import BodyFields, MessagesSpec, ProtocolSpec
from robots.wire.struct_bodies import StructBody
from robots.wire.struct_build import Keys, LayoutCompiler, record_mistakes
from robots.wire.struct_records import Record

_IN_HEADER = "a packed body has no `{}` key: declare the {} in the `header`."
_FIELD_MISTAKES = {
    "name": _IN_HEADER.format("name", "id"),
    "seq": _IN_HEADER.format("seq", "seq"),
    "payload": "a packed body has no envelope: declare what comes before each message in the `header`.",
}


def layout_places(spec: ProtocolSpec) -> dict[Keys, MessagesSpec]:
    """Each part of a protocol that can have `layouts`, by the keys that lead to it."""
    holders: dict[Keys, Any] = {(): spec, **{("phases", name): each for name, each in spec.phases.items()}}
    return {
        (*keys, *side): getattr(holder, side[0]) if side else holder
        for keys, holder in holders.items()
        for side in ((), ("send",), ("receive",))
    }


class StructBuilder:
    """`refuse` takes a mistake and the keys that lead to it."""

    def __init__(self, spec: ProtocolSpec, refuse: Callable[..., None]) -> None:
        self._spec = spec
        self._refuse = refuse
        self._compiler = LayoutCompiler(spec.records, spec.max_frame_bytes, refuse)
        for name, mistake in record_mistakes(spec.records):
            refuse(mistake, "records", name)
        self._layouts = {
            keys: {
                name: self._compiler.layout(fields, (*keys, "layouts", name))
                for name, fields in place.layouts.items()
            }
            for keys, place in layout_places(spec).items()
        }
        self._used: set[tuple[Keys, str]] = set()
        # The names of the messages that each place's layouts are for.
        self._names: dict[Keys, set[str]] = {keys: set() for keys in self._layouts}

    def body(
        self, side: str, phase: str | None, header: Layout, table: IdTable, fields: BodyFields
    ) -> StructBody:
        has_id = header.position("id") is not None
        places: list[Keys] = [(side,), ()]
        if phase is not None:
            places = [("phases", phase, side), ("phases", phase), *places]
        chosen: dict[str, Record | None] = {}
        for keys in places:
            self._names[keys].update(table.ids if has_id or side == "send" else [UNNAMED])
            for name, record in self._layouts[keys].items():
                if name not in chosen and _is_message(name, side, table if has_id else None):
                    chosen[name] = record
                    self._used.add((keys, name))
        layouts = {name: record for name, record in chosen.items() if record is not None}
        return StructBody(layouts, fields.error, Success(self._spec.success), side == "send" and not has_id)

    def check_fields(self, side: str, fields: BodyFields) -> None:
        for role, mistake in _FIELD_MISTAKES.items():
            if getattr(fields, role):
                self._refuse(mistake, *self._spec.setting(side, "fields")[1], role)

    def check_error_field(self, key: str | None, bodies: Sequence[Any]) -> None:
        """A misspelt one would make every refusal a success."""
        if key is None:
            return
        records = [record for body in bodies for record in body.layouts.values()]
        kinds = {record.find(steps_of(key), "").kind for record in records} - {"missing"}
        keys = (*self._spec.setting("receive", "fields")[1], "error")
        if not kinds:
            advice = suggest(key, [name for record in records for name in record.members])
            self._refuse(f"no layout of a received message has a field {quote(key)}.{advice}", *keys)
        elif kinds - {"integer", "bool", "text"}:
            self._refuse(f"the error field {quote(key)} must be an integer, a bool or a string.", *keys)
        elif kinds == {"integer"}:
            for code in self._spec.success:
                if not str(code).removeprefix("-").isdecimal():
                    self._refuse(f"the error code is a number, so it is never {quote(code)}.", "success")

    def check_unused(self) -> None:
        for keys, layouts in self._layouts.items():
            for name in layouts:
                if (keys, name) not in self._used:
                    why = _why_unused(name, self._names[keys])
                    self._refuse(f"the layout of {quote(name)} has no effect: {why}", *keys, "layouts", name)
        for name in self._compiler.unused_records():
            self._refuse(f"record {quote(name)} has no effect: no layout uses it.", "records", name)


def _is_message(name: str, side: str, table: IdTable | None) -> bool:
    if table is None:
        return side == "send" or name == UNNAMED
    return name in table.ids if table.is_listed else name.removeprefix("-").isdecimal()


def _why_unused(name: str, names: set[str]) -> str:
    if name in names:
        return "wherever the message has an id, a direction or a phase has its own layout."
    if names == {UNNAMED}:
        return f'the header has no id, so every received message is called "{UNNAMED}".'
    return f"no message of that name has an id in `messages`.{suggest(name, names)}"


class AnyPhaseBody(StructBody):
    """For checks at load, when it is not known in which phase a row will run."""

    def __init__(self, bodies: Sequence[tuple[IdTable, Any]], error_key: str | None) -> None:
        layouts: Mapping[str, Record] = {
            name: each for _, body in bodies for name, each in body.layouts.items()
        }
        super().__init__(layouts, error_key, Success(()), False)
        self._bodies = bodies

    def _with(self, name: str) -> list[StructBody]:
        return [body for table, body in self._bodies if name in table.ids] or [b for _, b in self._bodies]

    def check(self, name: str, body: Any) -> list[str]:
        return min((each.check(name, body) for each in self._with(name)), key=len)

    def check_name(self, name: str) -> list[str]:
        return min((each.check_name(name) for each in self._with(name)), key=len)

    def field_type(self, name: str, steps: Sequence[str]) -> DeclaredField | None:
        found = [each.field_type(name, steps) for each in self._with(name)]
        present = {each for each in found if each and each.kind != "missing"}
        return None if len(present) > 1 else next(iter(present), found[0])

"""Packed bodies: each message is the record that its layout declares."""

import struct
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from robots.files import quote, suggest
from robots.system.secrets import learn_from
from robots.wire.bodies import Body, Success
from robots.wire.errors import EncodeError, WireError
from robots.wire.field_types import DeclaredField, missing
from robots.wire.header import Layout
from robots.wire.keys import find, steps_of
from robots.wire.message import NO_BODY, LazyBody, Message
from robots.wire.names import IdTable
from robots.wire.struct_records import List, Record
from robots.wire.struct_steps import Member
from robots.wire.struct_values import PACK_FAULTS, Bytes, Misfit, Size, bytes_text

Encode = Callable[[str, Any, int], bytes]

# A message with no layout is its bytes, as a raw body is.
_NO_LAYOUT = Record([Member("data", Bytes(Size(word="rest")), default=b"")])
_FUSED_FAULTS = (KeyError, Misfit, *PACK_FAULTS)


class LazyRecord(LazyBody):
    """A body whose lists are measured, but made only when a row looks. Most rows need a tick and a stamp."""

    values: dict[str, Any]
    data: bytes
    unread: Mapping[str, List]

    def plain(self) -> dict[str, Any]:
        values = self.values
        for name, kind in self.unread.items():
            if type(values.get(name)) is tuple:
                values[name] = kind.items(self.data, *values[name])
        self.unread = {}
        return values

    def narrowed(self, key: str) -> dict[str, Any]:
        return self.values if key in self.values and key not in self.unread else self.plain()


class StructBody(Body):
    def __init__(
        self, layouts: Mapping[str, Record], error_key: str | None, success: Success, needs_layout: bool
    ) -> None:
        """With `needs_layout`, there is no table of ids to tell a misspelt name from an empty message."""
        self.layouts = layouts
        self._error_path = steps_of(error_key)
        self._success = success
        self._needs_layout = needs_layout
        self._readers = {name: (record, _deferred(record)) for name, record in layouts.items()}

    def encode(self, name: str, body: Any, seq: int) -> bytes:
        record = self.layouts.get(name)
        if record is None and (mistakes := self.check_name(name)):
            raise EncodeError(mistakes[0])
        try:
            return (record or _NO_LAYOUT).write({} if body is None else body)
        except Misfit as misfit:
            raise EncodeError(self._describe(name, misfit)) from None

    def decode(self, data: bytes, message: Message) -> None:
        reader = self._readers.get(message.name)
        if reader is None:
            message.body = {"data": data}
            if self._error_path and data and not message.known:
                # A reply that may be a refusal is no success.
                message.error = f"unreadable reply ({message.name})"
            return
        record, deferred = reader
        values: dict[str, Any] = {}
        try:
            end = record.read_into(data, 0, values)
        except Misfit as misfit:
            # The error shows some of the bytes, and no robot will get this body.
            learn_from(values)
            raise WireError(f"{_subject(message.name, misfit)} at byte {misfit.at} {misfit.reason}") from None
        finally:
            # A refusal often stops after its code.
            if self._error_path:
                message.error = self._success.error_in(find(values, self._error_path))
        if end < len(data):
            learn_from(values)
            last = f", after field {quote(next(reversed(values)))}" if values else ""
            raise WireError(
                f"{quote(message.name)} has {bytes_text(len(data) - end)} too many: "
                f"its layout ends at byte {end}{last}"
            )
        message.body = LazyRecord(values, data, deferred) if deferred else values

    def check(self, name: str, body: Any) -> list[str]:
        misfits = self.layouts.get(name, _NO_LAYOUT).misfits({} if body is NO_BODY else body)
        return list(dict.fromkeys([self._describe(name, misfit) for misfit in misfits]))

    def check_name(self, name: str) -> list[str]:
        if self._needs_layout and name not in self.layouts:
            return [f"{quote(name)} has no layout.{suggest(name, self.layouts)}"]
        return []

    def check_code(self, reply: str, code: str) -> list[str]:
        found = self.field_type(reply, self._error_path)
        if found is not None and found.kind == "missing":
            return [f"`allow` has no effect: {found.text}"]
        return []

    def field_type(self, name: str, steps: Sequence[str]) -> DeclaredField | None:
        found = self.layouts.get(name, _NO_LAYOUT).find(steps, quote(name))
        if name not in self.layouts and found.kind == "missing":
            return missing(f"{quote(name)} has no layout, so it has no field {quote('.'.join(steps))}.")
        return found

    def _describe(self, name: str, misfit: Misfit) -> str:
        if name not in self.layouts and not misfit.path:
            return f"{quote(name)} has no layout, so it can have no fields. Add it to `layouts`."
        return sentence(f"{_subject(name, misfit)} {misfit.reason}")


def sentence(text: str) -> str:
    return text if text.endswith((".", "?")) else f"{text}."


def _subject(name: str, misfit: Misfit) -> str:
    return f'field "{misfit.path[1:]}" of {quote(name)}' if misfit.path else quote(name)


def _deferred(record: Record) -> dict[str, List]:
    kinds = {name: member.kind for name, member in record.members.items()}
    return {name: kind for name, kind in kinds.items() if isinstance(kind, List) and kind.is_deferred}


def fused_encoder(body: StructBody, header: Layout, table: IdTable, general: Encode) -> Encode:
    """Packs the header and the body of a message of a fixed size in one call. `general` words the errors."""
    plans = {name: _fused_plan(name, record, header, table) for name, record in body.layouts.items()}

    def encode(name: str, values: Any, seq: int) -> bytes:
        plan = plans.get(name)
        if plan is not None and type(values) is dict:
            pack, before, after, values_of, defaults, count = plan
            record = {**defaults, **values} if defaults else values
            if len(record) == count:
                try:
                    if after is None:
                        return pack(before, *values_of(record))  # type: ignore[no-any-return]
                    return pack(before, seq, after, *values_of(record))  # type: ignore[no-any-return]
                except _FUSED_FAULTS:
                    pass
        return general(name, values, seq)

    return encode


def _fused_plan(name: str, record: Record, header: Layout, table: IdTable) -> tuple[Any, ...] | None:
    """All of such a header but its sequence number is the same in every frame."""
    run, seq_at = record.run, header.position("seq")
    if run is None:
        return None
    try:
        message_id = 0 if header.position("id") is None else table.id_of(name)
        parts = header.write_parts(run.size_bytes, {"id": message_id, "seq": 0})
    except EncodeError:
        return None
    before, after, order = b"".join(parts[:seq_at]), None, run.order
    codes = f"{len(before)}s"
    if seq_at is not None:
        seq, after = header.slots[seq_at].type, b"".join(parts[seq_at + 1 :])
        if not seq.struct_code or order + seq.struct_order in ("<>", "><"):
            return None
        order = order or seq.struct_order
        codes += f"{seq.struct_code}{len(after)}s"
    pack = struct.Struct((order or "<") + codes + run.codes).pack
    return pack, before, after, run.values_of, record.defaults, len(run.names)

"""A found header as a scenario writes it, with its evidence and its doubts."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from robots.recording.protocol.columns import Reading
from robots.recording.protocol.headers import Header
from robots.recording.protocol.wording import BOTH_SIDES, SIDES, Notes, counted, either

_COUNTED = {"body": "the body's size", "rest": "the size of all that follows", "all": "the frame's size"}
_SUCCESS_CODES = {0, 200}


def header_fields(header: Header) -> list[dict[str, Any]]:
    fields: dict[int, dict[str, Any]] = {
        reading.start: {"field": role, "type": reading.type.name} for role, reading in header.roles.items()
    }
    if header.counts:
        fields[header.roles["length"].start]["counts"] = header.counts
    names: Counter[str] = Counter()
    for kind, reading in _others(header):
        # Only a constant at the very start is checked on arrival: any other may change one day.
        name = "magic" if kind == "constant" and not reading.start else kind
        names[name] += 1
        fields[reading.start] = {
            "field": name if names[name] == 1 else f"{name}{names[name]}",
            "type": reading.type.name,
            "value" if name == "magic" else "default": 0 if kind == "unknown" else reading.values[0],
        }
    return [fields[start] for start in sorted(fields)]


def _others(header: Header) -> Iterator[tuple[str, Reading]]:
    orders = [each.type.order for each in header.roles.values() if each.type.size > 1]
    order = orders[0] if orders else "big"
    for kind, cells in header.runs():
        at = cells[0]
        while at <= cells[-1]:
            fitting = [
                each
                for each in header.side.readings
                if each.start == at and each.end <= cells[-1] + 1 and not each.type.low
            ]
            usual = [each for each in fitting if each.type.size in (2, 4) and each.type.order == order]
            reading = max(usual, key=lambda each: each.end) if usual else fitting[0]
            yield kind, reading
            at = reading.end


def unseen_error(header: Header) -> Reading | None:
    """Bytes of the server's that no field explains, and that always hold a code for success."""
    if any(kind == "unknown" for kind, _ in header.runs()):
        # Those that do change are the likelier place.
        return None
    free = sum(1 << at for at in header.rest)
    fitting = [
        each
        for each in header.side.readings
        if each.cells & free == each.cells and each.type.size in (1, 2, 4) and not each.type.low
    ]
    orders = {each.type.order for each in header.roles.values() if each.type.size > 1}
    return max(
        (each for each in fitting if each.distinct <= _SUCCESS_CODES),
        key=lambda each: (max(each.distinct), each.type.size, each.type.order in orders, each.start),
        default=None,
    )


def describe_header(header: Header, possible: list[Header], notes: Notes) -> None:
    side, roles = header.side, header.roles
    frames = f"{counted(len(side.frames), 'frame')} {SIDES[side.is_sent]}"
    if header.counts:
        sentence = f"The {roles['length']} gives {_COUNTED[header.counts]} in all {frames}."
        notes.found("protocol.header", sentence)
    if "id" in roles:
        kinds = counted(len(roles["id"].distinct), "value")
        notes.found("protocol.header", f"The {roles['id']} has {kinds} in {frames}, and tells them apart.")
    for role in ("id", "seq", "error"):
        if role in roles and (others := _other_readings(header, possible, role)):
            notes.doubt(
                f"The `{role}` {SIDES[side.is_sent]} is written as {roles[role]}. "
                f"The bytes also allow {_listed(others)}."
            )
    for kind, cells in header.runs():
        place = f"byte {cells[0]}" if len(cells) == 1 else f"bytes {cells[0]} to {cells[-1]}"
        if kind == "unknown":
            notes.doubt(
                f"The header {SIDES[side.is_sent]} changes in {place} for no reason that was found. "
                "Robots ignore that. If it is an error code, name the field `error`."
            )
        else:
            notes.found("protocol.header", f"Nothing changes in {place} in {frames}.")
            notes.doubt(
                f"The header {SIDES[side.is_sent]} never changed in {place}, so it is written as a constant. "
                "It may be a field that changes in other sessions."
            )


def doubt_lengths(sides: list[tuple[Header, list[Header]]], notes: Notes) -> None:
    """For each direction, its header and the possible ones. One sentence where both have the same length."""
    alike: dict[tuple[str, object], dict[bool, list[tuple[int, str]]]] = {}
    for header, possible in sides:
        if length := header.roles.get("length"):
            others = _other_readings(header, possible, "length")
            alike.setdefault((str(length), header.counts), {})[header.side.is_sent] = others
    for (written, _), by_side in alike.items():
        first, *rest = by_side.values()
        common = [each for each in first if all(each in others for others in rest)]
        parts = [_listed(common)] if common else []
        for is_sent, others in by_side.items():
            if own := [each for each in others if each not in common]:
                parts.append(f"only {SIDES[is_sent]}, {_listed(own)}")
        if parts:
            notes.doubt(
                f"The `length` {BOTH_SIDES if rest else SIDES[next(iter(by_side))]} is written as {written}; "
                "you can leave it, since the other choices send the same bytes at the recorded sizes: "
                f"{'; '.join(parts)}."
            )


def _other_readings(header: Header, possible: list[Header], role: str) -> list[tuple[int, str]]:
    """Each one's first byte and type."""
    found: dict[tuple[int, str], None] = {}
    for other in possible:
        if (reading := other.roles.get(role)) and reading is not header.roles[role]:
            counts = (
                f" (counts: {other.counts})" if role == "length" and other.counts != header.counts else ""
            )
            found[reading.start, reading.type.name + counts] = None
    return list(found)


def _listed(readings: list[tuple[int, str]]) -> str:
    return "; ".join(
        f"{either(kind for at, kind in readings if at == start)} at byte {start}"
        for start in sorted({at for at, _ in readings})
    )

"""Give each byte of a header to a field.

The evidence allows a few readings for each role, since a byte that is always 0 may belong to either
neighbour. Every way to combine them sends the same bytes. The one chosen is the most ordinary: wide fields,
which stay right for larger values, one byte order, and the same fields in both directions.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, product
from typing import Any

from robots.recording.protocol.columns import Reading, Side
from robots.recording.protocol.frames import COUNTS, Counts
from robots.recording.protocol.numbering import Numbering
from robots.recording.protocol.received_ids import shares_ids
from robots.recording.protocol.refusals import ErrorField

# By size in bytes; 0 is a varint.
_SIZE_COSTS = {0: 0.6, 1: 0.5, 2: 0.0, 3: 1.6, 4: 0.1, 8: 3.5}
# For a byte that no field explains.
_CELL_COSTS = {"reserved": 1.0, "constant": 0.4, "unknown": 3.0}
_MIXED_ORDERS_COST = 4.0
_ODD_VALUES_COST = 3.0
# Refusals were seen there, which outweighs any custom.
_ERROR_GAIN = 12.0
_SAME_TYPE_GAIN = 4.0
_SAME_PLACE_GAIN = 1.0
_SAME_IDS_GAIN = 6.0
_LARGEST_USUAL_ID = 0xFFFF
_MOST_COMPARED = 150


@dataclass(eq=False)
class Header:
    side: Side
    roles: dict[str, Reading]
    counts: Counts | None
    error: ErrorField | None
    # What each cell would be if no field took it: a key of `_CELL_COSTS`.
    kinds: list[str]

    @property
    def rest(self) -> list[int]:
        taken = sum(reading.cells for reading in self.roles.values())
        return [at for at in range(len(self.kinds)) if not taken >> at & 1]

    @cached_property
    def types(self) -> frozenset[Any]:
        return frozenset((role, each.type.name.lstrip("ui")) for role, each in self.roles.items())

    @cached_property
    def places(self) -> frozenset[Any]:
        return frozenset((role, each.start, each.end) for role, each in self.roles.items())

    def runs(self) -> Iterator[tuple[str, list[int]]]:
        """The cells that no field explains, in groups of neighbours of one kind."""
        for (kind, _), run in groupby(enumerate(self.rest), lambda at: (self.kinds[at[1]], at[1] - at[0])):
            yield kind, [cell for _, cell in run]


def lengths_in(side: Side) -> dict[Reading, Counts]:
    found: dict[Reading, Counts] = {}
    sizes = [len(frame.body) for frame in side.frames]
    for reading in side.readings:
        if reading.type.low and reading.type.size:
            continue
        for counts, first in zip(COUNTS, (len(side.cells), reading.end, 0), strict=True):
            more = (sum(len(cell[row]) for cell in side.cells[first:]) for row in range(len(sizes)))
            if all(value == size + n for value, size, n in zip(reading.values, sizes, more, strict=True)):
                found.setdefault(reading, counts)
    return found


def possible_headers(
    side: Side,
    numbering: Numbering,
    is_id: Callable[[Reading], bool],
    find_error: Callable[[Reading, Reading | None], ErrorField | None] | None = None,
) -> list[Header]:
    """All that the bytes allow. `find_error` judges a reading, given the id."""
    kinds = [_kind(set(cell)) for cell in side.cells]
    lengths = lengths_in(side)
    seqs = [each for each in numbering.columns(side.is_sent) if isinstance(each, Reading)]
    choices: list[list[Any]] = [list(lengths) or [None], seqs or [None]]
    known = [pair for pair in product(*choices) if _apart(*pair)]
    free = [
        reading
        for reading in side.readings
        if reading.type.size <= 4 and len(reading.distinct) > 1 and any(_apart(reading, *k) for k in known)
    ]
    ids = [each for each in free if min(each.distinct) >= 0 and is_id(each)]
    headers = []
    for id_ in (None, *ids):
        errors = [find_error(each, id_) for each in free if _apart(each, id_)] if find_error else []
        for (length, seq), error in product(known, (None, *filter(None, errors))):
            roles: dict[str, Any] = {"length": length, "id": id_, "seq": seq, "error": error and error.column}
            if _apart(*roles.values()):
                given = {role: reading for role, reading in roles.items() if reading}
                headers.append(Header(side, given, lengths[length] if length else None, error, kinds))
    return headers


def choose_headers(sent: list[Header], received: list[Header], numbering: Numbering) -> tuple[Header, Header]:
    def cheapest(headers: list[Header]) -> list[tuple[float, Header]]:
        starts_low = any(min(each.roles["seq"].distinct) <= 1 for each in headers if "seq" in each.roles)
        costs = [(_cost(each, starts_low), each) for each in headers]
        return sorted(costs, key=lambda each: each[0])[:_MOST_COMPARED]

    def cost(pair: tuple[tuple[float, Header], ...]) -> tuple[bool, float]:
        (one_cost, one), (other_cost, other) = pair
        seqs = (one.roles.get("seq"), other.roles.get("seq"))
        gain = _SAME_TYPE_GAIN * len(one.types & other.types)
        if "id" in one.roles and "id" in other.roles:
            gain += _SAME_IDS_GAIN * shares_ids(one.roles["id"].distinct, other.roles["id"].distinct)
        gain += _SAME_PLACE_GAIN * len(one.places & other.places)
        return None not in seqs and seqs not in numbering.choices, one_cost + other_cost - gain

    (_, one), (_, other) = min(product(cheapest(sent), cheapest(received)), key=cost)
    return one, other


def _kind(values: set[bytes]) -> str:
    return "unknown" if len(values) > 1 else "reserved" if values == {b"\0"} else "constant"


def _apart(*readings: Reading | None) -> bool:
    taken = 0
    for reading in filter(None, readings):
        if taken & reading.cells:
            return False
        taken |= reading.cells
    return True


def _cost(header: Header, seq_starts_low: bool) -> float:
    roles = header.roles
    cost = sum(_CELL_COSTS[header.kinds[at]] for at in header.rest)
    cost += sum(_SIZE_COSTS[each.type.size] + 0.01 * bool(each.type.low) for each in roles.values())
    orders = {each.type.order for each in roles.values() if each.type.size > 1}
    cost += _MIXED_ORDERS_COST * (len(orders) > 1) + 0.05 * ("little" in orders)
    if length := roles.get("length"):
        # Few protocols limit a body to 255 bytes, and a length is the field that grows.
        cost += {1: 0.2, 4: -0.15}.get(length.type.size, 0)
    if "id" in roles:
        largest = max(roles["id"].distinct)
        cost += _ODD_VALUES_COST * (largest > _LARGEST_USUAL_ID) + 0.01 * largest.bit_length()
        # Two bytes that are always a varint are hardly so by chance, unless the low byte comes first anyway.
        cost -= not roles["id"].type.size and largest > 0x7F and "little" not in orders
    if "seq" in roles and seq_starts_low and min(roles["seq"].distinct) > 1:
        cost += _ODD_VALUES_COST
    if "error" in roles:
        cost += 0.01 * max(map(abs, roles["error"].distinct)).bit_length() - _ERROR_GAIN
    return cost

"""Find what names a message: a value that recurs, and that predicts which keys the body has."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from robots.recording.protocol.columns import Column, Key, Path, Side
from robots.recording.protocol.frames import READABLE_SHARE
from robots.system.secrets import is_secret_name

_USUAL_KEYS = {
    *("op", "opcode", "type", "t", "cmd", "command", "action", "event", "e", "method", "route", "kind"),
    *("msgid", "msgtype", "messagetype", "cmdid", "packet", "api"),
}
_LONGEST_NAME_CHARS = 80
# Of the mistakes made by always expecting the commonest shape, the share that a name must avoid.
_LEAST_POWER = 0.3


def naming_power(values: Sequence[Any], shapes: Sequence[Any]) -> float:
    """1 if the value always tells the shape, and 0 or less if it does not help.

    Each value's first message does not count as predicted, so a value that never recurs has no power.
    """
    commonest: dict[Any, int] = {}
    for (value, _), count in Counter(zip(values, shapes, strict=True)).items():
        commonest[value] = max(commonest.get(value, 0), count)
    blind = max(Counter(shapes).values(), default=0)
    predicted = sum(commonest.values()) - len(commonest) + 1
    unavoidable = len(set(shapes)) - 1
    return (predicted - blind) / max(len(shapes) - blind - unavoidable, 1)


def may_be_id(side: Side, column: Column) -> bool:
    """For a header's field. A checksum or a time does not recur, and a session's id differs by connection."""
    in_turn = set(zip((frame.conversation for frame in side.frames), column.values, strict=True))
    is_per_connection = len(in_turn) == len({conversation for conversation, _ in in_turn})
    if is_per_connection or len(set(column.values)) > 0.6 * len(column.values):
        return False
    return len(set(side.shapes)) == 1 or naming_power(column.values, side.shapes) > 0


def find_names(side: Side, rows: Iterable[int], taken: Path | None) -> list[Key]:
    """The keys that may name these messages, the likeliest first. Other messages need not have them."""
    needed = [row for row in rows if isinstance(side.frames[row].document, dict | list)]
    scores = {}
    for key in side.keys.values():
        if key.path == taken or not is_in_all(key, needed):
            continue
        present = [row for row, value in enumerate(key.values) if value is not None]
        values = [key.values[row] for row in present]
        if not all(map(_is_label, values)) or is_secret_name(key.path[-1]):
            continue
        power = naming_power(values, [side.shapes[row] for row in present])
        is_text = type(values[0]) is str
        is_usual = key.word in _USUAL_KEYS or (key.path == (0,) and is_text)
        if is_usual or power >= _LEAST_POWER:
            scores[key] = max(power, 0) + 0.3 * is_usual + 0.1 * is_text - 0.05 * len(key.path)
    return sorted(scores, key=scores.__getitem__, reverse=True)


def is_in_all(key: Key, rows: Sequence[int]) -> bool:
    return sum(key.values[row] is not None for row in rows) >= READABLE_SHARE * len(rows)


def _is_label(value: Any) -> bool:
    return type(value) is int or (type(value) is str and 0 < len(value) <= _LONGEST_NAME_CHARS)

"""Which of the server's messages outside the sample may be refusals, since they differ from all in it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from robots.recording.protocol.columns import Path, Side
from robots.recording.protocol.refusals import is_code_word

# Of each difference. They are the first ones, whatever else they hold, so they can also speak against it.
_MOST_EXAMPLES = 5
_MOST_DIFFERENCES = 20
_MOST_STEADY_VALUES = 3


class Novelty:
    def __init__(self, received: Side) -> None:
        self._paths = {path for leaves in received.leaves for path in leaves}
        self._cells = {at: cell[0] for at, cell in enumerate(received.cells) if len(set(cell)) == 1}
        self._steady: dict[Path, set[Any]] = {}
        for path, key in received.keys.items():
            present = [_comparable(value) for value in key.values if value is not None]
            is_common = len(present) * 2 > len(key.values)
            if (is_common or is_code_word(path[-1])) and len(set(present)) <= _MOST_STEADY_VALUES:
                self._steady[path] = set(present)
        # Apart, so that a game's many new keys leave room for the likely places.
        self._seen: dict[bool, Counter[object]] = {True: Counter(), False: Counter()}

    def wants(self, cells: list[bytes], leaves: list[tuple[Path, Any]]) -> bool:
        is_wanted = False
        for is_likely, place in self._differences(cells, leaves):
            seen = self._seen[is_likely]
            if seen[place] < _MOST_EXAMPLES and (place in seen or len(seen) < _MOST_DIFFERENCES):
                seen[place] += 1
                is_wanted = True
        return is_wanted

    def _differences(
        self, cells: list[bytes], leaves: list[tuple[Path, Any]]
    ) -> Iterator[tuple[bool, object]]:
        for at, usual in self._cells.items():
            if cells[at] != usual:
                yield True, at
        for path, value in leaves:
            if path not in self._paths:
                is_outermost = len(path) == 1 + (len(path) > 1 and type(path[0]) is int)
                if (is_likely := is_code_word(path[-1])) or is_outermost:
                    yield is_likely, path
            elif path in self._steady and _comparable(value) not in self._steady[path]:
                yield True, path


def _comparable(value: Any) -> Any:
    return value if type(value) in (str, int, float, bool) else (type(value), bool(value))

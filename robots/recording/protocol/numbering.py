"""Find the sequence number: a counter of the client's that replies repeat."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from robots.recording.protocol.columns import Column, Key, Reading, Side
from robots.wire.bodies import as_seq

_USUAL_KEYS = {"seq", "id", "rid", "cid", "ref", "sn", "reqid", "requestid", "sequence", "seqid", "callid"}
_FEWEST_PAIRS = 3
# Several connections of one client may share a counter.
_LONGEST_STEP = 64
_MOSTLY = 0.9


@dataclass
class Numbering:
    # The counters that fit equally well, each with the column that repeats it, if any.
    choices: list[tuple[Column, Column | None]] = field(default_factory=list)
    # By a reply's row, its request's.
    requests: dict[int, int] = field(default_factory=dict)
    # A server that counts its own messages would have sent the same numbers.
    is_gapless: bool = False

    def columns(self, is_sent: bool) -> list[Any]:
        return list(dict.fromkeys(filter(None, (pair[not is_sent] for pair in self.choices))))


def numbers_in(column: Column) -> list[int]:
    """0 or less where there is none."""
    if isinstance(column, Reading):
        return column.values
    return [each if type(each) is int else as_seq(each) if type(each) is str else 0 for each in column.values]


def find_numbering(sent: Side, received: Side) -> Numbering:
    counters = {
        column: steadiness
        for column in (*sent.readings, *sent.keys.values())
        if (steadiness := _steadiness(sent, column)) is not None
    }
    echoes = {column: numbers_in(column) for column in (*received.readings, *received.keys.values())}
    distinct = {column: set(numbers) for column, numbers in echoes.items()}
    ranked: dict[tuple[Any, ...], Numbering] = {}
    known: dict[tuple[Any, ...], dict[int, int]] = {}
    for counter, steadiness in counters.items():
        numbers = numbers_in(counter)
        used = {number for number in numbers if number > 0}
        for echo in echoes:
            if len(used & distinct[echo]) < _FEWEST_PAIRS:
                continue
            if (both := (tuple(numbers), tuple(echoes[echo]))) not in known:
                known[both] = _pairs(sent, numbers, received, echoes[echo])
            if (requests := known[both]) and _is_general(counter, numbers, echo, received, requests):
                strays = sum(number > 0 for number in echoes[echo]) - len(requests)
                rank = (len(requests), -strays, steadiness, isinstance(counter, Reading), _is_usual(counter))
                numbering = ranked.setdefault(rank, Numbering([], requests, _is_gapless(received, both[1])))
                numbering.choices.append((counter, echo))
    if ranked:
        return ranked[max(ranked)]
    # Robots count in a header even if no reply repeats the number. In a body, a row can.
    in_header = {column: value for column, value in counters.items() if isinstance(column, Reading)}
    best = max(in_header.values(), default=0)
    return Numbering([(column, None) for column, value in in_header.items() if value == best >= _MOSTLY])


def _is_general(
    counter: Column, numbers: list[int], echo: Column, received: Side, requests: dict[int, int]
) -> bool:
    """Under a key of its own, a count of the game's may meet the client's numbers for a while."""
    if not isinstance(echo, Key) or (isinstance(counter, Key) and counter.path == echo.path):
        return True
    kinds = {received.shapes[row] for row in requests}
    return (len(kinds) > 1 or _is_usual(echo)) and len(requests) * 2 >= sum(number > 0 for number in numbers)


def _is_usual(column: Column) -> bool:
    return isinstance(column, Key) and column.word in _USUAL_KEYS


def _steps(side: Side, numbers: Any) -> list[int]:
    rows = [(frame.conversation, n) for frame, n in zip(side.frames, numbers, strict=True) if n > 0]
    return [after - before for (one, before), (other, after) in pairwise(rows) if one == other]


def _steadiness(sent: Side, column: Column) -> float | None:
    """The share of its steps that add one. None if it is no counter."""
    numbers = numbers_in(column)
    steps = _steps(sent, numbers)
    if len(steps) < _FEWEST_PAIRS - 1:
        return None
    if _is_usual(column):
        fitting = sum(step > 0 for step in steps)
    else:
        fitting = sum(0 < step <= _LONGEST_STEP for step in steps)
    kinds = {shape for shape, number in zip(sent.shapes, numbers, strict=True) if number > 0}
    # A counter in only one kind of message belongs to the game.
    is_general = isinstance(column, Reading) or len(kinds) > 1 or len(set(sent.shapes)) == 1
    return steps.count(1) / len(steps) if is_general and fitting >= _MOSTLY * len(steps) else None


def _is_gapless(received: Side, echoes: Any) -> bool:
    steps = _steps(received, echoes)
    is_in_all = sum(number > 0 for number in echoes) >= _MOSTLY * len(echoes)
    return is_in_all and steps.count(1) >= 0.98 * len(steps)


def _pairs(sent: Side, numbers: list[int], received: Side, echoes: list[int]) -> dict[int, int]:
    """Empty unless the echoes are replies."""
    events = sorted(
        (frame.conversation, frame.turn, side.is_sent, row, number)
        for side, column in ((sent, numbers), (received, echoes))
        for row, (frame, number) in enumerate(zip(side.frames, column, strict=True))
        if number > 0
    )
    waiting: dict[int, dict[int, int]] = {}
    requests: dict[int, int] = {}
    backlogs: dict[int, list[int]] = {}
    numbered: Counter[Any] = Counter()
    lowest: dict[int, int] = {}
    for conversation, _, is_sent, _, number in events:
        if is_sent:
            lowest[conversation] = min(number, lowest.get(conversation, number))
    for conversation, _, is_sent, row, number in events:
        unanswered = waiting.setdefault(conversation, {})
        if is_sent:
            unanswered[number] = row
            continue
        if number < lowest.get(conversation, 0):
            # It answers a request from before the recording.
            continue
        numbered[received.shapes[row]] += 1
        if number in unanswered:
            requests[row] = unanswered.pop(number)
            backlogs.setdefault(conversation, []).append(len(unanswered))
    strays = numbered.total() - len(requests)
    if _is_gapless(received, echoes):
        # A server's own count runs ahead of the client's, or falls behind for good.
        caught_up = sum(0 in each[len(each) * 3 // 4 :] for each in backlogs.values())
        if strays > 0.02 * len(requests) or caught_up < _MOSTLY * len(backlogs):
            return {}
    if strays > (1 - _MOSTLY) * len(requests):
        # Pushes may have numbers of the server's own, which meet a request's by chance.
        paired = Counter(received.shapes[row] for row in requests)
        shapes = {shape for shape, count in paired.items() if count >= _MOSTLY * numbered[shape]}
        requests = {row: request for row, request in requests.items() if received.shapes[row] in shapes}
        if len(requests) * 2 < sum(number > 0 for number in numbers):
            return {}
    return requests if len({echoes[row] for row in requests}) >= _FEWEST_PAIRS else {}

"""Find the error code. A refusal shows itself by lacking what other replies to that request have."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from robots.recording.protocol.columns import Column, Key, Path, Reading, Side, word_of

_ERROR_WORDS = {"err", "error", "errcode", "errorcode", "errno", "errors", "ec", "retcode", "errid"}
# Games use these for their own data too, so they need more evidence.
_STATUS_WORDS = {"code", "status", "statuscode", "ret", "rc", "result", "resultcode", "ok", "success"}
_TEXT_WORDS = {"message", "msg", "errmsg", "reason", "detail", "description", "text"}
# As `success` compares them.
_SUCCESSES = {"0", "200", "ok", "OK", "Ok", "success", "SUCCESS", "True"}
_NO_ERROR = {"None", "0", "False", "", "{}", "[]"}
# Besides the code, a refusal may explain itself.
_MOST_TEXTS = 2
NO_REFUSAL = "No refusal was recognised"


@dataclass
class ErrorField:
    column: Column
    # Empty where the protocol's default will do.
    success: list[Any]
    # The rows of the refusals.
    refused: list[int]
    replies: int


class Refusals:
    def __init__(self, received: Side, replies: Sequence[int], taken: Collection[Path]) -> None:
        """`replies` are rows. `taken` are the paths of the name and the sequence number."""
        self._side, self._replies = received, replies
        self._own = [
            {path: value for path, value in leaves.items() if path not in taken and value not in ({}, [], "")}
            for leaves in received.leaves
        ]
        self._envelope = set.intersection(*[set(self._own[row]) for row in replies] or [set()])

    def in_header(self, reading: Reading, requests: Sequence[Any]) -> ErrorField | None:
        """`requests` says for each row what it answers."""
        found = self._split(reading)
        if found is None or not found.refused:
            return None
        lacking, whole = self._compare(found, requests)
        others = set(range(len(requests))) - set(self._replies)
        pushed = sum(reading.values[row] not in (0, *found.success) for row in others)
        is_shown = lacking and not whole and pushed <= len(found.refused)
        return found if is_shown and all(map(self.is_bare, found.refused)) else None

    def in_body(self, requests: Sequence[Any]) -> list[ErrorField]:
        """The likeliest first."""
        ranked = []
        for key in self._side.keys.values():
            is_present = any(key.values[row] is not None for row in self._replies)
            found = self._split(key) if is_present else None
            if found and self._is_error(key, found, requests):
                words = {str(step).lower() for step in key.path[:-1]} | {key.word}
                is_whole_object = any(type(value) is dict and value for value in key.values)
                rank = (
                    len(found.refused) if words & _ERROR_WORDS else 0,
                    not is_whole_object and key.word in _ERROR_WORDS | _STATUS_WORDS,
                    bool(found.refused),
                    key.word not in _TEXT_WORDS,
                    not any(" " in value for value in key.values if type(value) is str),
                    len(found.refused),
                    -len(key.path),
                )
                ranked.append((rank, found))
        errors = [found for _, found in sorted(ranked, key=lambda each: each[0], reverse=True)]
        return errors[:1] + [each for each in errors[1:] if not _explains(each, errors[0])]

    def _split(self, column: Column) -> ErrorField | None:
        """Which replies would be refusals. None if most of them would."""
        values = {row: column.values[row] for row in self._replies}
        texts = {row: "..." if type(v) in (dict, list) and v else str(v) for row, v in values.items()}
        counts = Counter(text for text in texts.values() if text != "None")
        usual = max(_SUCCESSES, key=lambda text: (counts[text], text == "0"))
        if usual != "0" and counts[usual] * 2 >= len(values):
            success = [next(values[row] for row in values if texts[row] == usual)]
            refused = [row for row in values if texts[row] not in (usual, "None")]
            if isinstance(column, Reading) and 0 in column.distinct:
                success.append(0)
        else:
            success, refused = [], [row for row in values if texts[row] not in _NO_ERROR]
        is_named = isinstance(column, Key) and column.word in _ERROR_WORDS
        if not values or (len(refused) * 2 > len(values) and not is_named):
            return None
        return ErrorField(column, success, refused, len(values))

    def _is_error(self, key: Key, found: ErrorField, requests: Sequence[Any]) -> bool:
        is_under_error = len(key.path) > 1 and str(key.path[-2]).lower() in _ERROR_WORDS
        is_outermost = len(key.path) == 1 or type(key.path[0]) is int or is_under_error
        if is_outermost and (key.word in _ERROR_WORDS or (is_under_error and key.word in _STATUS_WORDS)):
            return True
        present = [row for row in self._replies if key.values[row] is not None]
        having = {requests[row] for row in present}
        kinds = len(having)
        # Without numbers, a push that comes before a reply is taken for one, and has no code.
        alike = sum(requests[row] in having for row in self._replies)
        is_in_all = len(present) >= 0.95 * alike and alike * 2 >= len(self._replies) and kinds > 1
        is_usual = key.word in _ERROR_WORDS | _STATUS_WORDS
        if not found.refused:
            return is_in_all and is_usual
        lacking, whole = self._compare(found, requests)
        if key.word in _ERROR_WORDS:
            return is_in_all or not whole
        if any(type(key.values[row]) in (dict, list) for row in found.refused):
            return False
        if whole or not lacking or not all(self.is_bare(row, key.path) for row in found.refused):
            return False
        asked = {requests[row] for row in found.refused}
        is_rare = len(found.refused) * 2 <= sum(requests[row] in asked for row in self._replies)
        return is_in_all or (kinds > 1 and is_rare and len(present) == len(found.refused))

    def _compare(self, found: ErrorField, requests: Sequence[Any]) -> tuple[int, int]:
        """How many refusals lack something that all successes of that request have, and how many do not."""
        refused = set(found.refused)
        usual: dict[Any, set[Path]] = {}
        for row in self._replies:
            if row not in refused:
                usual[requests[row]] = usual.get(requests[row], self._own[row].keys()) & self._own[row].keys()
        lacks = [
            not expected <= self._own[row].keys()
            for row in refused
            if (expected := usual.get(requests[row], set()) - self._envelope)
        ]
        return sum(lacks), len(lacks) - sum(lacks)

    def is_bare(self, row: int, code: Path = ()) -> bool:
        rest = [
            value
            for path, value in self._own[row].items()
            if path != code and path not in self._envelope and type(value) is not dict
        ]
        return len(rest) <= _MOST_TEXTS and all(type(value) is str for value in rest)


def _explains(other: ErrorField, code: ErrorField) -> bool:
    """An explanation is no rival of the code that it explains."""
    assert isinstance(other.column, Key) and isinstance(code.column, Key)
    texts = [other.column.values[row] for row in other.refused]
    is_prose = all(type(each) is str for each in texts) and any(" " in each for each in texts)
    return other.column.word in _TEXT_WORDS or (is_prose and is_code_word(code.column.path[-1]))


def is_code_word(step: str | int) -> bool:
    return (word := word_of(step)) in _ERROR_WORDS or word in _STATUS_WORDS


def usual_error_key(envelope_keys: Collection[str]) -> str:
    """For when none was seen. A protocol that abbreviates its other keys is likely to abbreviate this one."""
    is_terse = bool(envelope_keys) and all(len(key) <= 3 for key in envelope_keys)
    return "err" if is_terse and set(envelope_keys) != {"id"} else "error"


def unseen_error_doubt(written: str) -> str:
    return (
        f"{NO_REFUSAL}, so the error code was not seen. {written} is only a guess. "
        "So robots also assert that each reply looks like the recorded ones. "
        "Check it, or record a request that the server refuses."
    )

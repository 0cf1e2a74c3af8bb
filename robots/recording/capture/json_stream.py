"""Walks a JSON file that is too large to load, with ijson."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import Any, BinaryIO

import ijson
import webencodings

from robots.recording.capture.collector import CutShort, Damaged
from robots.recording.capture.limits import MAX_MESSAGE_BYTES

# ijson's kind of event, and its value.
Event = tuple[str, Any]

# Ends a string that was too long to keep whole. These characters are reserved for a program's own use.
CLIPPED = "\ufdd0\ufdd1"

_BLOCK_BYTES = 512 * 1024
# Leaves room for base64. The parser would hold a string several times over, and scan it again for each block.
_MAX_STRING_CHARS = MAX_MESSAGE_BYTES * 3 // 2
_MAX_DEPTH = 1000
_UNFINISHED_ESCAPE = re.compile(r"(\\u[dD][89abAB]..)?(\\(u.{0,3})?)?\Z")
_SURROGATES = re.compile(r"\\u[dD](?:([89abAB]..\\u[dD][c-fC-F]..)|[89a-fA-F]..)")
_STRING_END = re.compile(r'"(?<!\\")')
_DEPTHS = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}


class JsonStream:
    """Each method takes the first event of a value, and reads to its end. They raise CutShort or Damaged."""

    def __init__(self, file: BinaryIO) -> None:
        self._events = chain.from_iterable(_event_blocks(file))

    def first(self) -> Event:
        return next(self._events)

    def members(self, start: Event) -> Iterator[tuple[str, Event]]:
        """The caller must read or skip each value. Anything but an object has no members."""
        if start[0] != "start_map":
            self.skip(start)
            return
        for kind, key in self._events:
            if kind == "end_map":
                return
            yield key, next(self._events)

    def items(self, start: Event) -> Iterator[Event]:
        """The caller must read or skip each. Anything but an array has no items."""
        if start[0] != "start_array":
            self.skip(start)
            return
        for event in self._events:
            if event[0] == "end_array":
                return
            yield event

    def scalar(self, start: Event) -> Any:
        """None for an object or an array."""
        self.skip(start)
        return start[1]

    def scalars(self, start: Event, keys: tuple[str, ...]) -> dict[str, Any]:
        found = {}
        for key, event in self.members(start):
            if event[1] is None:
                self.skip(event)
            elif key in keys:
                found[key] = event[1]
        return found

    def skip(self, start: Event) -> None:
        depth = _DEPTHS.get(start[0], 0)
        while depth:
            depth += _DEPTHS.get(next(self._events)[0], 0)
            if depth > _MAX_DEPTH:
                raise Damaged(f"its JSON is nested more than {_MAX_DEPTH:,} deep.")


def _event_blocks(file: BinaryIO) -> Iterator[list[Event]]:
    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events)
    silent_chars = 0
    try:
        for text in _text_blocks(file):
            if silent_chars > _MAX_STRING_CHARS:
                if not (end := _STRING_END.search(text)):
                    continue
                text = CLIPPED + text[end.start() :]
            parser.send(text.encode())
            silent_chars = 0 if events else silent_chars + len(text)
            yield events
            events.clear()
    except UnicodeDecodeError:
        raise Damaged("it is not UTF-8 text, as a HAR file must be. Export it again.") from None
    except (ijson.JSONError, ValueError, ArithmeticError):
        # The parser's own words would quote the file, which holds secrets.
        raise Damaged(f"it is not valid JSON, before byte {file.tell()}. Export it again.") from None
    # Whoever asks for more has not seen the last bracket.
    raise CutShort


def _text_blocks(file: BinaryIO) -> Iterator[str]:
    """No block is empty or ends inside an escape, and each backslash begins one."""
    blocks = iter(partial(file.read, _BLOCK_BYTES), b"")
    unfinished = ""
    try:
        for text in webencodings.iter_decode(blocks, webencodings.UTF8, errors="strict")[0]:
            text = (unfinished + text).replace("\\\\", "\\u005c")
            tail = _UNFINISHED_ESCAPE.search(text, max(0, len(text) - 12))
            assert tail
            text, unfinished = text[: tail.start()], tail[0]
            if text:
                # Browsers write half of a surrogate pair as it is, which the parser refuses or misreads.
                yield _SURROGATES.sub(lambda found: found[0] if found[1] else "\ufffd", text)
    except UnicodeDecodeError as error:
        if error.reason in ("unexpected end of data", "truncated data"):
            return
        raise

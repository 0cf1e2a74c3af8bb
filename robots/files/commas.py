"""Commas inside `{...}` and `[...]` that were meant as part of a value, and that YAML reads as its end."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from robots.files.problems import MAX_QUOTED_CHARS, quote
from robots.system.secrets import is_secret_name

# Of the groups in `1,500,000`, only one that starts with 0 cannot be an item of its own.
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?!\d)[^,]*")
_SPLIT_SECRET = "a comma splits this secret into several items. Put it in quotes, or give each key a colon."
_TIGHT_PAIR = re.compile(r"[^\W\d]\w*[:：](?!//)")


class Extent(NamedTuple):
    """Where a value stands in the text."""

    start: int
    end: int
    line: int
    # A scalar without quotes, and not an empty one.
    is_plain: bool


def mapping_mistakes(
    text: str, keys: Sequence[Extent], values: Sequence[Extent]
) -> Iterator[tuple[list[int], int, str]]:
    """The entries at fault, their line and a message. In `{msg: hello, world}`, `world` is a key to YAML."""

    def lacks_colon(at: int) -> bool:
        key, value = keys[at], values[at]
        return key.is_plain and value.start == value.end and ":" not in text[key.end : value.start]

    for is_bare, run in groupby(range(len(keys)), lacks_colon):
        if not is_bare:
            continue
        entries = list(run)
        pairs = [keys[at] for at in entries if _TIGHT_PAIR.match(text, keys[at].start, keys[at].end)]
        if pairs:
            yield entries, pairs[0].line, "a key needs a plain colon and a space after it, as in {item: 7}."
        # Otherwise they are names, as in `states: {browse, buy}`.
        elif entries[0] and (value := values[entries[0] - 1]).is_plain:
            key, written = keys[entries[0] - 1], text[value.start : keys[entries[-1]].end]
            is_secret = is_secret_name(text[key.start : key.end].strip("\"'"))
            yield entries, value.line, _SPLIT_SECRET if is_secret else _split(written)


def list_mistakes(text: str, items: Sequence[Extent]) -> Iterator[tuple[int, str]]:
    """`[1,000]`. Since `[1,500]` is an ordinary list, so is every other one without a leading zero."""
    start = 0
    for at, item in enumerate(items):
        following = items[at + 1] if at + 1 < len(items) else None
        if item.is_plain and following and following.is_plain and following.start == item.end + 1:
            continue
        written = text[items[start].start : item.end]
        if at > start and ",0" in written and _THOUSANDS.fullmatch(written):
            yield item.line, _split(written)
        start = at + 1


def _split(written: str) -> str:
    shown = " ".join(written.split())
    quoted = json.dumps(shown, ensure_ascii=False) if len(shown) <= MAX_QUOTED_CHARS else "it in quotes"
    message = f"a comma splits {quote(shown)} into several items."
    if _THOUSANDS.fullmatch(shown):
        return f"{message} Write {shown.replace(',', '')[:MAX_QUOTED_CHARS]}, or {quoted} if it is text."
    if re.fullmatch(r"[-+]?\d{1,20},\d{1,20}[a-z]{0,3}", shown):
        return f"{message} Write {shown.replace(',', '.')}, or {quoted} if it is text."
    return f"{message} Write {quoted} if it is one text, or give each key a colon."

"""Reads the YAML that most cells hold by respelling it as JSON, several times faster than the parser.

It takes only lists and mappings on one line, of words, usual numbers and quoted text without escapes.
Whatever the loader might refuse, respell or read in another way is left to the loader.
"""

import json
import re
from functools import lru_cache
from itertools import repeat
from typing import Any

_ITEM = re.compile(
    r"""(?x)
    ( "[^"\\]*+" | [\w$][\w$./-]*+ )
    # YAML ends a key only at a colon with a space.
    (?= :[ ] | [ ]*+[,\]}] )""",
    re.ASCII,
)
_BETWEEN_ITEMS = re.compile(r"[\[\]{},: ]*")
# YAML has more spellings for these than JSON has.
_MAY_BE_NO_TEXT = re.compile(r"(?i)true|false|null|0[xo].*|\d[\d.]*(?:e-?\d+)?")
_SAME_IN_JSON = re.compile(r"true|false|null|0|[1-9]\d{0,17}")
# Both keep well within the loader's own limits.
_MAX_CHARS, _MAX_BRACKETS = 1000, 32


def _mapping(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    # JSON has no numbers as keys, so a tab marks them. The text itself has none.
    mapping = {int(key) if key.startswith("\t") else key: value for key, value in pairs}
    if len(mapping) < len(pairs) or "<<" in mapping:
        raise ValueError
    return mapping


_decode = json.JSONDecoder(object_pairs_hook=_mapping).decode


@lru_cache(maxsize=1024)
def _as_json(item: str, is_key: bool) -> str:
    if is_key and item.isdigit() and _SAME_IN_JSON.fullmatch(item):
        return f'"\\t{item}"'
    if item.startswith('"') or _SAME_IN_JSON.fullmatch(item):
        return item
    return "?" if _MAY_BE_NO_TEXT.fullmatch(item) else f'"{item}"'


def read_simple(text: str) -> list[Any] | dict[Any, Any] | None:
    """None if the loader has to read it."""
    if not text.startswith(("[", "{")) or len(text) > _MAX_CHARS or not text.isprintable():
        return None
    pieces = _ITEM.split(text)
    between = "".join(pieces[::2])
    if not _BETWEEN_ITEMS.fullmatch(between) or between.count("[") + between.count("{") > _MAX_BRACKETS:
        return None
    pieces[1::2] = map(_as_json, pieces[1::2], map(str.startswith, pieces[2::2], repeat(":")))
    try:
        value: list[Any] | dict[Any, Any] = _decode("".join(pieces))
    except ValueError:
        return None
    return value

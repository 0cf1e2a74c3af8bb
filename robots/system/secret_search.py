"""Finds the secrets in a value, such as a message's body, an account or some headers."""

import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from robots.system.secret_names import RANDOM_WORD, SecretNames
from robots.system.secret_values import MAX_SECRET_BYTES, encoded

# A smaller number is more likely an amount or an error code.
_SMALLEST_NUMBER = 100_000
# Shorter cookies are settings, such as a language.
_SHORTEST_COOKIE = 8
# Shorter items of an array are more likely names.
_SHORTEST_UNNAMED = 16
# The items of a long list are alike, so its first ones show whether it holds secrets.
_MAPPINGS_TRIED, _ITEMS_TRIED = 4, 16
_MAX_DEPTH = 16
_MAX_TEXT_BYTES = 4 * MAX_SECRET_BYTES

# Keys that say nothing of their value.
_WRAPPERS = ("args", "body", "data", "payload", "result", "value")

_NO_VALUES = frozenset({"", "true", "false", "null"})
_WORD = re.compile(r"[A-Za-z][a-z]{0,7}")
_SCHEME = re.compile(r"(?i)(basic|bearer|token) +(\S+)")
_COOKIE = re.compile(r"=([^;,\s]+)")


class Search:
    """Each method tells `note` the secrets, and returns whether the value has a place for one."""

    def __init__(self, names: SecretNames, note: Callable[[str], None], takes_words: bool) -> None:
        """Without `takes_words`, a plain word such as "guest" is a secret only as a password."""
        self._names = names
        self._note = note
        self._takes_words = takes_words

    def under(self, name: str, value: object, depth: int = 0) -> bool:
        if value is None or isinstance(value, (str, bytes, int, float)):
            return self._in_scalar(name, value)
        if depth < _MAX_DEPTH and isinstance(value, (list, tuple)):
            return self._in_list(name, value, depth + 1)
        if depth < _MAX_DEPTH and isinstance(value, (dict, Mapping)):
            return self._in_mapping(name, value, depth + 1)
        return False

    def by_looks(self, value: object, depth: int = 0) -> bool:
        """Bare text, arrays and keys such as `data` name no field, so there a token is known by its looks."""
        if isinstance(value, str):
            words = value[:MAX_SECRET_BYTES].split()
            is_alone = len(words) == 1 and not depth
            tokens = [
                word
                for word in words[:_ITEMS_TRIED]
                if (is_alone or len(word) >= _SHORTEST_UNNAMED) and RANDOM_WORD.fullmatch(encoded(word))
            ]
            for token in tokens:
                self._note(token)
            return bool(tokens)
        if isinstance(value, dict):
            value = [value[key] for key in _WRAPPERS if key in value]
        if not isinstance(value, (list, tuple)) or depth >= _MAPPINGS_TRIED:
            return False
        return sum(self.by_looks(item, depth + 1) for item in value[:_ITEMS_TRIED]) > 0

    def _in_scalar(self, name: str, value: object) -> bool:
        # An empty one counts too, since the next may be filled.
        if found := self._names.is_secret(name):
            for secret in _secrets_of(value, name):
                if self._takes_words or not _WORD.fullmatch(secret) or self._names.may_hold_a_word(name):
                    self._note(secret)
        if isinstance(value, (str, bytes)):
            found |= self._in_text((encoded(value) if isinstance(value, str) else value)[:_MAX_TEXT_BYTES])
        return found

    def _in_text(self, data: bytes) -> bool:
        """It may be a URL with a ticket, or JSON inside JSON."""
        found = False
        if b"=" in data or b":" in data:
            for start, end in self._names.labelled(data):
                secret, found = data[start:end].decode(errors="replace"), True
                if not _WORD.fullmatch(secret):
                    self._note(secret)
                    self._note(unquote(secret))
        return found

    def _in_list(self, name: str, items: list[object] | tuple[object, ...], depth: int) -> bool:
        found = False
        for count, item in enumerate(items, 1):
            found |= self.under(name, item, depth)
            if not found and count >= (_MAPPINGS_TRIED if isinstance(item, dict) else _ITEMS_TRIED):
                break
        return found

    def _in_mapping(self, name: str, mapping: Mapping[object, object], depth: int) -> bool:
        """`session: {id: ...}` is read as `session_id`, so that the player's name beside it stays clear."""
        names, found = self._names, False
        is_inside = names.is_secret(name)
        is_all = is_inside and (names.is_declared(name) or "cookie" in name.lower())
        for key, item in mapping.items():
            inner = key if isinstance(key, str) else ""
            if is_inside and not names.is_secret(inner):
                inner = name if is_all else f"{name}_{inner}"
            found |= self.under(inner, item, depth)
        return found


def column_secrets(names: SecretNames, name: str, values: Sequence[Any]) -> set[str]:
    """What a `Search` that takes words finds in each value. It is asked only of those that are not plain."""
    found: set[str] = set()
    try:
        joined = "".join(values)
    except TypeError:
        joined = None
    if joined is None or (names.is_secret(name) and "cookie" in name.lower()):
        searched = list(values)
    else:
        searched = []
        if "=" in joined or ":" in joined:
            searched = [text for text in values if ("=" in text or ":" in text) and names.may_label(text)]
        if names.is_secret(name):
            schemes = list(filter(_SCHEME.fullmatch, values)) if " " in joined else []
            found.update(values)
            found.difference_update(_NO_VALUES, schemes)
            searched += schemes
    search = Search(names, found.add, takes_words=True)
    for value in searched:
        search.under(name, value, depth=1)
    return found


def _secrets_of(value: object, name: str) -> Iterator[str]:
    if not isinstance(value, (str, bytes)):
        if isinstance(value, int) and _SMALLEST_NUMBER <= abs(value) < 2**256:
            yield str(value)
    elif isinstance(value, bytes):
        if value:
            yield from (value.decode(errors="surrogateescape"), b64encode(value).decode(), value.hex())
    elif "cookie" in name.lower():
        pairs = value.partition(";")[0] if name.lower() == "set-cookie" else value
        yield from (each for each in _COOKIE.findall(pairs) or [value] if len(each) >= _SHORTEST_COOKIE)
    elif scheme := _SCHEME.fullmatch(value):
        yield scheme[2]
        if scheme[1].lower() == "basic":
            with suppress(ValueError):
                yield b64decode(scheme[2]).decode().partition(":")[2]
    elif value not in _NO_VALUES:
        yield value

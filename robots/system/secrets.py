"""Passwords, tokens and the like, which must never reach a trace, a log or a report.

Text is masked in two ways: what follows a credential's name, and every value that is known to be secret.
A value is `remember`ed for good if the scenario holds it. One that robots meet in play is `learn`ed, and
is forgotten after many newer ones, so that a soak's memory stays flat.
"""

import json
import re
import reprlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from urllib.parse import quote, quote_plus, unquote

from robots.system.secret_names import RANDOM_WORD, SecretNames
from robots.system.secret_values import SHORTEST_BYTES, ValueSet

MASK = "***"
# Longer than any token or key that a server might echo.
MAX_SECRET_BYTES = 16 * 1024
# Several for each robot of a full process. Twice as many are held, in about 15 MB.
MAX_LEARNED = 50_000
# A smaller number is more likely an amount or an error code.
_SMALLEST_NUMBER = 100_000
# Shorter cookies are settings, such as a language.
_SHORTEST_COOKIE = 8
# Shorter items of an array are more likely names.
_SHORTEST_UNNAMED = 16
# The items of a long list are alike, so its first ones show whether it holds secrets.
_ITEMS_TRIED = 4
_MAX_DEPTH = 16

_SPELT_ONE_WAY = re.compile(r"[A-Za-z0-9_.~-]*")
_WORD = re.compile(r"[A-Za-z][a-z]{0,6}")
_SCHEME = re.compile(r"(?i)(basic|bearer|token) +(\S+)")
_COOKIE = re.compile(r"=([^;,\s]+)")
# What may be a part of a request's name by chance, as the password "test" is.
_ORDINARY = re.compile(rb"[A-Za-z_.]{0,15}|.{0,7}")

Span = tuple[int, int]


class _Known:
    def __init__(self) -> None:
        self.names = SecretNames()
        self.is_shown = False
        # Each with whether it is masked strictly, as `remember` says.
        self.remembered: dict[str, bool] = {}
        self.lasting, self.newer, self.older = ValueSet(), ValueSet(), ValueSet()
        # Masked only where they stand alone, or "1" would be masked in every number.
        self.short: set[bytes] = set()
        self.strict: set[bytes] = set()
        self.unreported: list[str] | None = None
        self.changes = 0


_known = _Known()


def add_names(names: Iterable[str]) -> None:
    """More columns, fields, headers and query keys that hold secrets."""
    _known.names = SecretNames(_known.names.declared.union(names))
    _known.changes += 1


def is_secret_name(name: object) -> bool:
    return isinstance(name, str) and _known.names.is_secret(name)


def show() -> None:
    """Mask nothing in this process."""
    _known.is_shown = True
    _known.changes += 1


def remember(value: str) -> None:
    """Mask `value` from now on, however short it is, and even in a request's name."""
    if not value:
        return
    _known.strict.update(spellings := _spellings(value))
    _known.short.update(spelling for spelling in spellings if len(spelling) < SHORTEST_BYTES)
    _keep(value)
    _known.remembered[value] = True
    if len(raw := _encoded(value)) >= SHORTEST_BYTES:
        # A plug-in's error may quote the bytes that it received.
        _known.lasting.add(raw.hex().encode())
        _known.lasting.add(raw.hex(" ").encode())
    _known.changes += 1


def remember_in(value: object, name: str = "") -> None:
    """Mask from now on the secrets in a part of the scenario, such as an account."""
    _search(value, name, _keep, 0)


def settled() -> list[list[str]]:
    """All that the scenario has made known, for another process to `restore`."""
    values = _known.remembered.items()
    return [
        sorted(_known.names.declared),
        [value for value, is_strict in values if is_strict],
        [value for value, is_strict in values if not is_strict],
    ]


def restore(known: list[list[str]]) -> None:
    names, strict, others = known
    add_names(names)
    for value in strict:
        remember(value)
    for value in others:
        _keep(value)


def learn(value: str) -> None:
    if (raw := _encoded(value)) in _known.newer or len(raw) < SHORTEST_BYTES:
        return
    if len(_known.newer) >= MAX_LEARNED:
        _known.older, _known.newer = _known.newer, ValueSet()
    for spelling in _spellings(value):
        if len(spelling) >= SHORTEST_BYTES:
            _known.newer.add(spelling)
    _known.changes += 1
    if _known.unreported is not None:
        _known.unreported.append(value)


def learn_from(value: object, name: str = "") -> bool:
    """Learn the secrets in a body, headers or a URL. Returns whether it has a place for one."""
    # A robot sends the same token again and again.
    return (type(value) is str and _encoded(value) in _known.newer) or _search(value, name, learn, 0)


def learn_from_message(name: str, body: object, is_login: bool = False) -> bool:
    """A body that is bare text or an array names no field, so there a token is known by its looks."""
    found = _search(body, "", learn, 0)
    if is_login or is_secret_name(name):
        for text in _unnamed(body, 0):
            if (text is body or len(text) >= _SHORTEST_UNNAMED) and RANDOM_WORD.fullmatch(_encoded(text)):
                learn(text)
                found = True
    return found


def start_learning() -> None:
    """A run begins. Whatever its robots meet is news to that run's server log."""
    _known.newer, _known.older, _known.unreported = ValueSet(), ValueSet(), []
    _known.changes += 1


def take_learned() -> list[str]:
    """Those that are new since the last call, escaped so that any format can carry them."""
    learned, _known.unreported = _known.unreported or [], []
    return [value.encode("unicode_escape").decode() for value in learned]


def learn_taken(taken: Iterable[str]) -> None:
    for escaped in taken:
        learn(escaped.encode().decode("unicode_escape"))


def redact(text: str) -> str:
    """However a message, a URL or an error spells them."""
    return _redact_short(text, _known, _known.changes) if len(text) < 1000 else _redact(text, len(text))


def shorten(text: str, limit: int) -> str:
    """Masks before it cuts, since half a secret would no longer be recognised."""
    return text if len(text) <= limit else _redact(text, limit + MAX_SECRET_BYTES)[:limit]


def redact_name(name: str) -> str:
    """For the name of a request or a measure, which must not change when a common word becomes a secret."""
    return _redact_name(name, _known, _known.changes)


@lru_cache(maxsize=1024)
def _redact_name(name: str, known: _Known, changes: int) -> str:
    data = _encoded(name)
    spans = [
        (start, end)
        for start, end in _value_spans(data, len(data))
        if data[start:end] in _known.strict or not _ORDINARY.fullmatch(data, start, end)
    ]
    return _replace(data, spans, lambda _: MASK.encode()).decode(errors="surrogatepass") if spans else name


def redact_bytes(data: bytes, limit: int | None = None) -> bytes:
    """Masks in place, so that the offsets in a hex dump stay true. Gives only the first `limit` bytes."""
    limit = len(data) if limit is None else limit
    data = data[: limit + MAX_SECRET_BYTES]
    return _replace(data, _spans(data, limit), lambda size: b"*" * size)[:limit]


class _Abridger(reprlib.Repr):
    def repr1(self, x: object, level: int) -> str:
        if level == self.maxlevel:
            learn_from(x)
        return super().repr1(x, level)

    def repr_str(self, x: str, level: int) -> str:
        return super().repr_str(redact(x), level)

    def repr_bytes(self, x: bytes, level: int) -> str:
        return self.repr_instance(redact_bytes(x), level)


# A short `repr` of any value, masked before it is cut.
abridge = _Abridger().repr


def _keep(value: str) -> None:
    if value not in _known.remembered:
        _known.remembered[value] = False
        _known.changes += 1
        for spelling in _spellings(value):
            if len(spelling) >= SHORTEST_BYTES:
                _known.lasting.add(spelling)


def _search(value: object, name: str, note: Callable[[str], None], depth: int) -> bool:
    """Note each secret in a value that stands under this name."""
    names, found = _known.names, False
    if value is None or isinstance(value, (str, bytes, int, float)):
        # An empty one counts too, since the next may be filled.
        if name and (found := names.is_secret(name)):
            for secret in _secrets_of(value, name):
                if note is _keep or not _WORD.fullmatch(secret) or names.may_hold_a_word(name):
                    note(secret)
        if isinstance(value, (str, bytes)) and len(value) >= _SHORTEST_COOKIE:
            found |= _search_text(value, note)
    elif depth < _MAX_DEPTH and isinstance(value, (dict, Mapping)):
        is_inside = bool(name) and names.is_secret(name)
        is_all = is_inside and (names.is_declared(name) or "cookie" in name.lower())
        for key, item in value.items():
            inner = key if isinstance(key, str) else ""
            if is_inside and not names.is_secret(inner):
                inner = name if is_all else f"{name}_{inner}"
            found |= _search(item, inner, note, depth + 1)
    elif depth < _MAX_DEPTH and isinstance(value, (list, tuple)):
        for index, item in enumerate(value):
            found |= _search(item, name, note, depth + 1)
            if not found and index >= (_ITEMS_TRIED if isinstance(item, Mapping) else _ITEMS_TRIED**2):
                break
    return found


def _unnamed(value: object, depth: int) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple) and depth < _ITEMS_TRIED:
        for item in value[: _ITEMS_TRIED**2]:
            yield from _unnamed(item, depth + 1)


def _search_text(text: str | bytes, note: Callable[[str], None]) -> bool:
    """Text may be a URL with a ticket, or JSON inside JSON."""
    data, found = (_encoded(text) if isinstance(text, str) else text)[: 4 * MAX_SECRET_BYTES], False
    if b"=" in data or b":" in data:
        for start, end in _known.names.labelled(data):
            secret, found = data[start:end].decode(errors="replace"), True
            if not _WORD.fullmatch(secret):
                note(secret)
                note(unquote(secret))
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
    elif value not in ("", "true", "false", "null"):
        yield value


def _spellings(value: str) -> set[bytes]:
    if _SPELT_ONE_WAY.fullmatch(value):
        return {value.encode()}
    raw = _encoded(value)
    texts = {
        value,
        json.dumps(value)[1:-1],
        json.dumps(value)[1:-1].replace("/", "\\/"),
        json.dumps(value, ensure_ascii=False)[1:-1],
        repr(value)[1:-1],
        repr(raw)[2:-1],
        quote(raw, safe=""),
        quote(raw),
        quote_plus(raw),
    }
    # A log is masked line by line, and a private key has many.
    texts.update(line for line in value.splitlines() if len(line) >= _SHORTEST_COOKIE)
    with suppress(UnicodeError):
        return {*map(_encoded, texts), value.encode(errors="surrogateescape")}
    return set(map(_encoded, texts))


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


@lru_cache(maxsize=256)
def _redact_short(text: str, known: _Known, changes: int) -> str:
    """A failing server gives thousands of robots the same error."""
    return _redact(text, len(text))


def _redact(text: str, limit: int) -> str:
    data = _encoded(text[:limit])
    spans = _spans(data, len(data))
    return _replace(data, spans, lambda _: MASK.encode()).decode(errors="replace") if spans else text[:limit]


def _spans(data: bytes, before: int) -> list[Span]:
    if _known.is_shown:
        return []
    # A name may come long before the end of its value, but that end is cut off anyway.
    return [*_value_spans(data, before), *_known.names.labelled(data[: before + 1024])]


def _value_spans(data: bytes, before: int) -> Iterator[Span]:
    if _known.is_shown:
        return
    for values in (_known.lasting, _known.newer, _known.older):
        yield from values.find(data, before)
    for short in _known.short:
        yield from (found.span() for found in re.finditer(rb"(?<!\w)%b(?!\w)" % re.escape(short), data))


def _replace(data: bytes, spans: list[Span], mask: Callable[[int], bytes]) -> bytes:
    merged: list[list[int]] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    pieces, at = [], 0
    for start, end in merged:
        pieces += [data[at:start], mask(end - start)]
        at = end
    return b"".join([*pieces, data[at:]])

"""Passwords, tokens and the like, which must never reach a trace, a log or a report.

Text is masked in two ways: what follows a credential's name, and every value that is known to be secret.
A value is `remember`ed for good if the scenario holds it. One that robots meet in play is `learn`ed, and
is forgotten after many newer ones, so that a soak's memory stays flat. Those of a table of accounts are
known by their digests, which are small, and which a worker can be given without the accounts.
"""

import re
import reprlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import msgspec

from robots.system.secret_digests import Digests, DigestSet
from robots.system.secret_names import SecretNames
from robots.system.secret_search import Search, column_secrets
from robots.system.secret_values import (
    MAX_SECRET_BYTES,
    SHORTEST_BYTES,
    ValueSet,
    encoded,
    numbers_at,
    spellings_of,
)

MASK = "***"
# Several for each robot of a full process. Twice as many are held, in about 15 MB.
MAX_LEARNED = 50_000

# What may be a part of a request's name by chance, as the password "test" is.
_ORDINARY = re.compile(rb"[A-Za-z_.]{0,15}|.{0,7}")
_LONGEST_WORD = 12
_WORD_GOES_ON = re.compile(rb'[a-z_]|": ?["\d]')
_WORD_BEFORE = re.compile(rb"[a-z_]\Z")
# Such as \n, \x0c and %20, which end in a letter or a digit.
_ESCAPE = re.compile(rb"[\\%]")
# Megabytes of digests are passed on in pieces, so that they need not be copied whole.
_PIECE_BYTES = 1 << 20

Span = tuple[int, int]


class _Known:
    def __init__(self) -> None:
        self.use_names(frozenset())
        self.is_shown = False
        # Each with whether it is masked strictly, as `remember` says.
        self.remembered: dict[str, bool] = {}
        self.lasting, self.newer, self.older = ValueSet(), ValueSet(), ValueSet()
        self.tables: list[DigestSet] = []
        # Masked only where they stand alone, or "1" would be masked in every number.
        self.short: set[bytes] = set()
        self.strict: set[bytes] = set()
        self.unreported: list[str] | None = None
        self.changes = 0

    def value_sets(self) -> tuple[ValueSet | DigestSet, ...]:
        return self.lasting, self.newer, self.older, *self.tables

    def use_names(self, declared: frozenset[str]) -> None:
        self.names = SecretNames(declared)
        self.in_play = Search(self.names, lambda value: learn(value), takes_words=False)


_known = _Known()


def add_names(names: Iterable[str]) -> None:
    """More columns, fields, headers and query keys that hold secrets."""
    _known.use_names(_known.names.declared.union(names))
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
    _known.strict.update(spellings := spellings_of(value))
    _known.short.update(spelling for spelling in spellings if len(spelling) < SHORTEST_BYTES)
    _keep(value)
    _known.remembered[value] = True
    if len(raw := encoded(value)) >= SHORTEST_BYTES:
        # A plug-in's error may quote the bytes that it received.
        _known.lasting.add(raw.hex().encode())
        _known.lasting.add(raw.hex(" ").encode())
    _known.changes += 1


def remember_in(value: object, name: str = "") -> None:
    """Mask from now on the secrets in a part of the scenario, such as its `vars`."""
    Search(_known.names, _keep, takes_words=True).under(name, value)


def secrets_in_column(name: object, values: Sequence[Any]) -> set[str]:
    """Those that `remember_in` would find in these cells of a table, for a `Digester`."""
    return column_secrets(_known.names, name if isinstance(name, str) else "", values)


def remember_digests(digests: Digests) -> None:
    """Mask from now on the values that these were made of."""
    if digests.lengths and all(table.digests != digests for table in _known.tables):
        _known.tables.append(DigestSet(digests))
        _known.changes += 1


def settled() -> list[list[str]]:
    """All that the scenario has made known, for another process to `restore`."""
    values = _known.remembered.items()
    tables = msgspec.msgpack.encode([table.digests for table in _known.tables])
    return [
        sorted(_known.names.declared),
        [value for value, is_strict in values if is_strict],
        [value for value, is_strict in values if not is_strict],
        [b64encode(tables[at : at + _PIECE_BYTES]).decode() for at in range(0, len(tables), _PIECE_BYTES)],
    ]


def restore(known: list[list[str]]) -> None:
    names, strict, others, tables = known
    add_names(names)
    for value in strict:
        remember(value)
    for value in others:
        _keep(value)
    for digests in msgspec.msgpack.decode(b"".join(map(b64decode, tables)), type=list[Digests]):
        remember_digests(digests)


def learn(value: str) -> None:
    if (raw := encoded(value)) in _known.newer or len(raw) < SHORTEST_BYTES:
        return
    if len(_known.newer) >= MAX_LEARNED:
        _known.older, _known.newer = _known.newer, ValueSet()
    for spelling in spellings_of(value):
        if len(spelling) >= SHORTEST_BYTES:
            _known.newer.add(spelling)
    _known.changes += 1
    if _known.unreported is not None:
        _known.unreported.append(value)


def learn_from(value: object, name: str = "") -> bool:
    """Learn the secrets in a body, headers or a URL. Returns whether it has a place for one."""
    # A robot sends the same token again and again.
    return (type(value) is str and encoded(value) in _known.newer) or _known.in_play.under(name, value)


def learn_unnamed(body: object) -> bool:
    """For a message that is likely to hold a token. Returns whether it had one that no field names."""
    return _known.in_play.by_looks(body)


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
    data = encoded(name)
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
    # In binary data, the bytes beside a value may be letters by chance.
    return _replace(data, [*_spans(data, limit, is_text=False), *_packed_spans(data, limit)], _stars)[:limit]


def redact_lines(data: bytes) -> bytes:
    """The same for text in any encoding, such as a log."""
    return _replace(data, _spans(data, len(data), is_text=True), _stars)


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
        for spelling in spellings_of(value):
            if len(spelling) >= SHORTEST_BYTES:
                _known.lasting.add(spelling)


@lru_cache(maxsize=256)
def _redact_short(text: str, known: _Known, changes: int) -> str:
    """A failing server gives thousands of robots the same error."""
    return _redact(text, len(text))


def _redact(text: str, limit: int) -> str:
    data = encoded(text[:limit])
    spans = _spans(data, len(data), is_text=True)
    return _replace(data, spans, lambda _: MASK.encode()).decode(errors="replace") if spans else text[:limit]


def _spans(data: bytes, before: int, is_text: bool) -> list[Span]:
    if _known.is_shown:
        return []
    values = [span for span in _value_spans(data, before) if not (is_text and _is_by_chance(data, *span))]
    return [*values, *_known.names.labelled(data[: before + 1024])]


def _value_spans(data: bytes, before: int) -> Iterator[Span]:
    if _known.is_shown:
        return
    for values in _known.value_sets():
        yield from values.find(data, before)
    for short in _known.short:
        yield from (found.span() for found in re.finditer(rb"(?<!\w)%b(?!\w)" % re.escape(short), data))


def _packed_spans(data: bytes, before: int) -> Iterator[Span]:
    """Secrets as packed messages spell them: numbers in binary, and text in UTF-16."""
    for odd in (0, 1):
        for start, end in _value_spans(data[odd::2], before // 2 + 1):
            yield 2 * start + odd, 2 * end + odd - 1
    for start in range(0 if _known.is_shown else min(before, len(data))):
        for number, size in numbers_at(data, start):
            digits = b"%d" % number
            if any(digits in values for values in _known.value_sets()):
                yield start, start + size


def _is_by_chance(data: bytes, start: int, end: int) -> bool:
    """The password "test" is not in "latest", nor 123456 in 91234567, nor "password" in a key."""
    found, before = data[start:end], data[max(start - 3, 0) : start]
    if found in _known.strict or len(found) > _LONGEST_WORD:
        return False
    if found.isdigit():
        return data[end : end + 1].isdigit() or (before[-1:].isdigit() and not _ESCAPE.search(before))
    is_inside = _WORD_GOES_ON.match(data, end) or (_WORD_BEFORE.search(before) and not _ESCAPE.search(before))
    return found.isalpha() and bool(is_inside)


def _stars(size: int) -> bytes:
    return b"*" * size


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

"""Mistakes in a declared header."""

from collections.abc import Iterator, Sequence

from robots.files import quote, suggest
from robots.wire.integers import INTEGER_TYPES
from robots.wire.spec import HeaderField

MEANINGFUL_FIELDS = ("length", "id", "seq", "error")


def header_mistakes(fields: Sequence[HeaderField], has_plugins: bool) -> Iterator[tuple[int, str]]:
    """Each mistake, with the position of its field."""
    seen = set()
    for at, field in enumerate(fields):
        name = quote(field.field)
        if field.field in seen:
            yield at, f"the header has two fields named {name}."
        seen.add(field.field)
        given = [value for value in (field.value, field.default) if value is not None]
        kind = INTEGER_TYPES[field.type]
        if field.counts and field.field != "length":
            yield at, f"`counts` belongs on the length field, not on {name}."
        if len(given) > 1:
            yield at, f"header field {name} can have a `value` or a `default`, not both."
        elif given and field.field == "length":
            yield at, "the length is computed, so it can have no `value` or `default`."
        elif given and not kind.low <= given[0] <= kind.high:
            yield at, f"{given[0]} does not fit {field.type}, which holds {kind.low} to {kind.high}."
        elif not given and field.field not in MEANINGFUL_FIELDS and not has_plugins:
            yield (
                at,
                f"header field {name} is not length, id, seq or error, so it needs a `value` (a constant) "
                f"or a `default` (sent, never checked).{suggest(field.field, MEANINGFUL_FIELDS)}",
            )

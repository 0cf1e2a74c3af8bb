"""Message ids from where studios keep them: a mapping, a sheet or the protobuf definitions."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from robots.files import Location, Problems, quote, read_table
from robots.files.text import Encoding
from robots.wire.integers import IntegerType
from robots.wire.names import IdTable

# A name, its id as written, and where it stands.
Entry = tuple[str, int | str, Location]

COLUMN_ALIASES = {"message": "name", "msg": "name", "msg_id": "id", "msgid": "id", "cmd": "id"}


def is_from_schema(messages: Mapping[str, int | str] | str | None) -> bool:
    """Whether `messages` names a protobuf enum or option, and not a message that is called so."""
    return isinstance(messages, Mapping) and any(
        key in messages and _as_id(messages[key]) is None for key in ("enum", "option")
    )


def entries_in_sheet(path: Path, problems: Problems, encoding: Encoding | None = None) -> list[Entry]:
    rows = read_table(path, ("name", "id"), aliases=COLUMN_ALIASES, encoding=encoding, problems=problems)
    entries: list[Entry] = [(row.cells["name"], row.cells["id"], row.locate("id")) for row in rows]
    if not entries:
        problems.add(Location(path), "the table of message ids has no rows.")
    return entries


def make_table(entries: Iterable[Entry], id_type: IntegerType | None, problems: Problems) -> IdTable:
    ids: dict[str, int] = {}
    names: dict[int, str] = {}
    for name, written, location in entries:
        number = _as_id(written)
        if not name:
            problems.add(location, f"id {quote(written)} has no name.")
        elif number is None:
            problems.add(location, f"the id of {quote(name)} must be a whole number, not {quote(written)}.")
        elif id_type and not id_type.low <= number <= id_type.high:
            problems.add(location, f"id {number} of {quote(name)} does not fit the header's {id_type.name}.")
        elif name in ids:
            problems.add(location, f"{quote(name)} already has id {ids[name]}.")
        elif number in names:
            problems.add(
                location,
                f"{quote(name)} and {quote(names[number])} both have id {number}. If one is sent and the "
                "other received, give `send` and `receive` their own `messages`.",
            )
        else:
            ids[name], names[number] = number, name
    return IdTable(ids)


def _as_id(written: int | str) -> int | None:
    text = str(written).lower()
    try:
        return int(text, 16) if text.startswith("0x") else int(text.removesuffix(".0"))
    except ValueError:
        return None

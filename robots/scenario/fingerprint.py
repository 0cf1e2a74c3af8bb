"""A short digest of what robots do, so that `compare` can tell when two runs played different scenarios."""

import hashlib
from typing import Any

from robots.files import Document
from robots.scenario.path_tables import Tables
from robots.scenario.source import Source

_BEHAVIOUR = ("vars", "robots", "pushes", "connections")
# Where the server is, and how it is watched, change nothing about the play.
_ADDRESS = ("url", "gates", "source_addresses", "launch", "metrics", "tls")
# Nor does a new certificate or list of accounts.
_CODE_SUFFIXES = (".py", ".proto")


def fingerprint(unfilled: Document, tables: Tables, source: Source) -> str:
    """Blind to layout, comments, a table's format, the load and the thresholds, and free of secrets."""
    target = {key: value for key, value in unfilled.get("target").items() if key not in _ADDRESS}
    rows = {
        row.id: [row.op, tables.written[row.id].spec.param, row.next, row.on_error]
        for row in tables.rows.values()
    }
    code = {file.resolve() for file in source.files if file.suffix in _CODE_SUFFIXES}
    code |= {(source.folder / name).resolve() for row in tables.rows.values() for name in row.facts.files}
    walking = unfilled.get("walking")
    code |= {file.resolve() for file in source.files if walking and file.suffix.lower() == ".obj"}
    sources = sorted(file.read_bytes().replace(b"\r\n", b"\n") for file in code)
    content = [target, rows, sources, *(unfilled.get(key) for key in _BEHAVIOUR), *filter(None, [walking])]
    return hashlib.sha256(repr(_in_order(content)).encode()).hexdigest()[:16]


def _in_order(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _in_order(value[key]) for key in sorted(value, key=repr)}
    return list(map(_in_order, value)) if isinstance(value, list) else value

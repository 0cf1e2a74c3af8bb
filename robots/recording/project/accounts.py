"""Writes the recorded players' accounts, and makes up more of the same shape."""

import json
import re
import string
from contextlib import suppress
from random import Random
from typing import Any
from uuid import UUID

from robots.recording.players.accounts import IDENTITY
from robots.recording.project.yaml_text import comment, document, flow

ACCOUNTS = 1000
_UUID = re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_HEX = re.compile(r"[0-9a-f]{12,}|[0-9A-F]{12,}")
# Made-up numbers start this far above the recorded ones, where other players are less likely to be.
_NUMBERS_APART = 1_000_000


def accounts_text(recorded: list[dict[str, Any]], secret: set[str]) -> bytes:
    lines = [*comment("The recorded players. This file holds secrets, so git ignores it.")]
    lines += [f"- {flow(row)}" for row in recorded]
    if len(recorded) < ACCOUNTS:
        lines += [""]
        lines += comment(
            "These are made up. They work if your server creates an account at its first login. "
            "If it does not, put real test accounts in their place."
        )
        columns = {name: [row[name] for row in recorded] for name in recorded[0]}
        own = [name for name, values in columns.items() if _is_each_players_own(name, values)] or [*columns][
            :1
        ]
        stream = Random()
        for index in range(len(recorded), ACCOUNTS):
            row = dict(recorded[index % len(recorded)])
            row |= {name: _another(columns[name], index, name in secret, stream) for name in own}
            lines.append(f"- {flow(row)}")
    return document(lines)


def _is_each_players_own(name: str, values: list[Any]) -> bool:
    if len(values) == 1:
        return bool(IDENTITY.fullmatch(name) or _UUID.fullmatch(str(values[0])))
    return len(set(map(repr, values))) == len(values) and all(type(each) in (str, int) for each in values)


def _another(values: list[Any], index: int, is_secret: bool, stream: Random) -> Any:
    first = values[0]
    if all(type(each) is int for each in values):
        return max(values) + _NUMBERS_APART + index
    text = str(first)
    if all(re.fullmatch(r"[0-9]{1,30}", str(each)) for each in values):
        return str(max(map(int, values)) + _NUMBERS_APART + index).zfill(len(text))
    with suppress(ValueError, RecursionError):
        held = [json.loads(str(value)) for value in values]
        if all(isinstance(each, dict) for each in held):
            parts = {key: [each.get(key) for each in held] for key in held[0]}
            own = {key: each for key, each in parts.items() if _is_each_players_own(key, each)}
            made = {
                key: _another(each, index, not IDENTITY.fullmatch(key), stream) for key, each in own.items()
            }
            return json.dumps(held[0] | made, separators=(",", ":"))
    if _UUID.fullmatch(text):
        return str(UUID(int=stream.getrandbits(128), version=4))
    if _HEX.fullmatch(text):
        digits = "".join(stream.choices("0123456789abcdef", k=len(text)))
        return digits.upper() if text.isupper() else digits
    if is_secret:
        return "".join(stream.choices(string.ascii_letters + string.digits, k=max(len(text), 12)))
    return f"robot{index}@example.com" if "@" in text else f"robot{index}"

"""A battle's inputs, which with its set-up and content reproduce every event."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec

from server_stub.rules.battle import Battle, Body, Push, Result


class Recorded:
    """A battle that keeps, as plain data, each input it accepts."""

    def __init__(self, battle: Battle) -> None:
        self._battle = battle
        self.inputs: list[list[Any]] = []

    @property
    def result(self) -> Result | None:
        return self._battle.result

    @property
    def wake_s(self) -> float | None:
        return self._battle.wake_s

    def advance(self, now_s: float) -> list[Push]:
        return self._accept("advance", now_s)

    def command(self, side: int, name: str, body: Mapping[str, Any], now_s: float) -> list[Push]:
        return self._accept("command", side, name, dict(body), now_s)

    def forfeit(self, side: int, reason: str) -> list[Push]:
        return self._accept("forfeit", side, reason)

    def snapshot(self, side: int) -> Body:
        return self._battle.snapshot(side)

    def dispose(self) -> None:
        self._battle.dispose()

    def _accept(self, *entry: Any) -> list[Push]:
        pushes = play_back(self._battle, [entry])
        self.inputs.append(list(entry))
        return pushes


def play_back(battle: Battle, inputs: Iterable[Sequence[Any]]) -> list[Push]:
    """Feed recorded inputs to a battle that was started from the same set-up."""
    calls: dict[str, Any] = {"advance": battle.advance, "command": battle.command, "forfeit": battle.forfeit}
    return [push for kind, *arguments in inputs for push in calls[kind](*arguments)]


def digest(pushes: Iterable[Push]) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(list(pushes))).hexdigest()

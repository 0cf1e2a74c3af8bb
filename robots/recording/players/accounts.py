"""The values that tell one player from another, as the columns of an accounts table."""

import re
from collections.abc import Sequence
from typing import Any

from robots.recording.players.bodies import Path, last_name, words
from robots.recording.players.carrying import Use
from robots.recording.players.sessions import Session
from robots.recording.players.values import BuiltIn

IDENTITY = re.compile(
    r"(?i)(account|user|player|login|nick|device|open|guest|char|character|role|client).?(name|id)?"
    r"|name|e?.?mail|phone|uid|uuid|guid|udid|id"
)


class Accounts:
    def __init__(self) -> None:
        self.columns: dict[str, dict[Session, Any]] = {}
        # Columns that hold secrets, whatever their name.
        self.secret: set[str] = set()

    def find(self, uses: Sequence[Use]) -> BuiltIn | None:
        """The column that gives all these values."""
        for name, values in self.columns.items():
            known = [use for use in uses if use.step.session in values]
            if known and all(_is_same(values[step.session], value) for step, value in known):
                return BuiltIn(f"account.{name}")
        return None

    def add(self, path: Path, uses: Sequence[Use], is_secret: bool) -> BuiltIn:
        wanted = "_".join(words(last_name(path)))
        if wanted in ("", "args", "path"):
            wanted = "value" if self.columns else "name"
        name = next(
            each for n in range(1, 999) if (each := f"{wanted}{n if n > 1 else ''}") not in self.columns
        )
        self.columns[name] = {step.session: value for step, value in reversed(uses)}
        if is_secret:
            self.secret.add(name)
        return BuiltIn(f"account.{name}")

    def rows(self, sessions: Sequence[Session]) -> list[dict[str, Any]]:
        """One for each player, who may have had several sessions. A gap takes another player's value."""
        if not self.columns:
            return []
        identity = [name for name in self.columns if IDENTITY.fullmatch(name)] or list(self.columns)
        rows: dict[str, dict[str, Any]] = {}
        for session in sessions:
            if session in self.columns[identity[0]]:
                row = {
                    name: each.get(session, next(iter(each.values()))) for name, each in self.columns.items()
                }
                rows.setdefault(repr([row[name] for name in identity]), row)
        return list(rows.values())


def _is_same(one: Any, other: Any) -> bool:
    return type(one) is type(other) and bool(one == other)

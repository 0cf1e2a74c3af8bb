"""Message names: their ids on the wire, and names derived from other names."""

from collections.abc import Mapping
from typing import Any

from robots.files import suggest
from robots.system.secrets import abridge
from robots.wire.errors import EncodeError, WireError
from robots.wire.message import UNNAMED

# Names become rows of every report, and the server chooses them.
MAX_NAME_CHARS = 200


class Renaming:
    """Names by name, where a `*` on the left stands for the same text as the one on the right."""

    def __init__(self, rules: Mapping[str, str]) -> None:
        self._rules = dict(rules)
        self._patterns = [(old, *old.split("*", 1)) for old in rules if "*" in old]

    def rule_for(self, name: str) -> str | None:
        """The left side of the rule that applies: the name itself, or else the first pattern that fits."""
        if name in self._rules and "*" not in name:
            return name
        for old, prefix, suffix in self._patterns:
            if name.startswith(prefix) and name[len(prefix) :].endswith(suffix):
                return old
        return None

    def apply(self, name: str) -> str:
        old = self.rule_for(name) if self._rules else None
        if old is None:
            return name
        prefix, _, suffix = old.partition("*")
        return self._rules[old].replace("*", name[len(prefix) : len(name) - len(suffix)])


class IdTable:
    """The ids of one direction. With no table, a message's name is its id written out."""

    def __init__(self, ids: Mapping[str, int], is_listed: bool = False) -> None:
        """`is_listed` makes it a table even if it is empty, as that of one phase may be."""
        self.is_listed = is_listed or bool(ids)
        self.ids = dict(ids)
        self.names = {number: name for name, number in ids.items()}

    def id_of(self, name: str) -> int:
        if name in self.ids:
            return self.ids[name]
        if name.removeprefix("-").isdecimal():
            return int(name)
        raise EncodeError(f'"{name}" has no id in the protocol\'s `messages`.{suggest(name, self.ids)}')

    def name_of(self, label: Any) -> tuple[str, bool]:
        """The name for what the wire carries, and whether the table knows it."""
        if label is None:
            return UNNAMED, True
        if not isinstance(label, int | str) or len(str(label)) > MAX_NAME_CHARS:
            raise WireError(f"a message's name must be a number or a short text, not {abridge(label)}")
        if not self.is_listed or label in self.ids:
            return str(label), True
        number = int(label) if isinstance(label, str) and label.isdecimal() else label
        if isinstance(number, int) and number in self.names:
            return self.names[number], True
        return f"id {label}", False

"""Names that one part of a scenario gives to another: rows, ops, states and `$values`."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from robots.behaviour import END_ID
from robots.behaviour.definitions import Facts, Routine
from robots.files import Location, quote, suggest
from robots.scenario.filling import references_at
from robots.scenario.importing import Imported
from robots.scenario.path_tables import Tables
from robots.scenario.source import Source

# Not the name in a `$value`, which is read rather than named.
_WORD = re.compile(r"(?<![\w.$-])(?<!\$\{)[\w.-]+")


@dataclass
class Links:
    """Resolves what the scenario file names, and notes it for the checks of the whole."""

    source: Source
    tables: Tables
    imported: Imported
    # The rows at which paths begin.
    entries: list[str] = field(default_factory=list)
    # What guards, URLs and heartbeats refer to.
    uses: list[tuple[Location, Facts]] = field(default_factory=list)

    def lacks_row(self, row: str) -> bool:
        return self.tables.has_every_id and row != END_ID and row not in self.tables.written

    def unchecked_words(self) -> frozenset[str]:
        """Every word in the user's Python, in what rows hand to it, and in rows that have a mistake.

        Any of them may name a row, a state, a value or a request, so none is reported as unused or unknown.
        """
        words = set(self.imported.literals)
        for name, row in self.tables.written.items():
            if name not in self.tables.rows:
                words.update(_WORD.findall(str([row.spec.param, row.spec.next, row.spec.on_error])))
            elif self.tables.rows[name].facts.open_ended:
                words.update(_WORD.findall(str(row.spec.param)))
        return frozenset(words)

    @property
    def is_all_read(self) -> bool:
        return self.tables.has_every_id and self.imported.is_complete

    def path(self, row: str, subject: str, *keys: Any) -> str:
        self.entries.append(row)
        if self.lacks_row(row):
            advice = (
                suggest(row, self.tables.written) if self.tables.written else " List its file under `tables`."
            )
            self.source.error(keys, f"{subject} starts at row {quote(row)}, which does not exist.{advice}")
        return row

    def routine(self, name: str | None, *keys: Any) -> Routine | None:
        """A path by its first row or, failing that, an op that needs no parameters."""
        if name is None or name == END_ID:
            return None
        plugins = self.imported.plugins
        function: Callable[..., object] | None = plugins.routine(name)
        if name in self.tables.written or name.isdecimal():
            return self.path(name, keys[-1], *keys)
        if function is None and self.imported.is_complete and self.lacks_row(name):
            ops = plugins.of("op")
            advice = " That op needs some." if name in ops else suggest(name, [*self.tables.written, *ops])
            self.source.error(
                keys, f"{keys[-1]}: {quote(name)} is no row, and no op without parameters.{advice}"
            )
        return function

    def value(self, value: Any, *keys: Any) -> None:
        """Note the `$values` in something that is filled while robots play."""
        location = self.source.locate(*keys)
        with self.source.problems.collecting():
            self.uses.append((location, Facts(reads=references_at(location, value))))

"""The scenario's `encoding`, handed to each sheet as it is read."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from os.path import normpath

from robots.files import Document, InputError, Problems, quote, suggest
from robots.files.text import Encoding


@dataclass
class Encodings:
    shared: str | None = None
    by_file: Mapping[str, str] = field(default_factory=dict)
    # What is wrong with the setting. Reading a sheet without it would only add false mistakes.
    mistake: InputError | None = None
    _given: dict[str, Encoding] = field(default_factory=dict)

    def of(self, file: str, beside: str | None = None) -> Encoding:
        """For a sheet, by its name in the scenario. `beside` is written next to that. Raises InputError."""
        if self.mistake:
            raise self.mistake
        own = beside or self.listed(file)
        key = file if re.fullmatch(r"[\w./-]+", file) else json.dumps(file, ensure_ascii=False)
        setting = "encoding: NAME" if beside else f"encoding: {{{key}: NAME}}"
        return self._given.setdefault(normpath(file), Encoding(own or self.shared, setting, own is None))

    def listed(self, file: str) -> str | None:
        return next((name for key, name in self.by_file.items() if normpath(key) == normpath(file)), None)

    def refuse_unused(self, document: Document, problems: Problems) -> None:
        # Another mistake may have kept a sheet from being read.
        has_read_all = not problems.errors
        unnamed = [file for file, encoding in self._given.items() if encoding.name is None]
        for file in self.by_file:
            slip = suggest(file, unnamed)
            if normpath(file) not in self._given and (has_read_all or slip):
                advice = slip or " `encoding` is for CSV files; YAML is always UTF-8."
                message = f"the scenario reads no sheet {quote(file)}.{advice}"
                problems.add(document.locate("encoding", file), message)
        if self.shared and has_read_all and not any(e.is_used and e.is_shared for e in self._given.values()):
            message = "encoding has no effect: it is for CSV files that have no byte order mark. Remove it."
            problems.add(document.locate("encoding"), message)

"""Read the tables and code blocks of a page under docs/."""

import re

from tests.support import ROOT


class Page:
    def __init__(self, name):
        self.text = (ROOT / "docs" / name).read_text(encoding="utf-8")

    def blocks(self, language):
        return re.findall(rf"```{language}\n(.*?)```", self.text, re.DOTALL)

    def rows(self, heading, section=""):
        """The cells of the first table after `section` whose first column has this heading."""
        rest = self.text[self.text.index(section) :]
        lines = rest[rest.index(f"\n| {heading} |") + 1 :].split("\n\n")[0].splitlines()[2:]
        return [line.strip("|").split("|") for line in lines]

    def names(self, heading, section=""):
        return {name for row in self.rows(heading, section) for name in quoted(row[0])}

    def keys_by_name(self, heading):
        return {quoted(row[0])[0]: set(quoted(row[1])) for row in self.rows(heading)}


def quoted(cell):
    return re.findall(r"`([^`]+)`", cell)


def own_keys(kind, base):
    return set(kind.model_fields) - set(base.model_fields)

"""Trees and rulebooks from files, or from a part of a game's own document."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from robots.ai.agent import Rulebook
from robots.ai.leaves import Leaves
from robots.ai.nodes import Node
from robots.ai.parser import Parser
from robots.ai.rules import Rule, read_rules
from robots.ai.tree import Tree
from robots.files import Document, Problems, Spec, load_yaml

FORMAT = 1


class FileSpec(Spec):
    format: int = FORMAT
    trees: Any = None
    rules: Any = None


def read_file(
    path: Path | str, leaves: Leaves | None, needed: str | None = None, events: Collection[str] | None = None
) -> tuple[dict[str, Node], list[Rule]]:
    problems = Problems()
    parser = Parser(load_yaml(Path(path)), leaves, problems)
    version = parser.raw(("format",))
    if isinstance(version, int) and version > FORMAT:
        parser.refuse(("format",), f"this file has format {version}. Upgrade Sparring, which reads {FORMAT}.")
        problems.raise_if_any()
    spec = parser.check(FileSpec, ())
    problems.raise_if_any()
    trees = parser.trees(("trees",)) if spec.trees is not None or needed == "trees" else {}
    rules = read_rules(parser, ("rules",), events) if spec.rules is not None or needed == "rules" else []
    problems.raise_if_any()
    return trees, rules or []


def load_trees(path: Path | str, leaves: Leaves) -> dict[str, Tree]:
    """The trees under `trees:` in a YAML file. Raises InputError with every mistake."""
    trees, _ = read_file(path, leaves, "trees")
    return {name: Tree(root) for name, root in trees.items()}


def load_rules(path: Path | str, leaves: Leaves, events: Collection[str] | None = None) -> Rulebook:
    """The rules under `rules:` in a YAML file. With `events`, a trigger on any other event is a mistake."""
    _, rules = read_file(path, leaves, "rules", events)
    return Rulebook(rules)


def build_trees(
    document: Document,
    leaves: Leaves,
    problems: Problems,
    *keys: Any,
    subtrees: Mapping[str, Tree] | None = None,
) -> dict[str, Tree]:
    """The trees in the mapping at `keys`, without those whose mistakes are added to `problems`."""
    roots = Parser(document, leaves, problems, subtrees).trees(keys)
    return {name: Tree(root) for name, root in roots.items()}


def build_tree(
    document: Document,
    leaves: Leaves,
    problems: Problems,
    *keys: Any,
    subtrees: Mapping[str, Tree] | None = None,
) -> Tree | None:
    """The node at `keys` as a tree, or None when its mistakes are added to `problems`."""
    root = Parser(document, leaves, problems, subtrees).node(keys)
    return Tree(root) if root else None


def build_rules(
    document: Document,
    leaves: Leaves,
    problems: Problems,
    *keys: Any,
    events: Collection[str] | None = None,
    subtrees: Mapping[str, Tree] | None = None,
) -> Rulebook | None:
    """The list of rules at `keys`, or None when its mistakes are added to `problems`."""
    rules = read_rules(Parser(document, leaves, problems, subtrees), keys, events)
    return None if rules is None else Rulebook(rules)

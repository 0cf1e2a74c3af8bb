"""Trees and rulebooks from files, or from a part of a game's own document."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from robots.ai.agent import Rulebook
from robots.ai.leaves import Leaves
from robots.ai.nodes import Node
from robots.ai.parser import Parser
from robots.ai.rules import Rule, read_rules
from robots.ai.tree import Tree
from robots.files import Document, InputError, Problems, Spec, load_yaml, validate

FORMAT = 1


class FileSpec(Spec):
    format: int = FORMAT
    params: dict[str, Any] | None = None
    trees: Any = None
    rules: Any = None


class Contents(NamedTuple):
    trees: dict[str, Node]
    rules: list[Rule]
    params: dict[str, Any]


def read_file(
    path: Path | str, leaves: Leaves | None, needed: str | None = None, events: Collection[str] | None = None
) -> Contents:
    problems = Problems()
    document = load_yaml(Path(path))
    version = document.get("format")
    if isinstance(version, int) and version > FORMAT:
        message = f"this file has format {version}. Upgrade Sparring, which reads {FORMAT}."
        raise InputError.at(document.locate("format"), message)
    spec = validate(FileSpec, document, problems)
    if spec is None:
        raise InputError(problems.errors)
    parser = Parser(document, leaves, problems, params=spec.params)
    trees = parser.trees(("trees",)) if spec.trees is not None or needed == "trees" else {}
    rules = read_rules(parser, ("rules",), events) if spec.rules is not None or needed == "rules" else []
    problems.raise_if_any()
    return Contents(trees, rules or [], spec.params or {})


def load_trees(path: Path | str, leaves: Leaves) -> dict[str, Tree]:
    """The trees under `trees:` in a YAML file. Raises InputError with every mistake."""
    trees = read_file(path, leaves, "trees").trees
    return {name: Tree(root) for name, root in trees.items()}


def load_rules(path: Path | str, leaves: Leaves, events: Collection[str] | None = None) -> Rulebook:
    """The rules under `rules:` in a YAML file. With `events`, a trigger on any other event is a mistake."""
    return Rulebook(read_file(path, leaves, "rules", events).rules)


def build_trees(
    document: Document,
    leaves: Leaves,
    problems: Problems,
    *keys: Any,
    subtrees: Mapping[str, Tree] | None = None,
    params: Mapping[str, Any] | None = None,
) -> dict[str, Tree]:
    """The trees in the mapping at `keys`, without those whose mistakes are added to `problems`."""
    roots = Parser(document, leaves, problems, subtrees, params).trees(keys)
    return {name: Tree(root) for name, root in roots.items()}


def build_tree(
    document: Document,
    leaves: Leaves,
    problems: Problems,
    *keys: Any,
    subtrees: Mapping[str, Tree] | None = None,
    params: Mapping[str, Any] | None = None,
) -> Tree | None:
    """The node at `keys` as a tree, or None when its mistakes are added to `problems`."""
    root = Parser(document, leaves, problems, subtrees, params).node(keys)
    return Tree(root) if root else None


def build_rules(
    document: Document,
    leaves: Leaves,
    problems: Problems,
    *keys: Any,
    events: Collection[str] | None = None,
    subtrees: Mapping[str, Tree] | None = None,
    params: Mapping[str, Any] | None = None,
) -> Rulebook | None:
    """The list of rules at `keys`, or None when its mistakes are added to `problems`."""
    rules = read_rules(Parser(document, leaves, problems, subtrees, params), keys, events)
    return None if rules is None else Rulebook(rules)

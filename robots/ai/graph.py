"""A file of trees and rules as a graph to draw. The game's leaves need not be known."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Literal

from robots.ai.loading import read_file
from robots.ai.nodes import Node
from robots.ai.rules import Rule
from robots.files import Document
from robots.render import graph


def is_tree_file(document: Document) -> bool:
    """Whether a document holds trees or rules, and is no scenario."""
    keys = set(document.data) if isinstance(document.data, dict) else set()
    return bool(keys & {"trees", "rules"}) and not keys & {"target", "robots"}


def tree_graph(path: Path | str) -> graph.Graph:
    """Each tree and rule is drawn once. A `subtree` points at the tree that it runs."""
    trees, rules, params = read_file(path, None)
    drawing = _Drawing()
    drawing.heads = {name: drawing.add(name, "round") for name in trees}
    for name, root in trees.items():
        drawing.hang(drawing.heads[name], root, "")
    for rule in rules:
        head = drawing.add(_describe(rule), "round")
        for part, node in rule.nodes.items():
            drawing.hang(head, node, part)
    if params:
        listed = (name if default is None else f"{name}={default}" for name, default in params.items())
        drawing.add(f"params: {', '.join(listed)}", "box")
    return graph.Graph(drawing.nodes, drawing.edges)


@dataclass
class _Drawing:
    nodes: list[graph.GraphNode] = field(default_factory=list)
    edges: list[graph.Edge] = field(default_factory=list)
    heads: dict[str, str] = field(default_factory=dict)

    def add(self, label: str, shape: Literal["box", "round"]) -> str:
        self.nodes.append(graph.GraphNode(f"n{len(self.nodes)}", label, shape=shape))
        return self.nodes[-1].id

    def hang(self, parent: str, node: Node, role: str) -> None:
        if node.name == "subtree":
            self.edges.append(graph.Edge(parent, self.heads[node.written], role))
            return
        count = len(node.children)
        own = self.add(node.title, "round" if count else "box")
        self.edges.append(graph.Edge(parent, own, role))
        for place, (child, child_role) in enumerate(zip_longest(node.children, node.roles), start=1):
            self.hang(own, child, child_role or (str(place) if count > 1 else ""))


def _describe(rule: Rule) -> str:
    parts = [f"{rule.name}: {' or '.join(trigger.title for trigger in rule.triggers)}"]
    if rule.phases:
        parts.append(f"in {' or '.join(rule.phases)}")
    if rule.spec.next_phase:
        parts.append(f"then {rule.spec.next_phase}")
    return ", ".join(parts)

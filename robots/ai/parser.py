"""YAML in, checked nodes out. Each mistake is reported where it stands, and its node comes back as None."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from robots.ai.kinds import KINDS, Branch, Kind, Parallel, Score
from robots.ai.leaves import Leaf, Leaves
from robots.ai.nodes import Node
from robots.ai.params import spell, uses_params
from robots.ai.reader import Keys, Reader
from robots.ai.tree import Tree
from robots.files import Document, Problems, Span, suggest

# Parsing and ticking recurse, and real trees are about ten levels deep.
MAX_DEPTH = 60
# Subtrees and YAML aliases multiply: a few lines could otherwise ask for billions of nodes.
MAX_NODES = 20_000


class Parser(Reader):
    """Reads the nodes of one document. With no `leaves`, any unknown name is taken for a leaf."""

    def __init__(
        self,
        document: Document,
        leaves: Leaves | None,
        problems: Problems,
        subtrees: Mapping[str, Tree] | None = None,
        params: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(document, problems, params)
        self._leaves = leaves
        self._trees: dict[str, Node | None] = {name: tree.root for name, tree in (subtrees or {}).items()}
        self._unread: dict[str, Keys] = {}
        self._reading: list[str] = []
        self._depth = 0
        self._nodes_read = 0

    def trees(self, keys: Keys) -> dict[str, Node]:
        """Read a mapping of named trees, which may use each other in any order."""
        written = self.raw(keys)
        if not isinstance(written, dict) or not written:
            self.refuse(keys, 'expected trees by name, such as "main: {sequence: [...]}".')
            return {}
        self._unread.update({str(name): (*keys, name) for name in written})
        return {str(name): root for name in written if (root := self._tree(str(name)))}

    def node(self, keys: Keys) -> Node | None:
        self._nodes_read = self._nodes_read + 1 if self._depth else 0
        if self._nodes_read == MAX_NODES:
            self.refuse(keys, f"this tree has over {MAX_NODES:,} nodes.")
        if self._nodes_read >= MAX_NODES:
            return None
        if self._depth >= MAX_DEPTH:
            self.refuse(keys, f"this tree is over {MAX_DEPTH} levels deep.")
            return None
        self._depth += 1
        node = self._any_node(keys, wants_score=False)
        self._depth -= 1
        if node and (node.size > MAX_NODES or node.depth > MAX_DEPTH):
            self.refuse(keys, f"with its subtrees, this is over {MAX_NODES:,} nodes or {MAX_DEPTH} levels.")
            return None
        if node and node.flaw:
            self.refuse(keys, node.flaw)
            return None
        return node

    def _tree(self, name: str) -> Node | None:
        if name in self._unread:
            self._reading.append(name)
            self._trees[name] = self.node(self._unread.pop(name))
            self._reading.pop()
        return self._trees[name]

    def _any_node(self, keys: Keys, wants_score: bool) -> Node | None:
        written = self.raw(keys)
        if isinstance(written, list) and not wants_score:
            return self._list(Node("sequence", self.document.locate(*keys)), keys)
        if isinstance(written, str):
            written = {written: None}
        names = [key for key in written if key != "label"] if isinstance(written, dict) else []
        if len(names) != 1:
            found = f"the keys {', '.join(map(str, names))}" if names else reprlib.repr(written)
            self.refuse(keys, f"a node is a name, a list or a mapping with one key, but this has {found}.")
            return None
        name = str(names[0])
        node = Node(name, self.document.locate(*keys), label=str(written.get("label") or ""))
        inner = (*keys, names[0])
        leaf = self._leaves.get(name) if self._leaves is not None else None
        if leaf is None and name in KINDS and not wants_score:
            return self._built_in(node, KINDS[name], inner)
        node = replace(node, is_leaf=True, leaf=leaf, written=_spell(self.raw(inner)))
        if self._leaves is None:
            # A drawing cannot check a leaf's arguments, but can check the names of their parameters.
            self.value(Any, inner)
            return node
        if leaf and (leaf.role == "score") == wants_score:
            return self._bind(node, leaf, inner)
        fitting = [other for other, it in self._leaves.items() if (it.role == "score") == wants_score]
        if wants_score:
            self.refuse(keys, f'there is no score "{name}".{suggest(name, fitting)}')
        elif leaf:
            self.refuse(keys, f'"{name}" is a score, which only an option of `utility` can use.')
        else:
            self.refuse(keys, f'there is no node "{name}".{suggest(name, [*fitting, *KINDS])}')
        return None

    def _bind(self, node: Node, leaf: Leaf, keys: Keys) -> Node | None:
        written, names = self.raw(keys), list(leaf.parameters)
        takes = f'"{leaf.name}" takes {", ".join(names) or "no parameters"}'
        places: dict[Any, Keys] = {}
        if isinstance(written, dict):
            places = {name: (*keys, name) for name in written}
        elif written is not None:
            given = [(*keys, at) for at in range(len(written))] if isinstance(written, list) else [keys]
            if len(given) > len(names):
                self.refuse(keys, f"{takes}, but is given {len(given)}.")
                return None
            places = dict(zip(names, given, strict=False))
        unknown = [name for name in places if name not in names]
        for name in unknown:
            self.refuse(places[name], f'{takes}, not "{name}".{suggest(str(name), names)}')
        missing = [name for name, p in leaf.parameters.items() if p.default is p.empty and name not in places]
        if missing and not unknown:
            self.problems.add(node.location, f'"{leaf.name}" needs {", ".join(missing)}.')
        if missing or unknown:
            return None
        params = {name: self.value(leaf.parameters[name].annotation, place) for name, place in places.items()}
        if any(value is None and self.raw(places[name]) is not None for name, value in params.items()):
            return None
        return replace(node, params=params)

    def _built_in(self, node: Node, kind: Kind, keys: Keys) -> Node | None:
        written = self.raw(keys)
        if (written is None) != (kind.shape == "bare"):
            need = "needs something after it" if written is None else "takes nothing"
            self.problems.add(node.location, f'"{node.name}" {need}. {kind.summary}')
            return None
        match kind.shape:
            case "bare":
                return node
            case "list":
                return self._list(node, keys)
            case "child":
                return _adopt(node, [self.node(keys)])
            case "wait":
                return self._wait(node, keys)
            case "settings":
                return self._decorator(node, kind, keys)
            case "subtree":
                return self._subtree(node, keys)
            case "parallel":
                return self._parallel(node, keys)
            case "branch":
                return self._branch(node, keys)
            case "options":
                return self._options(node, kind, keys)

    def _entries(self, node: Node, keys: Keys) -> list[Keys]:
        written = self.raw(keys)
        if not isinstance(written, list) or not written:
            self.refuse(keys, f'"{node.name}" needs a list with at least one entry.')
            return []
        return [(*keys, index) for index in range(len(written))]

    def _list(self, node: Node, keys: Keys) -> Node | None:
        return _adopt(node, [self.node(entry) for entry in self._entries(node, keys)])

    def _wait(self, node: Node, keys: Keys) -> Node | None:
        written = self.raw(keys)
        # Each end is read alone, or a parameter's seconds would take the unit of `$params.a..500ms`.
        is_open_range = isinstance(written, str) and ".." in written and uses_params(written)
        span = self.value(
            Span, keys, [end.strip() for end in written.split("..", 1)] if is_open_range else None
        )
        spelt = "..".join(map(str, written)) if isinstance(written, list) else str(written)
        return None if span is None else replace(node, params={"span": span}, written=spelt)

    def _decorator(self, node: Node, kind: Kind, keys: Keys) -> Node | None:
        spec = self.settings(kind.spec, keys)
        if spec is None:
            return None
        params = {name: value for name, value in spec if name != "do"}
        written = _spell({name: value for name, value in self.raw(keys).items() if name != "do"})
        return _adopt(replace(node, params=params, written=written), [self.node((*keys, "do"))])

    def _subtree(self, node: Node, keys: Keys) -> Node | None:
        name = _spell(self.raw(keys))
        if name in self._reading:
            circle = " -> ".join([*self._reading[self._reading.index(name) :], name])
            self.refuse(keys, f"a tree cannot contain itself: {circle}. To loop, use `repeat`.")
            return None
        if name not in self._trees and name not in self._unread:
            self.refuse(
                keys,
                f'there is no tree "{name}".{suggest(name, [*self._trees, *self._unread, *self._reading])}',
            )
            return None
        return _adopt(replace(node, written=name), [self._tree(name)])

    def _parallel(self, node: Node, keys: Keys) -> Node | None:
        need = None
        if isinstance(self.raw(keys), dict):
            spec = self.settings(Parallel, keys)
            if spec is None:
                return None
            need, keys = spec.need, (*keys, "do")
        parent = self._list(node, keys)
        if parent is None:
            return None
        written = f"need={spell(need)}" if need else ""
        return replace(parent, params={"need": need or len(parent.children)}, written=written)

    def _branch(self, node: Node, keys: Keys) -> Node | None:
        if self.check(Branch, keys) is None:
            return None
        roles = tuple(role for role in ("condition", "then", "else") if role in self.raw(keys))
        return _adopt(replace(node, roles=roles), [self.node((*keys, role)) for role in roles])

    def _options(self, node: Node, kind: Kind, keys: Keys) -> Node | None:
        children: list[Node | None] = []
        weights, roles = [], []
        for entry in self._entries(node, keys):
            option = self.settings(kind.spec, entry)
            if option is None:
                children.append(None)
                continue
            weights.append(option.weight)
            if node.name == "utility":
                children.append(self._score((*entry, "score")))
                roles += [f"score {len(weights)} x {spell(option.weight)}", f"option {len(weights)}"]
            else:
                roles.append(f"weight {spell(option.weight)}")
            children.append(self.node((*entry, "do")))
        return _adopt(replace(node, params={"weights": tuple(weights)}, roles=tuple(roles)), children)

    def _score(self, keys: Keys) -> Node | None:
        written = self.raw(keys)
        if type(written) is int or (type(written) is float and math.isfinite(written)):
            return Node("score", self.document.locate(*keys), {"value": written}, written=str(written))
        if isinstance(written, str) and uses_params(written):
            value = self.value(Score, keys)
            node = Node("score", self.document.locate(*keys), {"value": value}, written=written)
            return None if value is None else node
        return self._any_node(keys, wants_score=True)


def _adopt(node: Node, children: Sequence[Node | None]) -> Node | None:
    if not children or None in children:
        return None
    return replace(node, children=tuple(child for child in children if child))


def _spell(written: Any) -> str:
    """Parameters in short, for traces and graphs."""
    if isinstance(written, dict):
        return " ".join(f"{name}={_brief(value)}" for name, value in written.items())
    if isinstance(written, list):
        return " ".join(map(_brief, written))
    return "" if written is None else str(written)


def _brief(value: Any) -> str:
    return reprlib.repr(value) if isinstance(value, dict | list) else str(value)

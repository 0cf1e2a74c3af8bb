"""A directed graph, as Mermaid text or as SVG that needs no script."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from markupsafe import Markup

from robots.render.layout import Box, Point, lay_out
from robots.render.text import printable

MAX_LABEL_CHARS = 36
CHAR_WIDTH = 6.8  # Of the 11 px monospace font, which lets us size boxes without measuring text.

_STYLE = """
.flow text { font: 11px ui-monospace, Consolas, monospace; fill: #1b2330; text-anchor: middle; }
.flow .detail, .flow .edge text { fill: #5f6b7c; }
.flow rect { fill: #fff; stroke: #aab3c0; }
.flow .round rect { fill: #e8effd; stroke: #2563eb; }
.flow .edge path { fill: none; stroke: #8793a5; stroke-width: 1.2; }
.flow .edge text { stroke: #fff; stroke-width: 4; paint-order: stroke; }
.flow .edge polygon { fill: #8793a5; }
.flow .missed rect { fill: #fdf4e2; }
.flow .missed rect, .flow .missed path { stroke: #c27a12; stroke-dasharray: 4 3; }
.flow .missed polygon, .flow .missed text { fill: #a15c07; }
"""


@dataclass(frozen=True)
class GraphNode:
    id: str
    label: str
    detail: str = ""
    shape: Literal["box", "round"] = "box"
    missed: bool = False


@dataclass(frozen=True)
class Edge:
    source: str
    target: str
    label: str = ""
    missed: bool = False


def _short(text: str) -> str:
    return printable(text, MAX_LABEL_CHARS)


def _width(text: str) -> float:
    # Beyond Latin, assume the double width of Chinese characters.
    return CHAR_WIDTH * sum(1 if char < "\u2e80" else 2 for char in _short(text))


def _mermaid_text(text: str) -> str:
    return re.sub(r"[^\w .,:/()=+-]", lambda match: f"#{ord(match[0])};", printable(text))


@dataclass(frozen=True)
class Graph:
    """Edges to or from an id that is not among the nodes are left out."""

    nodes: Sequence[GraphNode]
    edges: Sequence[Edge]

    def mermaid(self) -> str:
        names = {node.id: f"n{index}" for index, node in enumerate(self.nodes)}
        lines = ["flowchart TD"]
        for node in self.nodes:
            text = "<br>".join(_mermaid_text(part) for part in (node.label, node.detail) if part)
            outline = f'(["{text}"])' if node.shape == "round" else f'["{text}"]'
            lines.append(f"  {names[node.id]}{outline}" + ":::missed" * node.missed)
        for edge in self._drawn_edges():
            label = f'|"{_mermaid_text(edge.label)}"|' if edge.label else ""
            arrow = "-.->" if edge.missed else "-->"
            lines.append(f"  {names[edge.source]} {arrow}{label} {names[edge.target]}")
        if any(node.missed for node in self.nodes):
            lines.append("  classDef missed stroke-dasharray: 4 3, stroke: #c27a12")
        return "\n".join(lines) + "\n"

    def svg(self) -> Markup:
        edges = self._drawn_edges()
        sizes = {
            node.id: (max(_width(node.label), _width(node.detail)) + 20, 38.0 if node.detail else 26.0)
            for node in self.nodes
        }
        layout = lay_out(sizes, [(edge.source, edge.target, _width(edge.label)) for edge in edges])
        parts = [_edge_svg(edge, *route) for edge, route in zip(edges, layout.routes, strict=True)]
        parts += [_node_svg(node, layout.boxes[node.id]) for node in self.nodes]
        return Markup(
            '<svg xmlns="http://www.w3.org/2000/svg" class="flow" role="img" width="{0:.0f}" '
            'height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}"><style>{2}</style>{3}</svg>'
        ).format(layout.width, layout.height, _STYLE, Markup("\n").join(parts))

    def _drawn_edges(self) -> list[Edge]:
        ids = {node.id for node in self.nodes}
        return [edge for edge in self.edges if edge.source in ids and edge.target in ids]


def _text_svg(text: str, x: float, y: float, css_class: str) -> Markup:
    if not text:
        return Markup()
    return Markup('<text class="{}" x="{:.0f}" y="{:.0f}">{}</text>').format(css_class, x, y, _short(text))


def _node_svg(node: GraphNode, box: Box) -> Markup:
    top = box.y - box.height / 2
    return Markup(
        '<g class="node {}"><title>{}</title>'
        '<rect x="{:.0f}" y="{:.0f}" width="{:.0f}" height="{:.0f}" rx="{}"/>{}{}</g>'
    ).format(
        node.shape + " missed" * node.missed,
        printable(f"{node.label} {node.detail}"),
        box.x - box.width / 2,
        top,
        box.width,
        box.height,
        13 if node.shape == "round" else 4,
        _text_svg(node.label, box.x, top + 16, "label"),
        _text_svg(node.detail, box.x, top + 30, "detail"),
    )


def _edge_svg(edge: Edge, points: Sequence[Point], label_at: Point) -> Markup:
    (x, y), heading = points[0], 1
    path = f"M{x:.0f} {y:.0f}"
    for next_x, next_y in points[1:]:
        middle = (y + next_y) / 2
        path += f"C{x:.0f} {middle:.0f} {next_x:.0f} {middle:.0f} {next_x:.0f} {next_y:.0f}"
        x, y, heading = next_x, next_y, 1 if next_y > y else -1
    base = y - 6 * heading
    head = f"{x:.0f},{y:.0f} {x - 3.5:.1f},{base:.0f} {x + 3.5:.1f},{base:.0f}"
    return Markup('<g class="edge{}"><path d="{}"/><polygon points="{}"/>{}</g>').format(
        " missed" * edge.missed, path, head, _text_svg(edge.label, label_at[0], label_at[1] + 4, "label")
    )

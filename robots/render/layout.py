"""Top-to-bottom layered layout of a directed graph.

Nodes stand on even layers. Each edge owns a waypoint on every layer that it crosses, so that edges and
their labels keep clear of boxes. Unconnected parts are laid out alone and then set in rows.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

GAP = 14
LAYER_GAP = 14
LABEL_HEIGHT = 12
PART_GAP = 30
ROW_WIDTH = 1120  # What fits on a report page.
SWEEPS = 3
# Many long edges would need waypoints by the square of the graph's size; longer ones go straight.
MAX_WAYPOINTS = 41

Point = tuple[float, float]
Link = tuple[str, str, float]  # Source, target and the width of the label.


@dataclass(eq=False)
class Box:
    width: float
    height: float
    layer: int = 0
    x: float = 0.0  # Of the centre.
    y: float = 0.0
    layer_height: float = 0.0
    above: list["Box"] = field(default_factory=list, repr=False)
    below: list["Box"] = field(default_factory=list, repr=False)


@dataclass(frozen=True)
class GraphLayout:
    width: float
    height: float
    boxes: dict[str, Box]
    routes: list[tuple[list[Point], Point]]  # For each link, its points and the place of its label.


def lay_out(sizes: Mapping[str, tuple[float, float]], links: Sequence[Link]) -> GraphLayout:
    boxes = {name: Box(*size) for name, size in sizes.items()}
    _assign_layers(boxes, links)
    chains = [_chain(boxes[source], boxes[target], label_width) for source, target, label_width in links]
    left, top, width, height = float(GAP), float(GAP), 0.0, 0.0
    for part in _parts(list(boxes.values())):
        part_width, part_height = _arrange(part)
        if left > GAP and left + part_width > ROW_WIDTH:
            left, top = GAP, height + PART_GAP
        for box in part:
            box.x += left
            box.y += top
        width, height = max(width, left + part_width), max(height, top + part_height)
        left += part_width + PART_GAP
    return GraphLayout(width + GAP, height + GAP, boxes, [_route(chain) for chain in chains])


def _assign_layers(boxes: dict[str, Box], links: Sequence[Link]) -> None:
    """Longest paths, ignoring the edges that a depth-first search finds to close a cycle."""
    targets = defaultdict(list)
    for source, target, _ in links:
        targets[source].append(target)
    finished: dict[str, int] = {}
    seen = set()
    for root in boxes:
        stack = [] if root in seen else [(root, iter(targets[root]))]
        seen.add(root)
        while stack:
            unseen = next((name for name in stack[-1][1] if name not in seen), None)
            if unseen is None:
                finished[stack.pop()[0]] = len(finished)
            else:
                seen.add(unseen)
                stack.append((unseen, iter(targets[unseen])))
    for source in reversed(finished):
        for target in targets[source]:
            if finished[target] < finished[source]:
                boxes[target].layer = max(boxes[target].layer, boxes[source].layer + 2)


def _chain(source: Box, target: Box, label_width: float) -> list[Box]:
    """The boxes that an edge passes, from its source to its target."""
    step = 1 if target.layer >= source.layer else -1
    layers = range(source.layer + step, target.layer, step)
    if not 0 < len(layers) <= MAX_WAYPOINTS:
        layers = range(source.layer + step, source.layer + 2 * step, step)
    waypoints = [Box(0, LABEL_HEIGHT, layer) for layer in layers]
    waypoints[0].width = label_width
    chain = [source, *waypoints, target]
    for one, other in pairwise(chain):
        upper, lower = (one, other) if one.layer < other.layer else (other, one)
        upper.below.append(lower)
        lower.above.append(upper)
    return chain


def _parts(boxes: list[Box]) -> list[list[Box]]:
    parts, seen = [], set()
    for root in boxes:
        part, stack = [], [root]
        while stack:
            box = stack.pop()
            if box not in seen:
                seen.add(box)
                part.append(box)
                stack += reversed(box.below + box.above)
        if part:
            parts.append(part)
    return parts


def _arrange(part: list[Box]) -> tuple[float, float]:
    """Place one connected part with its top left corner at the origin, and return its size."""
    by_layer = defaultdict(list)
    for box in part:
        by_layer[box.layer].append(box)
    layers = [by_layer[layer] for layer in sorted(by_layer)]
    top = 0.0
    for layer in layers:
        height = max(box.height for box in layer)
        for box in layer:
            box.y = top + height / 2
            box.layer_height = height
        top += height + LAYER_GAP
    for _ in range(SWEEPS):
        for layer in layers:
            _spread(layer, [box.above for box in layer])
        for layer in reversed(layers):
            _spread(layer, [box.below for box in layer])
    left = min(box.x - box.width / 2 for box in part)
    for box in part:
        box.x -= left
    return max(box.x + box.width / 2 for box in part), top - LAYER_GAP


def _spread(layer: list[Box], neighbours: list[list[Box]]) -> None:
    """Move each box as near to its neighbours as it can get without touching the next one."""
    for box, near in zip(layer, neighbours, strict=True):
        if near:
            box.x = fmean(other.x for other in near)
    layer.sort(key=lambda box: box.x)
    offsets, edge = [], 0.0
    for box in layer:
        offsets.append(edge + box.width / 2)
        edge += box.width + GAP
    # Boxes that would overlap form a run, which shifts by the mean of what its members ask for.
    runs: list[tuple[float, int]] = []
    for box, offset in zip(layer, offsets, strict=True):
        total, count = box.x - offset, 1
        while runs and runs[-1][0] / runs[-1][1] > total / count:
            earlier_total, earlier_count = runs.pop()
            total, count = total + earlier_total, count + earlier_count
        runs.append((total, count))
    shifts = [total / count for total, count in runs for _ in range(count)]
    for box, offset, shift in zip(layer, offsets, shifts, strict=True):
        box.x = offset + shift


def _port(box: Box, towards: Box, lean: float) -> Point:
    """Where an edge meets a box. `lean` keeps an upward edge off the downward one beside it."""
    reach = box.width / 3
    x = box.x + min(max((towards.x - box.x) / 3 + lean, -reach), reach)
    return x, box.y + (box.height if towards.y > box.y else -box.height) / 2


def _passage(waypoint: Box, downwards: bool) -> list[Point]:
    """Straight past the boxes of a layer, so that no curve cuts their corners."""
    reach = (waypoint.layer_height - LABEL_HEIGHT) / (2 if downwards else -2)
    return [(waypoint.x, waypoint.y + offset) for offset in ((-reach, reach) if reach else (0,))]


def _route(chain: list[Box]) -> tuple[list[Point], Point]:
    source, *waypoints, target = chain
    downwards = target.layer > source.layer
    lean = 0 if downwards else GAP
    points = [
        _port(source, waypoints[0], -lean if source is target else lean),
        *(point for box in waypoints for point in _passage(box, downwards)),
        _port(target, waypoints[-1], lean),
    ]
    return points, (waypoints[0].x, waypoints[0].y)

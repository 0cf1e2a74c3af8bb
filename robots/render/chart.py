"""Line charts as inline SVG. They need no script and take their colours from the page's style sheet.

Only the lines stretch with the page. Text keeps its size, so it can be read on a phone.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import msgspec
from markupsafe import Markup, escape

from robots.render.ruler import Ruler
from robots.render.text import printable

# The grid that points are rounded to, which is finer than the pixels of any chart.
WIDTH, HEIGHT = 2000, 600
COLOURS = 8  # As many as page.css defines.
_MAX_STEPS = 5
_CHAR_PX = 7
_GUIDE = '<line class="guide" x2="100%" y1="{0:.1%}" y2="{0:.1%}"/><text x="-6" y="{0:.1%}" dy="4">{1}</text>'


@dataclass(frozen=True)
class Line:
    """A series of (x, y) points. A y of None leaves a gap; an empty label stays out of the legend."""

    label: str
    points: Sequence[tuple[float, float | None]]
    dots: bool = False
    stroke: bool = True
    dashed: bool = False
    colour: int | None = None  # By default, its place among the lines.
    is_guide: bool = False  # Drawn from end to end, with no values to read along it.


def _figure(value: float) -> str:
    if abs(value) >= 1e6:
        for size, sign in ((1e15, ""), (1e12, "T"), (1e9, "G"), (1e6, "M")):
            if abs(value) >= size:
                return f"{value / size:.5g}{sign}" if sign else f"{value:.3g}"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _step(low: float, high: float) -> float:
    """The round distance between ticks."""
    least = (high - low) / _MAX_STEPS
    power: float = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * (1 - 1e-9))


def _ticks(low: float, high: float) -> list[float]:
    step = _step(low, high)
    return [n * step for n in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]


def _widened(low: float, high: float) -> tuple[float, float]:
    """A range with some length, which a float can hold whatever a server's gauge said."""
    low, high = max(low, -1e300), min(high, 1e300)
    return (low, high) if high - low > 1e-300 else (low, low + max(abs(low), 1))


def _y_range(heights: Sequence[float]) -> tuple[float, float]:
    low, high = _widened(min(0, min(heights)), max(0, max(heights)))
    step = _step(low, high)
    return math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step


def _paths(
    line: Line, colour: int, x_range: tuple[float, float], y_range: tuple[float, float]
) -> Iterator[str]:
    (left, right), (low, high) = x_range, y_range
    x_scale, y_scale = WIDTH / (right - left), HEIGHT / (high - low)
    # Each unbroken stretch as its start and the moves from there, which are short to write.
    stretches: list[list[str]] = []
    dots, is_broken, last_x, last_y = [], True, 0, 0
    for x, y in line.points:
        if y is None:
            is_broken = True
            continue
        at_x, at_y = round((x - left) * x_scale), round((high - y) * y_scale)
        if is_broken:
            stretches.append([f"M{at_x} {at_y}"])
        else:
            stretches[-1].append(f"{at_x - last_x} {at_y - last_y}")
        if line.dots:
            dots.append(f"M{at_x} {at_y}h.01")
        is_broken, last_x, last_y = False, at_x, at_y
    joined = [f"{start}l{' '.join(moves)}" for start, *moves in stretches if moves and line.stroke]
    # A lone point makes no line, so it needs a dot to be seen.
    lone = [f"{each[0]}h.01" for each in stretches if len(each) == 1 and not line.dots]
    for kind, parts in (("dashed" if line.dashed else "line", joined), ("dots", dots), ("lone", lone)):
        if parts:
            yield f'<path class="series {kind} color-{colour}" d="{"".join(parts)}"/>'


def _rounded(value: float | None) -> float | None:
    if value is None:
        return None
    rounded = round(value) if 1000 <= abs(value) < 1e15 else float(f"{value:.4g}")
    return int(rounded) if abs(rounded) < 1e15 and rounded % 1 == 0 else rounded


def _values(lines: Sequence[tuple[Line, int]], ruler: Ruler) -> Markup:
    """For the page's script: each line's height at each stop of the ruler."""
    series = []
    for line, colour in lines:
        if ruler.stops and not line.is_guide:
            heights = dict(line.points)
            read = [heights.get(x) for x in ruler.stops]
            rounded = {value: _rounded(value) for value in set(read)}
            series.append((printable(line.label), colour, [rounded[value] for value in read]))
    if not series:
        return Markup()
    return Markup(' data-ruler="{}" data-values="{}"').format(ruler.id, msgspec.json.encode(series).decode())


def _own_ruler(lines: Sequence[Line], write: Callable[[float], str], ticks: Sequence[float] | None) -> Ruler:
    xs = [*(x for line in lines for x, _ in line.points), *(ticks or ())]
    span = _widened(min(xs), max(xs))
    return Ruler("", span, {x: write(x) for x in ticks or _ticks(*span)})


def line_chart(
    lines: Sequence[Line],
    x_title: str = "",
    y_title: str = "",
    y_range: tuple[float, float] | None = None,
    x_format: Callable[[float], str] | None = None,
    x_ticks: Sequence[float] | None = None,
    ruler: Ruler | None = None,
) -> Markup:
    """A legend and a chart. Without `y_range`, the y axis includes zero.

    A `ruler` takes the place of `x_format` and `x_ticks`, and the page must hold its definitions.
    """
    heights = [y for line in lines for _, y in line.points if y is not None]
    if not heights:
        return Markup('<p class="muted">No data.</p>')
    ruler = ruler or _own_ruler(lines, x_format or _figure, x_ticks)
    low, high = _widened(*y_range) if y_range else _y_range(heights)
    coloured = [(line, (n if line.colour is None else line.colour) % COLOURS) for n, line in enumerate(lines)]
    ticks = {(high - y) / (high - low): _figure(y) for y in _ticks(low, high)}
    legend = [f'<span class="axis-title">{escape(printable(y_title))}</span>'] * bool(y_title)
    legend += [
        f'<span class="color-{colour}{" dashed" * line.dashed}"><i></i>{escape(printable(line.label))}</span>'
        for line, colour in coloured
        if line.label
    ]
    guides = "".join(_GUIDE.format(*tick) for tick in ticks.items())
    paths = "".join(path for each in coloured for path in _paths(*each, ruler.span, (low, high)))
    gutter_px = 8 + _CHAR_PX * max(4, *map(len, ticks.values()))
    return Markup(
        f'<div class="legend">{"".join(legend)}</div>'
        f'<div class="chart" style="--gutter: {gutter_px}px"{_values(coloured, ruler)}>'
        f'<svg aria-hidden="true"><g text-anchor="end">{guides}</g>{ruler.drawing}'
        f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" preserveAspectRatio="none" overflow="visible">{paths}</svg>'
        "</svg></div>" + f'<div class="axis-title">{escape(printable(x_title))}</div>' * bool(x_title)
    )

"""Line charts as inline SVG. They carry no script and take their colours from the page's style sheet."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pygal
from markupsafe import Markup

from robots.render.text import printable

# pygal leaves an import hook for its maps that has no `find_spec`, on which pytest's importer fails.
sys.meta_path[:] = [hook for hook in sys.meta_path if not isinstance(hook, pygal.PluginImportFixer)]

WIDTH, HEIGHT = 560, 210
COLOURS = 8  # As many as page.css defines.


@dataclass(frozen=True)
class Line:
    """A series of (x, y) points. A y of None leaves a gap; an empty label stays out of the legend."""

    label: str
    points: Sequence[tuple[float, float | None]]
    dots: bool = False
    stroke: bool = True
    dashed: bool = False


def _figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _restyle(root: Any, lines: Sequence[Line]) -> Any:
    """Leave only the drawing: the page's own style sheet serves every chart on it."""
    root.attrib.pop("id")
    for child in list(root):
        if child.tag not in ("g", "text"):
            root.remove(child)
    for index, line in enumerate(lines):
        for group in root.iter("g"):
            if f"serie-{index}" in group.get("class", "").split():
                group.set("class", f"series color-{index % COLOURS}" + " dashed" * line.dashed)
    return root


def line_chart(
    lines: Sequence[Line],
    x_title: str = "",
    y_title: str = "",
    y_range: tuple[float, float] | None = None,
    x_format: Callable[[float], str] | None = None,
    x_ticks: Sequence[float] | None = None,
    x_range: tuple[float, float] | None = None,
) -> Markup:
    """A legend and a chart. Without `y_range`, the y axis includes zero."""
    heights = [y for line in lines for _, y in line.points if y is not None]
    if not heights:
        return Markup('<p class="muted">No data.</p>')
    chart = pygal.XY(
        width=WIDTH,
        height=HEIGHT,
        margin=10,
        margin_right=24,
        css=[],
        js=[],
        style=pygal.style.Style(label_font_size=12, major_label_font_size=12, title_font_size=12),
        show_legend=False,
        allow_interruptions=True,
        range=y_range or (min(0, *heights), max(0, *heights) * 1.05 or 1),
        min_scale=3,
        max_scale=7,
        truncate_label=-1,
        x_title=printable(x_title) or None,
        y_title=printable(y_title) or None,
        x_labels=x_ticks,
        xrange=x_range,
        x_value_formatter=x_format or _figure,
        value_formatter=_figure,
    )
    for line in lines:
        # A lone point makes no line, so it needs a dot to be seen.
        lone = sum(y is not None for _, y in line.points) == 1
        chart.add("", list(line.points), show_dots=line.dots or lone, stroke=line.stroke, dots_size=3)
    chart.add_xml_filter(lambda root: _restyle(root, lines))
    legend = Markup("").join(
        Markup('<span class="color-{}"><i></i>{}</span>').format(index % COLOURS, printable(line.label))
        for index, line in enumerate(lines)
        if line.label
    )
    drawing = chart.render().decode()
    return Markup('<div class="legend">{}</div>{}').format(legend, Markup(drawing[drawing.index("<svg") :]))

"""The x axis of charts: its ticks, the places at which values are read, and what is marked along it.

A page holds a ruler's marks once, however many charts show them.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from markupsafe import Markup

from robots.render.text import printable

# More ticks than this would touch on a phone, where every other one is then hidden.
MAX_NARROW_TICKS = 5
# More lines than this would hide the data, so they shrink to notches.
MAX_FULL_LINES = 12
# In percent of the width. A character of a label takes this much on a phone.
_CHAR_WIDTH = 2.4
_LEAST_WIDTH = 0.4
_STRIP_PX = 3  # Strips lie above the plot, clear of its lines, and labels above them.


@dataclass(frozen=True)
class Style:
    """A `band` shades its time, a `strip` runs along the top, and a `line` stands at its start."""

    name: str
    shape: Literal["band", "strip", "line"]
    tone: Literal["grey", "red", "amber", "purple"]
    rank: int  # Where labels would touch, that of the lowest rank is written.


@dataclass(frozen=True)
class Mark:
    style: Style
    start: float
    end: float
    text: str
    label: str = ""  # On the chart, in place of the style's name.


@dataclass(frozen=True)
class Ruler:
    id: str
    span: tuple[float, float]
    ticks: Mapping[float, str]
    stops: Mapping[float, str] = field(default_factory=dict)
    marks: Sequence[Mark] = ()

    def share(self, x: float) -> float:
        """How far along the axis."""
        low, high = self.span
        return min(max((x - low) / (high - low), 0.0), 1.0)

    @cached_property
    def drawing(self) -> Markup:
        """What each chart has of it."""
        crowded = len(self.ticks) > MAX_NARROW_TICKS
        ticks = Markup("").join(
            Markup('<text x="{:.1%}" y="100%" dy="17"{}>{}</text>').format(
                self.share(x), Markup(' class="minor"') * (crowded and index % 2), printable(label)
            )
            for index, (x, label) in enumerate(self.ticks.items())
        )
        marks = Markup('<use href="#{}-marks"/>').format(self.id) * bool(self.marks)
        return Markup('{}<g text-anchor="middle">{}</g>').format(marks, ticks)

    @property
    def definitions(self) -> Markup:
        """What the page needs once."""
        told = {
            "places": [round(self.share(x), 6) for x in self.stops],
            "labels": [printable(label) for label in self.stops.values()],
            "marks": [
                (round(self.share(m.start), 6), round(self.share(m.end), 6), m.style.tone, printable(m.text))
                for m in self._by_rank()
            ],
        }
        return Markup(
            '<svg class="definitions" id="{0}" data-ruler="{1}" aria-hidden="true">'
            '<defs><g id="{0}-marks">{2}</g></defs></svg>'
        ).format(self.id, json.dumps(told), Markup("").join([*self._shapes(), *self._labels()]))

    @property
    def key(self) -> Markup:
        entries = Markup("").join(
            Markup('<span class="{0.shape} mark-{0.tone}"><i></i>{0.name}</span>').format(style)
            for style in self._styles()
        )
        return entries and Markup('<div class="legend key">{}</div>').format(entries)

    def _by_rank(self) -> list[Mark]:
        return sorted(self.marks, key=lambda mark: mark.style.rank)

    def _styles(self) -> list[Style]:
        return list(dict.fromkeys(mark.style for mark in self._by_rank()))

    def _spans(self, style: Style) -> list[tuple[float, float]]:
        """In percent. Those that touch are joined, so that many do not add up to a dark wall."""
        spans: list[tuple[float, float]] = []
        for mark in sorted((each for each in self.marks if each.style == style), key=lambda each: each.start):
            left = 100 * self.share(mark.start)
            right = max(100 * self.share(mark.end), left + _LEAST_WIDTH)
            if style.shape == "line":
                right = left
            if spans and left <= spans[-1][1] + _LEAST_WIDTH:
                earlier = spans.pop()
                left, right = earlier[0], earlier[1] if style.shape == "line" else max(earlier[1], right)
            spans.append((left, right))
        return spans

    def _shapes(self) -> Iterator[Markup]:
        rect = Markup('<rect class="mark-{} mark-{}" x="{:.2f}%" width="{:.2f}%" y="{}" height="{}"/>')
        line = Markup('<line class="mark-{0} mark-{1}" x1="{2:.2f}%" x2="{2:.2f}%" y1="{3}" y2="100%"/>')
        lane, bands = 1, sum(mark.style.shape == "band" for mark in self.marks)
        for style in self._styles():
            spans = self._spans(style)
            few = (bands if style.shape == "band" else len(spans)) <= MAX_FULL_LINES
            for left, right in spans:
                if style.shape == "strip":
                    yield rect.format(
                        "strip", style.tone, left, right - left, -1 - lane * _STRIP_PX, _STRIP_PX
                    )
                elif style.shape == "band":
                    yield rect.format("band", style.tone, left, right - left, 0, "100%")
                if style.shape != "strip" and left:
                    kind = "line" if style.shape == "line" and few else "edge"
                    yield line.format(kind, style.tone, left, 0 if few else "95%")
            lane += style.shape == "strip"

    def _labels(self) -> Iterator[Markup]:
        taken: list[tuple[float, float]] = []
        for mark in self._by_rank():
            label = printable(mark.label or mark.style.name)
            at, width = 100 * self.share(mark.start), _CHAR_WIDTH * (len(label) + 1)
            anchor, left = ("start", at) if at + width <= 104 else ("end", at - width)
            if all(left >= right or left + width <= start for start, right in taken):
                taken.append((left, left + width))
                yield Markup(
                    '<text class="mark-label mark-{}" x="{:.2f}%" y="-10" text-anchor="{}">{}</text>'
                ).format(mark.style.tone, at, anchor, label)

import csv
import itertools
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robots.render.chart import Line, line_chart
from robots.render.graph import Edge, Graph, GraphNode
from robots.render.layout import lay_out
from robots.render.page import render_page
from robots.render.ruler import Mark, Ruler, Style
from robots.render.sheet import csv_text
from robots.render.terminal import console, table
from robots.render.text import markdown_text, printable

MARKUP = '"]--><script>&amp;\x00'


def test_controls_are_spelled_out_and_other_scripts_are_kept():
    assert printable("商店\x1b[0m\n\u202e\ud800") == "商店\\x1b[0m\\n\\u202e\\ud800"
    assert printable("abcdef", 4) == "abc…"


def test_markdown_makes_no_link_tag_or_cell():
    assert markdown_text("![a](http://b) <i>|") == r"\!\[a\](http\://b) \<i\>\|"


def test_the_terminal_takes_nothing_for_markup(capsys):
    console().print(table(["[red]name"], [["[/bold] :smile: \x1b[2J"]]))
    out = capsys.readouterr().out
    assert "[red]name" in out and "[/bold] :smile: \\x1b[2J" in out


def test_a_sheet_holds_no_formula_and_keeps_negative_numbers():
    text = csv_text(["=a"], [["=1+1", " @x", "-2+3", "\t=1", -2.5, None, "a,b"]])
    rows = [["'=a"], ["'=1+1", "' @x", "'-2+3", "\\t=1", "-2.5", "", "a,b"]]
    assert list(csv.reader(text.splitlines())) == rows


def test_a_page_escapes_its_values(tmp_path):
    template = tmp_path / "mine.html"
    template.write_text('{% extends "page.html" %}{% block body %}{{ text }}{% endblock %}')
    assert "&lt;script&gt;&amp;amp;\\x00" in render_page(template, text=MARKUP)


@pytest.mark.parametrize(
    "points",
    [
        [(0, 1), (1, None), (2, 3), (3, 4)],
        [(5, 0)],
        [(0, 0), (1, 0)],
        [(0, -2), (1, 1e12)],
        [(0, -1e308), (1, 1e308)],
        [(0, 5e-324)],
    ],
)
def test_a_chart_is_one_scriptless_drawing(points):
    chart = ElementTree.fromstring(f"<div>{line_chart([Line(MARKUP, points)], MARKUP, MARKUP)}</div>")
    assert not chart.findall(".//{*}script")
    assert "".join(chart.itertext()).count(printable(MARKUP)) == 3
    assert chart.findall(".//path")


def test_a_line_is_drawn_to_scale_and_broken_at_gaps():
    points = [(0, 0), (1, 10), (2, None), (3, 5), (4, None), (5, 10)]
    chart = ElementTree.fromstring(f"<div>{line_chart([Line('', points)])}</div>")
    assert chart.find(".//svg/svg").get("viewBox") == "0 0 2000 600"
    assert [path.get("d") for path in chart.iter("path")] == ["M0 600l400 -600", "M1200 300h.01M2000 0h.01"]


def test_hundreds_of_marks_are_joined_and_their_labels_keep_apart():
    storm = Style("storm", "band", "purple", 0)
    marks = [Mark(storm, at, at + 2, MARKUP) for at in range(500)]
    drawn = ElementTree.fromstring(Ruler("time", (0, 1000), {}, marks=marks).definitions)
    assert [(rect.get("x"), rect.get("width")[:2]) for rect in drawn.iter("rect")] == [("0.00%", "50")]
    places = [float(text.get("x").rstrip("%")) for text in drawn.iter("text")]
    assert len(places) > 1 and all(right - left > 12 for left, right in itertools.pairwise(places))


def test_a_chart_without_points_says_so():
    assert "No data" in line_chart([Line("empty", [(0, None)])])


def test_graph_labels_stay_text():
    graph = Graph(
        [GraphNode(MARKUP, MARKUP), GraphNode("end", "b", missed=True)],
        [Edge(MARKUP, "end", MARKUP), Edge("end", "?")],
    )
    texts = [text.text for text in ElementTree.fromstring(graph.svg()).findall(".//{*}text")]
    assert texts == [printable(MARKUP), printable(MARKUP), "b"]
    label = "#34;#93;--#62;#60;script#62;#38;amp#59;#92;x00"
    assert graph.mermaid().splitlines()[1:4] == [
        f'  n0["{label}"]',
        '  n1["b"]:::missed',
        f'  n0 -->|"{label}"| n1',
    ]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from("abcdefgh"), st.sampled_from("abcdefgh"), st.just(30.0)), max_size=16)
)
def test_boxes_never_overlap_or_leave_the_drawing(links):
    layout = lay_out(dict.fromkeys("abcdefgh", (200.0, 30.0)), links)
    for one, other in itertools.combinations(layout.boxes.values(), 2):
        assert abs(one.x - other.x) >= 200 or abs(one.y - other.y) >= 30
    for box in layout.boxes.values():
        assert 100 <= box.x <= layout.width - 100 and 15 <= box.y <= layout.height - 15
    for (source, target, _), (points, _) in zip(links, layout.routes, strict=True):
        assert abs(points[0][1] - layout.boxes[source].y) == abs(points[-1][1] - layout.boxes[target].y) == 15


def test_a_long_chain_runs_downwards_without_recursion():
    names = [str(number) for number in range(2000)]
    links = [(one, other, 0.0) for one, other in itertools.pairwise(names)] + [(names[-1], names[0], 0.0)]
    heights = [box.y for box in lay_out(dict.fromkeys(names, (50.0, 20.0)), links).boxes.values()]
    assert heights == sorted(set(heights))

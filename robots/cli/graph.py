"""`sparring graph`."""

from pathlib import Path
from typing import Annotated

import typer

from robots.cli import options
from robots.files import Problems, write_atomic
from robots.files.disk import writing


def command(
    scenario: options.Scenario = None,
    settings: options.Settings = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write to a file: .svg is a picture, .md a Mermaid block."),
    ] = None,
) -> None:
    """Draw a scenario's states and paths, or a file of behaviour trees, as a Mermaid flowchart."""
    from robots.ai.graph import is_tree_file, tree_graph
    from robots.files import load_yaml
    from robots.reports.coverage import outline_graph
    from robots.scenario import load_scenario
    from robots.scenario.finding import find_scenario

    path = find_scenario(scenario)
    if is_tree_file(load_yaml(path, Problems())):
        graph = tree_graph(path)
    else:
        graph = outline_graph(load_scenario(path, settings=settings or []).outline)
    if out is None:
        typer.echo(graph.mermaid().rstrip())
        return
    drawing = graph.svg() if out.suffix.lower() == ".svg" else graph.mermaid().rstrip()
    with writing(out):
        write_atomic(out, f"```mermaid\n{drawing}\n```\n" if out.suffix.lower() == ".md" else f"{drawing}\n")

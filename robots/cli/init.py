"""`sparring init`."""

import shlex
from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer


class Template(StrEnum):
    EMBEDDED = "embedded"
    PROTOBUF = "protobuf"
    WEBSOCKET = "websocket"
    REALTIME = "realtime"


def command(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to write it.")] = Path(),
    template: Annotated[
        Template,
        typer.Option(
            case_sensitive=False,
            help="The embedded game, protobuf over TCP, JSON over WebSocket, or real-time streams.",
        ),
    ] = Template.EMBEDDED,
) -> None:
    """Write a small commented project to start from, with JSON Schemas for your editor.

    No file is ever overwritten.
    """
    from robots.scenario.new_project import write_project

    for path in write_project(template, folder):
        typer.echo(f"Wrote {path}")
    scenario = shlex.quote(str(folder / "scenario.yaml"))
    typer.echo("\nNext:")
    if template is Template.PROTOBUF and not find_spec("grpc_tools"):
        typer.echo("  install Sparring's `protobuf` extra")
    if template not in (Template.EMBEDDED, Template.REALTIME):
        typer.echo(f"  describe your server in {scenario}")
    for step in ("check", "trace", "run"):
        typer.echo(f"  sparring {step} {scenario}")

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
        Template | None,
        typer.Option(
            case_sensitive=False,
            help="The embedded game (default), protobuf over TCP, JSON over WebSocket, or streams.",
        ),
    ] = None,
    captures: Annotated[
        list[Path] | None,
        typer.Option(
            "--from",
            metavar="FILE",
            help="Learn the project from real players: a capture, pcap, pcapng or HAR file. May be repeated.",
        ),
    ] = None,
    server: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="With --from, the game's server among all that was recorded."),
    ] = None,
    protocol: Annotated[
        Path | None,
        typer.Option(metavar="SCENARIO", help="With --from, take the protocol and plug-ins from a scenario."),
    ] = None,
) -> None:
    """Write a small commented project to start from, with JSON Schemas for your editor.

    No file is ever overwritten.
    """
    from robots.files import InputError, Location
    from robots.scenario.new_project import template_files, write_project

    if captures and template:
        raise InputError.at(Location("--template"), "does not go with --from, which writes its own project.")
    if not captures and (server or protocol):
        raise InputError.at(Location("--server" if server else "--protocol"), "needs --from FILE.")
    if captures:
        written = _from_captures(folder, captures, server, protocol)
    else:
        written = write_project(template_files(template or Template.EMBEDDED), folder)
    for path in written:
        typer.echo(f"Wrote {path}")
    scenario = shlex.quote(str(folder / "scenario.yaml"))
    typer.echo("\nNext:")
    if template is Template.PROTOBUF and not find_spec("grpc_tools"):
        typer.echo("  install Sparring's `protobuf` extra")
    if template in (Template.PROTOBUF, Template.WEBSOCKET):
        typer.echo(f"  describe your server in {scenario}")
    for step in ("check", "trace", "run"):
        typer.echo(f"  sparring {step} {scenario}")


def _from_captures(
    folder: Path, captures: list[Path], server: str | None, protocol: Path | None
) -> list[Path]:
    from robots.recording.project.contents import project_from
    from robots.render.text import printable
    from robots.scenario.new_project import refuse_existing, write_project

    # Before the work, which takes a minute for a large capture.
    refuse_existing(folder, ["scenario.yaml"])
    project = project_from(captures, server, protocol)
    written = write_project(project.files, folder, project.private)
    typer.echo(project.summary)
    for title, items in project.lists.items():
        typer.echo(f"\n{title}:")
        for item in items:
            typer.echo(f"  - {printable(item)}")
    typer.echo()
    return written

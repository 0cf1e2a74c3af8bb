"""The `sparring-server` command."""

import sys

import typer

from robots.files.problems import InputError
from robots.render.text import printable
from server_stub import simulate, watch
from server_stub.cli import serve

EXIT_BAD_INPUT = 2

app = typer.Typer(
    help="The embedded game: its server, its simulator and its replay viewer.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("serve")(serve.command)
app.command("simulate")(simulate.command)
app.command("watch")(watch.command)


def main() -> None:
    try:
        app(prog_name="sparring-server")
    except InputError as error:
        for problem in error.problems:
            typer.echo(printable(problem), err=True)
        sys.exit(EXIT_BAD_INPUT)

"""The `sparring` command. Each subcommand is the function `command` in the module of its name."""

import io
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from robots.files.problems import InputError
from robots.render.text import printable
from robots.system.compiled import why_pure
from robots.system.streams import outlive_readers

EXIT_BAD_INPUT = 2
EXIT_OWN_FAULT = 4

COMMANDS = {
    "run": "Put robots on a server and give a verdict.",
    "soak": "Run for long, and look for leaks, drift, stalls and stuck robots.",
    "capacity": "Find the most players that still meet the thresholds.",
    "check": "Find every mistake in a scenario without connecting.",
    "trace": "Follow one robot, row by row, with its traffic.",
    "graph": "Draw states and paths, or a behaviour tree, as Mermaid.",
    "record": "Record real clients through a proxy, to make a project from.",
    "init": "Write a small project to start from.",
    "report": "Rebuild a run's report, or show the trend over many runs.",
    "compare": "Compare two runs, and fail on a regression.",
    "tune": "Calibrate bot levels to a target win rate.",
    "audit": "Check the win rates that a ladder really gave.",
}


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        reason = why_pure()
        typer.echo(f"sparring {version('sparring')} ({f'pure Python: {reason}' if reason else 'compiled'})")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Robot players for game servers: load runs, soak tests and bot-difficulty tuning."""


def _listed_only() -> None:
    """Stands in the help for a command that was not asked for."""


def build_app(chosen: str | None) -> typer.Typer:
    """The command line, with only the `chosen` command imported."""
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    for name, summary in COMMANDS.items():
        command = import_module(f"{__name__}.{name}").command if name == chosen else _listed_only
        app.command(name, short_help=summary)(command)
    return app


def main(argv: Sequence[str] | None = None) -> None:
    """Run a command and exit with its code."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    chosen = next((argument for argument in arguments if argument in COMMANDS), None)
    outlive_readers()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal's encoding lacks must not cost a run its verdict.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build_app(chosen)(arguments, prog_name="sparring")
    except InputError as error:
        for problem in error.problems:
            typer.echo(printable(problem), err=True)
        sys.exit(EXIT_BAD_INPUT)
    except Exception:
        traceback.print_exc()
        typer.echo("This is a fault in Sparring, not in your server or your files.", err=True)
        sys.exit(EXIT_OWN_FAULT)

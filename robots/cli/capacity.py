"""`sparring capacity`."""

from typing import TYPE_CHECKING, Annotated

import typer

from robots.cli import options

if TYPE_CHECKING:
    from robots.runs.command import RunOptions


@options.with_run_options
def command(
    request: "RunOptions",
    max_users: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Search no higher than this.")
    ] = None,
) -> None:
    """Find the most players that still meet the thresholds.

    Each step is a whole run that holds its load for -t. The search starts at -u robots, doubles until a
    step does not pass, and then narrows the gap. The exit code is 3 if the generator gave out first.
    """
    from robots.runs.capacity import find_capacity

    raise typer.Exit(find_capacity(request, max_users))

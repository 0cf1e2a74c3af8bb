"""`sparring compare`."""

from pathlib import Path
from typing import Annotated

import typer

from robots.cli import options


def command(
    baseline: Annotated[Path, typer.Argument(metavar="A", help="The folder of the earlier run.")],
    new: Annotated[Path, typer.Argument(metavar="B", help="The folder of the run to check against it.")],
    tolerance: options.Tolerance = None,
) -> None:
    """Say whether run B is worse than run A by more than noise.

    Exits with 1 on a regression, and with 3 if either run is invalid or incomplete. Warns if the scenario or
    the load differed.
    """
    from robots.metrics.folder import load_run
    from robots.metrics.run import EXIT_CODES
    from robots.reports.terminal import print_comparison
    from robots.verdict.compare import compare

    share = options.tolerance(tolerance)
    comparison = compare(load_run(baseline), load_run(new), share)
    print_comparison(comparison)
    raise typer.Exit(EXIT_CODES[comparison.verdict])

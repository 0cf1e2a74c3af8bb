"""The arguments that several commands share. Those that Locust has keep its spelling."""

import inspect
import math
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from robots.files.durations import flag_duration
from robots.files.problems import InputError, Location, quote
from robots.system.limits import usable_cores
from robots.system.ports import LOOPBACK

if TYPE_CHECKING:
    from robots.runs.command import RunOptions

LOCUST_PORT = 5557
# More than any machine has cores: a typing mistake would otherwise start that many interpreters.
MAX_PROCESSES = 256


def period(flag: str, text: str) -> float:
    if not (seconds := flag_duration(flag, text)):
        raise InputError.at(Location(flag), "give a time above 0.")
    return seconds


def _rate(per_s: float | None) -> float | None:
    if per_s is not None and not 0 < per_s < math.inf:
        raise InputError.at(Location("--spawn-rate"), "must be a number above 0.")
    return per_s


def _processes(count: int) -> int:
    if count != -1 and not 1 <= count <= MAX_PROCESSES:
        raise InputError.at(
            Location("--processes"), f"must be from 1 to {MAX_PROCESSES}, or -1 for one a core."
        )
    return usable_cores() if count == -1 else count


Scenario = Annotated[
    str | None,
    typer.Argument(
        metavar="SCENARIO",
        help="A scenario file, its folder, or starter:NAME. By default the starter, on the embedded server.",
        show_default=False,
    ),
]
Host = Annotated[
    str | None,
    typer.Option(
        "--host", "-H", metavar="URL", help="The server to play on, in place of `url` and `launch`."
    ),
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Change a dotted scenario key or a var. May be repeated."
    ),
]
RunTime = Annotated[
    float | None,
    typer.Option(
        "--run-time", "-t", parser=partial(period, "--run-time"), metavar="TIME", help="Such as 30s or 1h30m."
    ),
]
Seed = Annotated[
    int | None, typer.Option(min=0, max=2**63 - 1, metavar="N", help="Repeat an earlier run's choices.")
]
Baseline = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Fail on a regression from this earlier run.")
]
Tolerance = Annotated[
    str | None,
    typer.Option(metavar="PERCENT", help="How much worse than the baseline a figure may be. Default: 20%."),
]


def tolerance(text: str | None) -> float:
    from robots.verdict.compare import TOLERANCE

    if text is None:
        return TOLERANCE
    # The sign is required, because 0.5 could mean a half or half a percent.
    match = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) *%", text.strip())
    if not match:
        raise InputError.at(Location("--tolerance"), f"{quote(text)} is not a percentage. Write it like 20%.")
    return float(match[1]) / 100


def _run_options(
    scenario: Scenario = None,
    host: Host = None,
    users: Annotated[
        int | None, typer.Option("--users", "-u", min=1, metavar="N", help="How many robots play.")
    ] = None,
    spawn_rate: Annotated[
        float | None,
        typer.Option("--spawn-rate", "-r", callback=_rate, metavar="N", help="Robots started a second."),
    ] = None,
    run_time: RunTime = None,
    seed: Seed = None,
    processes: Annotated[
        int,
        typer.Option(
            callback=_processes, metavar="N", help="Load processes on this machine; -1 for one a core."
        ),
    ] = 1,
    settings: Settings = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder for results. Default: runs/NAME-TIME.")
    ] = None,
    master: Annotated[
        bool, typer.Option("--master", help="Let workers on other machines play the robots.")
    ] = False,
    expect_workers: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="With --master: the workers to wait for. Default: 1."),
    ] = None,
    expect_workers_max_wait: Annotated[
        int,
        typer.Option(
            min=0, metavar="SECONDS", help="With --master: how long to wait for them; 0 is for ever."
        ),
    ] = 0,
    master_bind_host: Annotated[
        str,
        typer.Option(
            metavar="IP", help="With --master: the address to listen on. Beyond loopback, set SPARRING_TOKEN."
        ),
    ] = LOOPBACK,
    master_bind_port: Annotated[
        int, typer.Option(min=1, max=65_535, metavar="PORT", help="With --master: the port to listen on.")
    ] = LOCUST_PORT,
    prometheus_port: Annotated[
        int | None,
        typer.Option(min=1, max=65_535, metavar="PORT", help="Serve live metrics at /metrics on this port."),
    ] = None,
    prometheus_host: Annotated[
        str | None,
        typer.Option(
            metavar="IP", help=f"With --prometheus-port: the address to listen on. Default: {LOOPBACK}."
        ),
    ] = None,
) -> "RunOptions":
    from robots.cluster.start import Placement
    from robots.runs.command import RunOptions

    placement, address = Placement(processes), (master_bind_host, master_bind_port)
    if master:
        placement = Placement(processes, expect_workers or 1, *address, expect_workers_max_wait or math.inf)
    elif expect_workers or address != (LOOPBACK, LOCUST_PORT):
        raise InputError.at(Location("--master"), "is needed to wait or listen for workers.")
    return RunOptions(
        scenario,
        host,
        users,
        spawn_rate,
        run_time,
        seed,
        settings or (),
        out,
        placement,
        prometheus_host,
        prometheus_port,
    )


def with_run_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the flags that every kind of run has, in place of the command's first parameter."""
    shared = inspect.signature(_run_options).parameters
    parameters = [*shared.values(), *list(inspect.signature(command).parameters.values())[1:]]

    def with_flags(**flags: Any) -> None:
        command(_run_options(**{name: flags.pop(name) for name in shared}), **flags)

    with_flags.__doc__ = command.__doc__
    with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return with_flags

"""The arguments that several commands share. Those that Locust has keep its spelling."""

import math
import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from robots.files.durations import flag_duration
from robots.files.problems import InputError, Location, quote
from robots.system.limits import usable_cores
from robots.system.ports import LOOPBACK

if TYPE_CHECKING:
    from robots.cluster.start import Placement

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
Users = Annotated[int | None, typer.Option("--users", "-u", min=1, metavar="N", help="How many robots play.")]
SpawnRate = Annotated[
    float | None,
    typer.Option("--spawn-rate", "-r", callback=_rate, metavar="N", help="Robots started a second."),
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
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The folder for results. Default: runs/NAME-TIME.")
]
Baseline = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Fail on a regression from this earlier run.")
]
Tolerance = Annotated[
    str | None,
    typer.Option(metavar="PERCENT", help="How much worse than the baseline a figure may be. Default: 20%."),
]
Processes = Annotated[
    int,
    typer.Option(callback=_processes, metavar="N", help="Load processes on this machine; -1 for one a core."),
]
Master = Annotated[bool, typer.Option("--master", help="Let workers on other machines play the robots.")]
ExpectWorkers = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="With --master: the workers to wait for. Default: 1.")
]
ExpectWorkersMaxWait = Annotated[
    int,
    typer.Option(min=0, metavar="SECONDS", help="With --master: how long to wait for them; 0 is for ever."),
]
MasterBindHost = Annotated[str, typer.Option(metavar="IP", help="With --master: the address to listen on.")]
MasterBindPort = Annotated[
    int, typer.Option(min=1, max=65_535, metavar="PORT", help="With --master: the port to listen on.")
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


def placement(
    processes: int, master: bool, expect_workers: int | None, max_wait_s: int, bind_host: str, bind_port: int
) -> "Placement":
    from robots.cluster.start import Placement

    if master:
        return Placement(processes, expect_workers or 1, bind_host, bind_port, max_wait_s or math.inf)
    if expect_workers or (bind_host, bind_port) != (LOOPBACK, LOCUST_PORT):
        raise InputError.at(Location("--master"), "is needed to wait or listen for workers.")
    return Placement(processes)

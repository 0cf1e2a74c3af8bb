"""A run's folder: claiming one, and storing and loading `run.json`."""

import itertools
import re
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from robots.files import InputError, Location, read_bytes, write_atomic
from robots.files.disk import MEGABYTE, reading, writing
from robots.metrics.formats import read_format_1
from robots.metrics.run import FORMAT, Run
from robots.metrics.slice import Slice

RUN_FILE = "run.json"
SUMMARY_FILE = "summary.json"
REPORT_FILE = "report.html"
JUNIT_FILE = "junit.xml"
MARKDOWN_FILE = "summary.md"
HISTORY_PAGE = "trend.html"
HISTORY_SHEET = "trend.csv"
DEFAULT_PARENT = Path("runs")
# Every table in a run is capped, which keeps a real file well below this.
MAX_RUN_BYTES = 256 * MEGABYTE
MAX_STEM_CHARS = 60


class _Versioned(msgspec.Struct):
    format: int


def claim_folder(out: Path | None, scenario: str) -> Path:
    """Make the folder for a new run: `out`, or a fresh one under `runs`. It is never another run's."""
    with writing(out or DEFAULT_PARENT):
        if out is None:
            return _fresh_folder(scenario)
        out.mkdir(parents=True, exist_ok=True)
        if (out / SUMMARY_FILE).exists() or not _claim(out):
            raise InputError.at(Location(out), "already holds a run. Give --out another folder.")
    return out


def _claim(folder: Path) -> bool:
    """Creating the run file is atomic, so of two runs that start together only one gets the folder."""
    try:
        (folder / RUN_FILE).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True


def _fresh_folder(scenario: str) -> Path:
    stem = re.sub(r"\W+", "-", scenario)[:MAX_STEM_CHARS].strip("-") or "run"
    name = f"{stem}-{datetime.now():%Y%m%d-%H%M%S}"
    folder, attempts = DEFAULT_PARENT / name, itertools.count(2)
    while True:
        folder.mkdir(parents=True, exist_ok=True)
        if _claim(folder):
            return folder
        folder = DEFAULT_PARENT / f"{name}-{next(attempts)}"


def encode_run(run: Run, pause: Callable[[], None] = lambda: None) -> bytes:
    """Calls `pause` between the run's large parts. The run must not change meanwhile."""

    def encoded(part: object) -> Any:
        pause()
        return msgspec.Raw(msgspec.json.encode(part))

    def in_parts(totals: Slice) -> Any:
        requests = {name: encoded(tally) for name, tally in totals.requests.items()}
        timers = {name: encoded(times) for name, times in totals.timers.items()}
        return encoded(replace(totals, requests=requests, timers=timers))

    parts = replace(
        run,
        totals=in_parts(run.totals),
        after_warmup=run.after_warmup and in_parts(run.after_warmup),
        timeline=replace(run.timeline, windows=[encoded(window) for window in run.timeline.windows]),
    )
    pause()
    return msgspec.json.encode(parts)


def save_run(folder: Path, run: Run) -> None:
    write_atomic(folder / RUN_FILE, msgspec.json.encode(run))


def run_folder(path: Path) -> Path:
    """The folder that a user means, who may have named one of its files."""
    return path.parent if path.is_file() and (path.parent / RUN_FILE).is_file() else path


def load_run(path: Path) -> Run:
    with reading(path):
        folder = run_folder(path)
        file = folder / RUN_FILE
        if not file.is_file():
            problem = f"is not a run folder: it has no {RUN_FILE}." if folder.exists() else "does not exist."
            raise InputError.at(Location(folder), problem)
    data = read_bytes(file, MAX_RUN_BYTES)
    if not data:
        raise InputError.at(Location(folder), "holds a run that ended before it recorded anything.")
    try:
        found = msgspec.json.decode(data, type=_Versioned).format
        if found > FORMAT:
            raise InputError.at(
                Location(file),
                f"has format {found}, and this release reads up to {FORMAT}. Upgrade Sparring.",
            )
        return read_format_1(data) if found == 1 else msgspec.json.decode(data, type=Run)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError.at(Location(file), f"is damaged: {error}.") from None


def find_runs(parent: Path) -> list[Path]:
    """The run folders directly inside `parent`. A link such as `latest` gives way to the run it names."""
    folders = sorted(
        (file.parent for file in parent.glob(f"*/{RUN_FILE}")), key=Path.is_symlink, reverse=True
    )
    return sorted({folder.resolve(): folder for folder in folders}.values())

"""A scenario with its tables and plug-ins, as it travels from the master to a worker.

A table of accounts stays behind. The coordinator sends each robot its own row.
"""

import os
from pathlib import Path
from tempfile import mkdtemp

import msgspec

from robots.files import InputError, Location
from robots.scenario import Scenario, load_scenario
from robots.scenario.account_table import AccountTable, TableSummary


class Bundle(msgspec.Struct, frozen=True):
    root: str
    """The folder on the master that holds all the files."""
    files: dict[str, bytes]
    """By their path from the root, the scenario first."""
    host: str | None
    settings: tuple[str, ...]
    accounts: TableSummary | None = None


def pack(scenario: Scenario) -> Bundle:
    accounts = scenario.playbook.accounts
    summary = accounts.summary if isinstance(accounts, AccountTable) else None
    paths = [Path(os.path.normpath(file)) for file in scenario.worker_files]
    root = os.path.commonpath([path.parent for path in paths])
    files = {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
    return Bundle(root, files, scenario.host, tuple(scenario.settings), summary)


def unpack(bundle: Bundle, scratch: Path) -> Scenario:
    """Load the scenario: in place if this machine has the same files, or else from a copy in `scratch`.

    In place, a plug-in also finds the files that it opens by itself, which the bundle knows nothing of.
    """
    root = Path(bundle.root)
    if not all(_holds(root / name, content) for name, content in bundle.files.items()):
        root = Path(mkdtemp(dir=scratch)).resolve()
        for name, content in bundle.files.items():
            copy = (root / name).resolve()
            if not copy.is_relative_to(root):
                raise InputError.at(Location(name), "the master sent a file from outside its own folder.")
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
    path = root / next(iter(bundle.files))
    return load_scenario(path, host=bundle.host, settings=bundle.settings, accounts=bundle.accounts)


def _holds(path: Path, content: bytes) -> bool:
    try:
        return path.read_bytes() == content
    except OSError:
        return False

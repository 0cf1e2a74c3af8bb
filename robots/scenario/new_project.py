"""The projects that `sparring init` writes."""

import json
import os
from collections.abc import Collection, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from robots.files import InputError, Location, Problem
from robots.files.disk import writing
from robots.scenario.schema import scenario_schema, table_schema

TEMPLATES = Path(__file__).with_name("templates")
_IGNORED = ".gitignore"


def template_files(template: str) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in sorted((TEMPLATES / template).glob("*.*"))}


def refuse_existing(folder: Path, names: Collection[str]) -> None:
    with writing(folder):
        existing = [folder / name for name in names if os.path.lexists(folder / name)]
    if existing:
        message = "exists already, so nothing was written. Choose another folder."
        raise InputError(Problem(Location(path), message) for path in existing)


def write_project(files: Mapping[str, bytes], folder: Path, private: Collection[str] = ()) -> list[Path]:
    """Write every file or none. Raises InputError rather than overwrite one, but adds to a `.gitignore`."""
    contents = dict(files)
    for name, schema in (("scenario", scenario_schema()), ("table", table_schema())):
        contents[f"{name}.schema.json"] = f"{json.dumps(schema, indent=2)}\n".encode()
    ignored = contents.pop(_IGNORED, b"")
    refuse_existing(folder, contents)
    with writing(folder), ExitStack() as undo:
        for name, content in contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            opener = partial(os.open, mode=0o600 if name in private else 0o666)
            with open(folder / name, "xb", opener=opener) as file:
                undo.callback((folder / name).unlink)
                file.write(content)
        if ignored:
            with (folder / _IGNORED).open("ab") as file:
                file.write(b"\n" * bool(file.tell()) + ignored)
        undo.pop_all()
    return [folder / name for name in (*contents, *([_IGNORED] if ignored else []))]

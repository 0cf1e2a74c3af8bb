"""The projects that `sparring init` writes."""

import json
from contextlib import ExitStack
from pathlib import Path

from robots.files import InputError, Location, Problem
from robots.files.disk import writing
from robots.scenario.schema import scenario_schema, table_schema

TEMPLATES = Path(__file__).with_name("templates")


def write_project(template: str, folder: Path) -> list[Path]:
    """Write every file or none. Raises InputError rather than overwrite one."""
    contents = {file.name: file.read_bytes() for file in sorted((TEMPLATES / template).glob("*.*"))}
    for name, schema in (("scenario", scenario_schema()), ("table", table_schema())):
        contents[f"{name}.schema.json"] = f"{json.dumps(schema, indent=2)}\n".encode()
    with writing(folder), ExitStack() as undo:
        if existing := [folder / name for name in contents if (folder / name).exists()]:
            message = "exists already, so nothing was written. Choose another folder."
            raise InputError(Problem(Location(path), message) for path in existing)
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in contents.items():
            with (folder / name).open("xb") as file:
                undo.callback((folder / name).unlink)
                file.write(content)
        undo.pop_all()
    return [folder / name for name in contents]

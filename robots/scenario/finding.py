"""From what the user typed as SCENARIO to a file."""

from importlib import resources
from pathlib import Path

from robots.files import InputError, Location, quote, suggest
from robots.files.disk import reading

STARTER_PACKAGE = "robots.starter"
DEFAULT_FILE = "scenario.yaml"


def find_scenario(given: str | Path | None) -> Path:
    """A file, a folder's scenario.yaml, or `starter:NAME`. Nothing is the starter's default."""
    prefix, _, name = str("starter" if given is None else given).partition(":")
    if given is not None:
        path = Path(given)
        with reading(path):
            if prefix != "starter" or path.exists():
                return path / DEFAULT_FILE if path.is_dir() else path
    folder = Path(str(resources.files(STARTER_PACKAGE)))
    path = folder / (f"{name.removesuffix('.yaml')}.yaml" if name else DEFAULT_FILE)
    if not path.is_file():
        # Path tables and behaviour trees lie in the same folder.
        names = sorted(file.stem for file in folder.glob("*.yaml") if b"\ntarget:" in file.read_bytes())
        advice = suggest(name, names) or f" It has: {', '.join(names)}."
        raise InputError.at(
            Location(f"starter:{name}"), f"the starter has no scenario {quote(name)}.{advice}"
        )
    return path

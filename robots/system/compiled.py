"""Chooses between the compiled and the pure form of the hot modules. Both come from the same `.py` files.

The compiled ones call each other directly, so it is all or none. They are used only if they were built from
the sources as those are now, so that an edit in a checkout is never ignored.
"""

import os
import sys
import zlib
from collections.abc import Sequence
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from importlib.util import spec_from_file_location
from pathlib import Path

PACKAGE = Path(__file__).parent.parent
_FOLDERS = ("behaviour", "behaviour/ops", "client", "metrics", "wire")
# A build writes the sources' checksum here, after all else. One for each kind of Python.
STAMP = f"compiled{EXTENSION_SUFFIXES[0]}.txt"


def sources() -> dict[str, Path]:
    """The modules that have a `.pxd` file of C types beside them."""
    found = sorted(file for folder in _FOLDERS for file in (PACKAGE / folder).glob("*.pxd"))
    return {
        ".".join(file.with_suffix("").relative_to(PACKAGE.parent).parts): file.with_suffix(".py")
        for file in found
    }


def checksum() -> str:
    files = [file for source in sources().values() for file in (source, source.with_suffix(".pxd"))]
    return str(zlib.crc32(b"".join(map(Path.read_bytes, files))))


def why_pure() -> str | None:
    """None if the compiled modules are in use."""
    if os.environ.get("SPARRING_PURE_PYTHON", "0") not in ("", "0"):
        return "SPARRING_PURE_PYTHON is set"
    if not (stamp := PACKAGE / STAMP).exists():
        return "it was not compiled at install, which needs a C compiler"
    return None if stamp.read_text() == checksum() else "its source has changed since it was compiled"


class _PureFinder:
    """Python prefers a compiled file to the source beside it."""

    def __init__(self) -> None:
        self._sources = sources()

    def find_spec(self, name: str, _path: Sequence[str] | None, _target: object = None) -> ModuleSpec | None:
        return spec_from_file_location(name, self._sources[name]) if name in self._sources else None


def choose() -> None:
    if why_pure():
        sys.meta_path.insert(0, _PureFinder())

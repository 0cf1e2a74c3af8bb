"""Files in and out."""

import hashlib
import os
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from robots.files.problems import InputError, Location, suggest

MEGABYTE = 1024 * 1024
# Windows cannot replace a file while a reader, such as a virus scanner, has it open.
_REPLACE_RETRIES, _REPLACE_RETRY_S = 50 if sys.platform == "win32" else 0, 0.02


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report a failure to read `path` as the user's mistake."""
    try:
        yield
    except FileNotFoundError:
        raise InputError.at(Location(path), f"there is no such file.{suggest_file(path)}") from None
    except OSError as error:
        raise InputError.at(Location(path), f"cannot be read: {error.strerror or error}.") from None


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report a failure to write `path` as the user's mistake."""
    try:
        yield
    except OSError as error:
        raise InputError.at(Location(path), f"cannot be written: {error.strerror or error}.") from None


def suggest_file(missing: Path) -> str:
    """A suggestion from the files that lie where `missing` should."""
    return suggest(missing.name, (neighbour.name for neighbour in missing.parent.glob("*")))


def read_bytes(path: Path, max_bytes: int) -> bytes:
    with reading(path), path.open("rb") as file:
        data = file.read(max_bytes + 1)
    _check_size(path, len(data), max_bytes)
    return data


def read_chunks(path: Path, max_bytes: int | None = None) -> Iterator[bytes]:
    """A file of any size in constant memory. One past the limit is refused before any of it is read."""
    with reading(path), path.open("rb") as file:
        _check_size(path, os.fstat(file.fileno()).st_size, max_bytes)
        size = 0
        while chunk := file.read(MEGABYTE):
            # A pipe has no size to ask for.
            _check_size(path, size := size + len(chunk), max_bytes)
            yield chunk


def _check_size(path: Path, size: int, max_bytes: int | None) -> None:
    if max_bytes is not None and size > max_bytes:
        raise InputError.at(Location(path), f"is larger than the limit of {max_bytes / MEGABYTE:g} MB.")


def text_digest(path: Path) -> str:
    """SHA-256 in constant memory, the same for Windows and Unix line ends. Raises OSError."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(MEGABYTE):
            while chunk.endswith(b"\r") and (following := file.read(1)):
                digest.update(chunk[:-1].replace(b"\r\n", b"\n"))
                chunk = b"\r" + following
            digest.update(chunk.replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def write_atomic(path: Path, data: bytes | str) -> None:
    """Replace `path` in one step: a reader, a crash or a full disk never leaves half a file."""
    draft = path.parent / f".{path.name}.{uuid.uuid4().hex}.tmp"
    try:
        with draft.open("xb") as file:
            file.write(data.encode() if isinstance(data, str) else data)
            file.flush()
            os.fsync(file.fileno())
        for _ in range(_REPLACE_RETRIES):
            with suppress(PermissionError):
                draft.replace(path)
                return
            time.sleep(_REPLACE_RETRY_S)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

"""The vertices and faces of a Wavefront OBJ file."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import webencodings

from robots.ai.navigation.points import MAX_COORDINATE, Point
from robots.files import InputError, Location, quote, read_bytes
from robots.files.disk import MEGABYTE

MAX_BYTES = 64 * MEGABYTE
# So many take about 5 s and 350 MB to load, in each load process.
MAX_TRIANGLES = 200_000
MAX_VERTICES = 3 * MAX_TRIANGLES
# Cutting a face into triangles takes quadratic time.
MAX_FACE_CORNERS = 1_000

# Textures, normals, groups, materials, lines and display settings say nothing about the ground.
_IGNORED = {
    "vt", "vn", "vp", "o", "g", "s", "mg", "l", "p", "usemtl", "mtllib", "usemap", "maplib", "lod", "bevel",
    "c_interp", "d_interp", "shadow_obj", "trace_obj",
}  # fmt: skip


@dataclass
class Obj:
    vertices: list[Point] = field(default_factory=list)
    # Indexes from 0, and the line of each face.
    faces: list[list[int]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)


def read_obj(path: Path) -> Obj:
    """Raises InputError."""
    # Only comments and names can hold other letters than ASCII, and those are not read.
    text, _ = webencodings.decode(read_bytes(path, MAX_BYTES), "utf-8", errors="replace")
    obj, triangles = Obj(), 0
    for line, (keyword, *words) in _statements(text):
        try:
            if keyword == "v":
                obj.vertices.append(_vertex(words))
            elif keyword == "f":
                obj.faces.append(_face(words, len(obj.vertices)))
                obj.lines.append(line)
                triangles += len(words) - 2
            elif keyword not in _IGNORED:
                shown = quote(ascii(keyword)[1:-1])
                raise ValueError(f'{shown} is not part of an OBJ mesh, whose lines start with "v" or "f".')
            if triangles > MAX_TRIANGLES or len(obj.vertices) > MAX_VERTICES:
                raise ValueError(
                    f"a mesh may have {MAX_TRIANGLES:,} triangles and {MAX_VERTICES:,} vertices."
                )
        except ValueError as error:
            raise InputError.at(Location(path, line), str(error)) from None
    if not obj.faces:
        raise InputError.at(Location(path), 'there are no faces in it: no line starts with "f".')
    for face, line in zip(obj.faces, obj.lines, strict=True):
        if max(face) >= len(obj.vertices):
            message = f"there is no vertex {max(face) + 1}; the file has {len(obj.vertices)}."
            raise InputError.at(Location(path, line), message)
    return obj


def _statements(text: str) -> Iterator[tuple[int, list[str]]]:
    words: list[str] = []
    first = 0
    # A byte order mark also stands inside files that were joined. The empty line ends a last `\`.
    for number, line in enumerate(io.StringIO(text.replace("\ufeff", "") + "\n\n", newline=None), 1):
        line = line.partition("#")[0].rstrip()
        if not words:
            first = number
        words += line.removesuffix("\\").split()
        # A folder's name may end with a backslash too.
        if words and not (line.endswith("\\") and words[0] in ("v", "f", "vt", "vn", "l", "p", "g")):
            yield first, words
            words = []


def _vertex(words: list[str]) -> Point:
    """A weight or a colour may follow the coordinates."""
    try:
        # An export script in C# writes a decimal comma in much of Europe.
        x, y, z = (float(word.replace(",", ".")) for word in words[:3])
    except ValueError:
        raise ValueError(f"a vertex is three numbers, not {quote(' '.join(words))}.") from None
    if not (abs(x) <= MAX_COORDINATE and abs(y) <= MAX_COORDINATE and abs(z) <= MAX_COORDINATE):
        raise ValueError(f"a coordinate must be within ±{MAX_COORDINATE:,.0f}, not {quote(' '.join(words))}.")
    return x, y, z


def _face(words: list[str], vertices_before: int) -> list[int]:
    if not 3 <= len(words) <= MAX_FACE_CORNERS:
        raise ValueError(f"a face has from 3 to {MAX_FACE_CORNERS:,} corners, not {len(words)}.")
    try:
        numbers = [int(word.partition("/")[0]) for word in words]
    except ValueError:
        raise ValueError(f"a face lists the numbers of its vertices, not {quote(' '.join(words))}.") from None
    if 0 in numbers:
        raise ValueError("there is no vertex 0: OBJ counts from 1.")
    if min(numbers) < -vertices_before:
        raise ValueError(f"there is no vertex {min(numbers)}; {vertices_before} come before this line.")
    return [number - 1 if number > 0 else vertices_before + number for number in numbers]

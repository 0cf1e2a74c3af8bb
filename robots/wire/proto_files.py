"""Finding and compiling the files that `proto` names."""

import glob
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path

from robots.files import InputError, Location, Problem, quote, read_bytes

# The largest games have a few megabytes of definitions.
MAX_PROTO_BYTES = 64 * 1024 * 1024
COMPILE_TIMEOUT_S = 120

COMPILER_ERROR = re.compile(r"(?P<file>.+?):(?P<line>\d+):\d+: (?!warning)(?P<message>.+)")
WILDCARD = re.compile(r"[*?\[]")


class ProtoFiles:
    """The definitions as one descriptor set. Raises InputError, with the compiler's own file and line."""

    def __init__(
        self,
        folder: Path,
        entries: Sequence[str],
        import_paths: Sequence[str],
        locate: Callable[..., Location],
    ) -> None:
        self._locate = locate
        self._import_folders = [folder / name for name in import_paths]
        # Each file, with the folder from which it is imported unless `proto_paths` holds it.
        self._roots: dict[Path, Path] = {}
        for at, entry in enumerate(entries):
            root, paths = _expand(folder, entry)
            if not paths:
                raise InputError.at(locate("proto", at), f"{quote(entry)} has no .proto files.")
            self._roots |= dict.fromkeys(paths, root)
        contents = {path: read_bytes(path, MAX_PROTO_BYTES) for path in self._roots}
        sources = [path for path in self._roots if _is_source(path)]
        if import_paths and not sources:
            message = "`proto_paths` has no effect: a descriptor set holds its own imports."
            raise InputError.at(locate("proto_paths"), message)
        for at, path in enumerate(self._import_folders):
            if not path.is_dir():
                raise InputError.at(
                    locate("proto_paths", at), f"there is no folder {quote(import_paths[at])}."
                )
        self._folders = self._search_path(sources)
        sets = [content for path, content in contents.items() if not _is_source(path)]
        self.descriptor_set = b"".join([*sets, self._compile(sources) if sources else b""])

    def used(self, names: Sequence[str]) -> list[Path]:
        """The files that a worker needs, given the names in the descriptor set."""
        imported = {
            folder: [folder / name for name in names if (folder / name).is_file()] for folder in self._folders
        }
        for at, folder in enumerate(self._import_folders):
            if not imported[folder]:
                message = f"{quote(folder.name)} in `proto_paths` has no effect: no file is imported from it."
                raise InputError.at(self._locate("proto_paths", at), message)
        return [*self._roots, *(path for paths in imported.values() for path in paths)]

    def _search_path(self, sources: Sequence[Path]) -> list[Path]:
        folders = list(self._import_folders)
        for source in sorted(sources, key=lambda path: len(self._roots[path].resolve().parts)):
            real = source.resolve()
            # The last is for a link that leads out of its folder.
            for root in (self._roots[source], real.parent):
                if not any(real.is_relative_to(folder.resolve()) for folder in folders):
                    folders.append(root)
        return folders

    def _compile(self, sources: Sequence[Path]) -> bytes:
        location = self._locate("proto")
        if find_spec("grpc_tools") is None:
            raise InputError.at(location, '.proto files need an extra: pip install "sparring[protobuf]".')
        with tempfile.TemporaryDirectory() as scratch:
            output, listing = Path(scratch, "descriptors"), Path(scratch, "arguments")
            arguments = ["--include_imports", "--retain_options", f"-o{output}"]
            arguments += [f"-I{folder.resolve()}" for folder in self._folders]
            arguments += dict.fromkeys(str(source.resolve()) for source in sources)
            # A folder may hold more names than a command line on Windows does.
            listing.write_bytes("\n".join(arguments).encode())
            # In a process of its own, because the compiler writes its errors straight to descriptor 2.
            command = [sys.executable, "-m", "grpc_tools.protoc", f"@{listing.name}"]
            done = subprocess.run(
                command, cwd=scratch, capture_output=True, errors="replace", timeout=COMPILE_TIMEOUT_S
            )
            if done.returncode == 0:
                return output.read_bytes()
        problems = [
            Problem(Location(self._find(match["file"]), int(match["line"])), _advised(match["message"]))
            for match in COMPILER_ERROR.finditer(done.stderr)
        ]
        raise InputError(problems or [Problem(location, f"protoc failed: {done.stderr.strip()}")])

    def _find(self, name: str) -> Path:
        return next((folder / name for folder in self._folders if (folder / name).is_file()), Path(name))


def _expand(folder: Path, entry: str) -> tuple[Path, list[Path]]:
    """The folder that an entry starts from, and its files."""
    path = folder / entry
    if path.is_dir():
        root, pattern = path, "**/*"
    elif path.exists() or not WILDCARD.search(entry):
        return path.parent, [path]
    else:
        parts = Path(entry).parts
        fixed = list(takewhile(lambda part: not WILDCARD.search(part), parts))
        root, pattern = folder.joinpath(*fixed), "/".join(parts[len(fixed) :])
    # Unlike Path.glob, this leaves out hidden files, such as the ._game.proto that macOS puts in archives.
    found = [root / name for name in sorted(glob.glob(pattern, root_dir=root, recursive=True))]  # noqa: PTH207
    files = [each for each in found if each.is_file()]
    sources = [each for each in files if _is_source(each)]
    return root, sources if sources or path.is_dir() else files


def _is_source(path: Path) -> bool:
    return path.suffix.lower() == ".proto"


def _advised(message: str) -> str:
    is_missing = message.startswith("Import ") and "not found" in message
    return f"{message} Imports are found from the folders in `proto_paths`." if is_missing else message

"""Importing a scenario's plug-ins, with their failures told as mistakes in the user's files."""

import ast
import hashlib
import importlib
import importlib.util
import sys
import traceback
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from robots.behaviour import Plugins
from robots.files import InputError, Location
from robots.scenario.source import Source

_PACKAGE_PREFIX = "sparring_plugins_"
# What the last scenario added to the import system. Another one may have a helper of the same name.
_own_modules: list[str] = []
_own_folders: list[str] = []


@dataclass(frozen=True)
class Imported:
    plugins: Plugins
    # Every name and number written in the Python, which may send, count or jump to any of them.
    literals: frozenset[str]
    # After a failure, an unknown op or handler may well be one that did not load.
    is_complete: bool
    files: frozenset[str]


def import_plugins(names: tuple[str, ...], source: Source) -> Imported:
    _forget_last_scenario()
    before = set(sys.modules)
    found: list[ModuleType] = []
    for index, name in enumerate(names):
        with source.problems.collecting():
            found.append(_import(name, ("plugins", index), source))
    modules = list(dict.fromkeys(found))
    local = {name: file for name in sys.modules.keys() - before if (file := _local_file(name))}
    _own_modules.extend(local)
    source.files.extend(sorted(set(local.values())))
    is_complete = len(found) == len(names) and source.is_sound("plugins")
    try:
        plugins = Plugins.from_modules(modules)
    except ValueError as error:
        source.error(("plugins",), str(error))
        plugins, is_complete = Plugins.from_modules([]), False
    files = {*local.values(), *(Path(module.__file__) for module in modules if module.__file__)}
    return Imported(
        plugins,
        frozenset().union(*map(_literals, files)),
        is_complete,
        frozenset(map(str, files)) | plugins.files,
    )


def _forget_last_scenario() -> None:
    for name in _own_modules:
        sys.modules.pop(name, None)
    sys.path[:] = [entry for entry in sys.path if entry not in _own_folders]
    _own_modules.clear()
    _own_folders.clear()
    importlib.invalidate_caches()


def _import(name: str, keys: tuple[str, int], source: Source) -> ModuleType:
    path = source.need_file(name, "plug-in", *keys) if name.endswith(".py") else None
    try:
        _search(path.parent if path else source.folder)
        return importlib.import_module(_module_name(path.resolve()) if path else name)
    except (Exception, SystemExit) as error:
        reason = error.msg if isinstance(error, SyntaxError) else error
        message = f"importing {name} failed with {type(error).__name__}: {reason}"
        raise InputError.at(_failure_location(error) or source.locate(*keys), message) from None


def _search(folder: Path) -> None:
    # Last, so that a user's token.py or queue.py cannot stand in for the standard library's.
    entry = str(folder.resolve())
    if entry not in sys.path:
        sys.path.append(entry)
    if entry not in _own_folders:
        _own_folders.append(entry)


def _module_name(file: Path) -> str:
    """The plain name where that is free, so that plug-ins that import each other share one module."""
    spec = importlib.util.find_spec(file.stem)
    if spec and spec.origin == str(file) and not (file.parent / "__init__.py").exists():
        return file.stem
    package = f"{_PACKAGE_PREFIX}{hashlib.sha256(bytes(file.parent)).hexdigest()[:8]}"
    if package not in sys.modules:
        _import_as_package(file.parent, package)
    return f"{package}.{file.stem}"


def _import_as_package(folder: Path, name: str) -> None:
    init = folder / "__init__.py"
    spec = importlib.util.spec_from_file_location(name, init) if init.exists() else None
    module = importlib.util.module_from_spec(spec) if spec else ModuleType(name)
    module.__path__ = [str(folder)]
    sys.modules[name] = module
    _own_modules.append(name)
    if spec and spec.loader:
        spec.loader.exec_module(module)


def _local_file(module_name: str) -> Path | None:
    """The module's file, if it was found beside the scenario rather than installed."""
    file = getattr(sys.modules[module_name], "__file__", None)
    if not isinstance(file, str):
        return None
    path = Path(file)
    depth = module_name.count(".") + (path.stem == "__init__") - module_name.startswith(_PACKAGE_PREFIX)
    return path if 0 <= depth < len(path.parents) and str(path.parents[depth]) in _own_folders else None


def _failure_location(error: BaseException) -> Location | None:
    if isinstance(error, SyntaxError) and error.filename:
        return Location(error.filename, error.lineno)
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if str(Path(frame.filename).parent) in _own_folders:
            return Location(frame.filename, frame.lineno)
    return None


def _literals(file: Path) -> set[str]:
    nodes = ast.walk(ast.parse(file.read_bytes())) if file.suffix == ".py" else ()
    return {str(node.value) for node in nodes if isinstance(node, ast.Constant)}

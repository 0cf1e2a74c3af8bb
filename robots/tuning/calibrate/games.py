"""The game as a Python function, found by name."""

import hashlib
import inspect
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from robots.files import InputError, Location, quote, suggest
from robots.files.disk import reading

# play(value, player, seed), which also gets `context=` in a tune with contexts.
Play = Callable[..., str]
RESULTS = ("win", "loss", "draw")
EMBEDDED = {"lane": "server_stub.lane.tuning:play", "atb": "server_stub.atb.tuning:play"}


class GameFailure(Exception):
    """The game crashed, hung or gave no result. The message names the battle's seed."""


@dataclass(frozen=True)
class NamedGame:
    """`FILE.py:FUNCTION` or `MODULE:FUNCTION`. Only the name is pickled, so any executor can run it."""

    name: str

    def __call__(self, *battle: object, **context: str) -> str:
        return _load(self.name)[1](*battle, **context)

    def check_signature(self, with_context: bool) -> None:
        play = _load(self.name)[1]
        if not _takes(play, with_context):
            advice = "It takes a context, so give --contexts." if _takes(play, True) else ""
            wanted = f"(value, player, seed{', context' * with_context})"
            raise InputError.at(Location(self.name), f"this function should take {wanted}. {advice}".strip())

    def content_hash(self) -> str | None:
        """What the module's own `content_hash()` says, if it has one."""
        module = _load(self.name)[0]
        try:
            return str(module.content_hash()) if hasattr(module, "content_hash") else None
        except Exception as error:
            raise InputError.at(Location(self.name), f"content_hash() failed:\n{describe(error)}") from None

    def source_hash(self) -> str | None:
        file = getattr(_load(self.name)[0], "__file__", None)
        return hashlib.sha256(Path(file).read_bytes()).hexdigest() if file else None


def describe(error: BaseException) -> str:
    """A traceback without the frames of our own that lead to the game."""
    report = traceback.TracebackException.from_exception(error)
    ours = (str(Path(__file__).parent), "<frozen importlib", str(Path(inspect.__file__).parent))
    while report.stack and report.stack[0].filename.startswith(ours):
        report.stack.pop(0)
    return "".join(report.format()).rstrip()


@cache
def _load(name: str) -> tuple[ModuleType, Play]:
    source, _, function = EMBEDDED.get(name, name).rpartition(":")
    place = Location(name)
    if not source or not function.isidentifier():
        forms = f"FILE.py:FUNCTION, MODULE:FUNCTION, {' or '.join(EMBEDDED)}"
        hint = f' Did you mean "{name}:play"?' if name.endswith(".py") else suggest(name, EMBEDDED)
        raise InputError.at(place, f"name a game as {forms}.{hint}")
    try:
        module = _import_file(Path(source)) if source.endswith(".py") else _import_module(source)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError.at(place, f"cannot be imported:\n{describe(error)}") from None
    play = getattr(module, function, None)
    if not callable(play):
        functions = [key for key, value in vars(module).items() if callable(value)]
        raise InputError.at(place, f"there is no function {quote(function)}.{suggest(function, functions)}")
    return module, play


def _takes(play: Play, with_context: bool) -> bool:
    try:
        inspect.signature(play).bind(1.0, "player", 0, **({"context": ""} if with_context else {}))
    except TypeError:
        return False
    except ValueError:
        pass  # A compiled function need not tell its signature.
    return True


def _import_module(name: str) -> ModuleType:
    sys.path.append(str(Path.cwd()))
    return import_module(name)


def _import_file(path: Path) -> ModuleType:
    with reading(path):
        path.stat()
    sys.path.insert(0, str(path.resolve().parent))
    # Under its own name, a game called `random.py` would take the place of another module.
    spec = spec_from_file_location(f"sparring_game_{path.stem}", path.resolve())
    assert spec and spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module

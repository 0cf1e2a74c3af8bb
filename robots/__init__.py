"""Robot players for game servers. These names are what a scenario's plug-ins import."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from robots.system import compiled

if TYPE_CHECKING:
    from robots.behaviour.flow import END, Jump, goto
    from robots.behaviour.plugins import on_push, op, predicate, state
    from robots.behaviour.robot import Robot
    from robots.client.errors import Disconnected, GameError, RowError, Timeout
    from robots.wire import Closed, Codec, Frame, Message, Transform, WireError, codec, transform

__all__ = [
    "END", "Closed", "Codec", "Disconnected", "Frame", "GameError", "Jump", "Message", "Robot", "RowError",
    "Timeout", "Transform", "WireError", "codec", "goto", "on_push", "op", "predicate", "state", "transform",
]  # fmt: skip

# Imported on first use, so that `robots.ladder` needs only the standard library and `--help` is quick.
_HOMES = ("client.errors", "behaviour.flow", "behaviour.plugins", "behaviour.robot", "wire")

compiled.choose()


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in _HOMES:
            members = vars(import_module(f"robots.{home}"))
            if name in members:
                return members[name]
    raise AttributeError(f"module 'robots' has no attribute {name!r}")

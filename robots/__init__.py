"""Robot players for game servers. These names are what a scenario's plug-ins import."""

from typing import TYPE_CHECKING

from robots.system import compiled
from robots.system.exports import lazy_exports

if TYPE_CHECKING:
    from robots.behaviour.flow import END, Jump, goto
    from robots.behaviour.plugins import on_push, op, predicate, state
    from robots.behaviour.robot import Robot
    from robots.client.errors import Disconnected, GameError, RowError, Timeout
    from robots.wire import (
        Closed,
        Codec,
        Frame,
        Message,
        Transform,
        Transport,
        WireError,
        codec,
        transform,
        transport,
    )

__all__ = [
    "END", "Closed", "Codec", "Disconnected", "Frame", "GameError", "Jump", "Message", "Robot", "RowError",
    "Timeout", "Transform", "Transport", "WireError", "codec", "goto", "on_push", "op", "predicate", "state",
    "transform", "transport",
]  # fmt: skip

# Imported on first use, so that `robots.ladder` needs only the standard library and `--help` is quick.
__getattr__ = lazy_exports(
    __name__, __all__, "client.errors", "behaviour.flow", "behaviour.plugins", "behaviour.robot", "wire"
)

compiled.choose()

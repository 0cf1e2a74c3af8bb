"""The battle engines, by mode."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from server_stub import atb, lane
from server_stub.rules.battle import Battle, Body

Mode = Literal["atb", "lane"]


class Engine(NamedTuple):
    start: Callable[[Body], Battle]
    check: Callable[[Body], object]
    commands: tuple[str, ...]


ENGINES = {
    "atb": Engine(atb.start_battle, atb.check_setup, ("atb.act", "atb.auto", "atb.skip")),
    "lane": Engine(lane.start_battle, lane.check_setup, ("lane.play", "lane.cast", "lane.hit")),
}


def load_engines() -> None:
    """Read the content now, so that a mistake in it stops the start and no player waits for it."""
    atb.default_content()
    lane.default_content()

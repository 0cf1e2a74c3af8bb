"""Ops for what a table cannot say. They are plain blocking Python: only the one robot waits."""

from typing import Any

from robots import Robot, op


@op
def upgrade_a_hero(robot: Robot, heroes: list[dict[str, Any]]) -> None:
    ready = [hero for hero in heroes if hero["can_rise"]]
    if ready:
        hero = robot.random.choice(ready)
        # Running out of gold is part of the game, so it is allowed rather than counted as an error.
        robot.call("hero.upgrade", {"hero": hero["id"]}, allow=["not_enough_items"])

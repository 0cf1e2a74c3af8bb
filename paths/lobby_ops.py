"""Ops for the embedded game's lobby: GM commands, and research that fetches what it lacks."""

from typing import Any

from robots import END, Robot, op, predicate


@op
def gm(robot: Robot, command: str, args: dict[str, Any] | None = None) -> None:
    robot.call("gm", command=command, args=args or {})


@op
def gm_add_item(robot: Robot, item_list: list[Any]) -> None:
    """`item_list` holds pairs of an item and a count."""
    gm(robot, "add_item_list", {"item_list": item_list})


@predicate
def can_afford(robot: Robot, cost: dict[str, int]) -> bool:
    return not _missing(robot, cost)


@op
def science_modify_random(robot: Robot) -> Any:
    """Pick a science that can rise, and note the items that it still needs."""
    sciences = [science for science in robot.call("science.list")["sciences"] if science["can_rise"]]
    if not sciences:
        return END
    chosen = robot.random.choice(sciences)
    robot.saved["science"] = chosen["id"]
    robot.saved["awaited_items"] = _missing(robot, chosen["cost"])
    return None


@op
def science_modify_levelup(robot: Robot) -> None:
    """Get the missing items by GM, wait until the bag has them, and upgrade."""
    if missing := robot.saved["awaited_items"]:
        gm_add_item(robot, list(missing.items()))
        robot.expect("bag.changed", since="call")
        robot.count("science.items_fetched", sum(missing.values()))
    robot.call("science.upgrade", science=robot.saved["science"])


@op
def wait_data_clear(robot: Robot) -> None:
    robot.saved.pop("awaited_items", None)


def _missing(robot: Robot, cost: dict[str, int]) -> dict[str, int]:
    bag = robot.kept["bag"]
    lacking = {item: count - (bag[item]["count"] if item in bag else 0) for item, count in cost.items()}
    return {item: count for item, count in lacking.items() if count > 0}

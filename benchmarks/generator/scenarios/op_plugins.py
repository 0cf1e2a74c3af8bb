"""The calls of rows.yaml, made from Python."""

from robots import Robot, op


@op
def five_calls(robot: Robot, area: str) -> None:
    for letter in "abcde":
        robot.call(f"{area}.{letter}", item=7, token="0123456789abcdef0123456789abcdef")

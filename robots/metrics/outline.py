"""The shape of a scenario as plain data, so that a run folder can be reported on without its scenario."""

import msgspec

END = "0"
FAILED = "!"


class RowOutline(msgspec.Struct, frozen=True):
    id: str
    op: str
    label: str = ""
    where: str = ""
    exits: dict[str, str] = {}  # The rows it can go to, each with a label for that branch.
    subpaths: tuple[str, ...] = ()  # The exits that it comes back from.
    on_error: str | None = None


class StateOutline(msgspec.Struct, frozen=True):
    name: str
    weight: float = 1.0
    paths: tuple[str, ...] = ()
    next: dict[str, float] = {}
    guarded: bool = False


class RobotOutline(msgspec.Struct, frozen=True):
    name: str
    weight: float = 1.0
    states: tuple[StateOutline, ...] = ()
    login: str | None = None
    start: str | None = None
    home: str | None = None


class Outline(msgspec.Struct, frozen=True):
    robots: tuple[RobotOutline, ...] = ()
    rows: tuple[RowOutline, ...] = ()

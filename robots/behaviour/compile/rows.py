"""Turns a table's row, or a state's guard, into something that runs. Mistakes raise ValueError."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from robots.behaviour.compile.binder import Binder
from robots.behaviour.compile.parameters import fit
from robots.behaviour.definitions import Condition, Facts, Row, Step
from robots.behaviour.ops import BUILT_IN, NEVER_BLOCKING, TAKES_MAPPING
from robots.behaviour.plugins import Plugins
from robots.files import Location
from robots.files.problems import suggest

if TYPE_CHECKING:
    from robots.behaviour.robot import Robot

# Tables written for Lua robots put this before every op's name.
_PREFIX = "path_"


def bind_row(
    id: str,
    op: str,
    param: Any,
    next: str,
    on_error: str | None,
    where: Location,
    plugins: Plugins,
    folder: Path,
) -> Row:
    binder = Binder(plugins, folder, id)
    name = _resolve(op, plugins)
    title = f'op "{op}"'
    step: Step
    if name in plugins.of("op"):
        binder.facts.open_ended = True
        step = _counting_passes(binder.python(title, plugins.of("op")[name], param), name)
    else:
        build = BUILT_IN[name]
        if name in TAKES_MAPPING and param and TAKES_MAPPING[name] not in _keys(param):
            param = {TAKES_MAPPING[name]: param}
        positional, named = fit(title, build, param)
        try:
            step = build(binder, *positional, **named)
        except ValueError as error:
            raise ValueError(f"{title}: {error}") from None
    may_block = binder.facts.blocks or name not in NEVER_BLOCKING
    return Row(id, name, step, next, on_error, where, binder.facts, may_block, (id, next))


def bind_condition(spec: Any, plugins: Plugins) -> tuple[Condition, Facts]:
    binder = Binder(plugins, Path())
    return binder.condition(spec), binder.facts


def _counting_passes(step: Step, name: str) -> Step:
    """An op that raises RowError fails under its own name, as an `assert` does."""

    def run(robot: Robot) -> Any:
        robot.runtime.connections.flush_sends()
        jump = step(robot)
        robot.runtime.recorder.passed(name)
        return jump

    return run


def _keys(param: Any) -> list[Any]:
    return list(param) if isinstance(param, dict) else []


def _resolve(op: str, plugins: Plugins) -> str:
    custom = plugins.of("op")
    typed = op.strip()
    spellings = [name for text in (typed, typed.lower()) for name in (text, text.removeprefix(_PREFIX))]
    for known in (custom, BUILT_IN):
        for name in spellings:
            if name in known:
                return name
    raise ValueError(f'there is no op "{op}".{suggest(spellings[-1], [*BUILT_IN, *custom])}')

"""The op that runs a behaviour tree, whose leaves are the scenario's own ops, predicates and paths."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, Any

from robots.ai import FAILURE, RUNNING, Leaves, Tree, load_trees
from robots.ai.binding import LATER, Filler
from robots.ai.params import uses_params
from robots.behaviour.definitions import Step
from robots.behaviour.flow import END_ID, Jump, row_id
from robots.client.errors import ScriptError
from robots.files import InputError, Problems, parse_duration
from robots.files.problems import suggest

if TYPE_CHECKING:
    from robots.behaviour.compile.binder import Binder
    from robots.behaviour.robot import Robot


def tree(
    binder: Binder,
    file: str,
    name: str | None = None,
    tick: Any = "100ms",
    timeout: Any = "10m",
    if_failed: Any = None,
    params: Any = None,
) -> Step:
    try:
        trees = load_trees(binder.folder / file, _leaves(binder))
    except InputError as error:
        raise ValueError(str(error)) from None
    chosen = name or next(iter(trees), "")
    if chosen not in trees:
        raise ValueError(f'{file} has no tree "{chosen}".{suggest(chosen, trees)}')
    paths = [row_id(use.params["id"]) for use in trees[chosen].uses if use.name == "path"]
    if trees[chosen].root.opens and uses_params(paths):
        raise ValueError(
            f"{file}: the id of a `path` cannot use $params. Choose between paths with `random`."
        )
    read_params = binder.value(params)
    binder.facts.late_checks.append(partial(_params_mistakes, trees[chosen], params))
    binder.facts.subpaths += [row for row in paths if row != END_ID]
    binder.facts.files.append(file)
    binder.facts.open_ended = True
    tick_s, timeout_s = parse_duration(tick), parse_duration(timeout)
    on_failure = None if if_failed is None else binder.jump(if_failed)

    def run_tree(robot: Robot) -> Jump | None:
        try:
            mind = trees[chosen].start(robot, robot.random, params=read_params(robot))
        except InputError as error:
            raise ScriptError(str(error)) from None
        started_at = monotonic()
        try:
            while (status := mind.tick(monotonic() - started_at)) is RUNNING:
                if monotonic() - started_at > timeout_s:
                    raise ScriptError(f'tree "{chosen}" was still running after {timeout}.')
                robot.runtime.lifecycle.rest(tick_s)
        finally:
            mind.halt()
        robot.runtime.recorder.passed("tree")
        return on_failure if status is FAILURE else None

    return run_tree


def _params_mistakes(tree: Tree, params: Any, known: Callable[[Any, Any], Any]) -> list[str]:
    """Every name is checked, and each value that is the same for all robots."""
    if isinstance(params, dict):
        given = {name: known(value, LATER) for name, value in params.items()}
    else:
        given = {} if params is None else known(params, LATER)
    if given is LATER:
        return []
    if not isinstance(given, dict):
        return ["`params` is a mapping, such as {reaction: 0.5}, or a $value that holds one."]
    problems = Problems()
    filler = Filler(given, problems)
    filler.check_names(tree.root.opens)
    filler.node(tree.root)
    return list(map(str, problems.errors))


def _leaves(binder: Binder) -> Leaves:
    def path(robot: Robot, id: int | str) -> None:
        robot.run_path(id)

    leaves = Leaves()
    actions = {"path": path, **binder.plugins.of("op")}
    for name, action in actions.items():
        leaves.action(action, name=name)
    for name, condition in binder.plugins.of("predicate").items():
        if name not in actions:
            leaves.condition(condition, name=name)
    return leaves

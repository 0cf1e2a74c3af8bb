"""The messages of a baseline that a later run lacks."""

from robots.metrics.feel import PUSH
from robots.metrics.outline import RowOutline
from robots.metrics.run import Run

# A message that the later run should have had fewer of than this may be missing by chance...
_LEAST_EXPECTED = 8
# ...and one push may go to every player, so it takes this many for each.
_LEAST_PUSHES_PER_PLAYER = 3
# So may a state that it should have played less often than this, however many messages that state sends.
_LEAST_VISITS = 5
_OPS_THAT_NAME_THEIR_MESSAGE = ("call", "send", "expect", "http")


def vanished(before: Run, after: Run) -> tuple[dict[str, int], list[str]]:
    """Those that are gone, with the baseline's counts; and those that a state never drawn may explain."""
    old, new = before.totals, after.totals
    scale = min(after.players * after.duration_s / (before.players * before.duration_s or 1), 1)
    counts = old.sends | {name: tally.count - tally.failures for name, tally in old.requests.items()}
    gone = {
        name: count
        for name, count in counts.items()
        if count * scale >= _LEAST_EXPECTED and name not in new.requests and name not in new.sends
    }
    least_pushes = max(_LEAST_EXPECTED, _LEAST_PUSHES_PER_PLAYER * after.players)
    gone |= {
        PUSH + name: n
        for name, n in old.pushes.items()
        if n * scale >= least_pushes and name not in new.pushes
    }
    undrawn = _undrawn_rows(before, after, scale)
    unsure = sorted(name for name in gone if any(_may_bring(row, name, before) for row in undrawn))
    return {name: gone[name] for name in sorted(gone) if name not in unsure}, unsure


def _undrawn_rows(before: Run, after: Run, scale: float) -> list[RowOutline | None]:
    """The rows of the rare states that only the baseline played. None stands for a state's handler."""
    rows = {row.id: row for row in before.plan.outline.rows}
    found: dict[str, RowOutline | None] = {}
    for robot in before.plan.outline.robots:
        for state in robot.states:
            old, new = (run.totals.states.get(robot.name, {}).get(state.name, 0) for run in (before, after))
            if new or not 0 < old * scale < _LEAST_VISITS:
                continue
            waiting = list(state.paths) or [""]
            while waiting:
                if (id := waiting.pop()) not in found and (id in rows or not id):
                    found[id] = row = rows.get(id)
                    waiting += row.exits if row else ()
    return list(found.values())


def _may_bring(row: RowOutline | None, name: str, before: Run) -> bool:
    if row is None or name.startswith(PUSH):
        return True
    if row.op in _OPS_THAT_NAME_THEIR_MESSAGE:
        return row.label in (name, "")
    # Python counts its passes under its op's name, and may send anything.
    return row.op in before.totals.passed

"""Robots that have waited too long though nothing has timed out: on one row, in a path, or in their login."""

from collections.abc import Iterable

from robots.behaviour.lifecycle import Lifecycle
from robots.metrics.run import Stuck

# A robot still logging in at the end is shut out after this long, and this many times the slowest login...
_LEAST_LOGIN_S, _LOGIN_RATIO = 2.0, 2
# ...or, if it has never played, after half of the run or this long.
_LONGEST_FIRST_LOGIN_S = 30.0
# A path no longer ends once it has run this many times its longest, if it has ended this often.
_ENDLESS_RATIO, _LEAST_ENDINGS = 3, 3
_LOGIN = "logging in"


class StuckFinder:
    def __init__(self, after_s: float) -> None:
        self._after_s = after_s
        # Each robot's progress at the last look, and since when it has been that.
        self._seen: dict[Lifecycle, tuple[int, float]] = {}

    def on_one_row(self, lifecycles: Iterable[Lifecycle], now: float) -> list[Stuck]:
        """Robots that no earlier look has seen rest or make progress for too long."""
        earlier, self._seen, found = self._seen, {}, []
        for lifecycle in lifecycles:
            runtime = lifecycle.runtime
            awake_at = now - runtime.recorder.pauses.total_s(now)
            progress, since = earlier.get(lifecycle, (-1, awake_at))
            if runtime.resting or runtime.progress != progress:
                since = awake_at
            elif awake_at - since >= self._after_s:
                found.append(_stuck(lifecycle, awake_at - since))
            self._seen[lifecycle] = runtime.progress, since
        return found

    def in_endless_paths(self, lifecycles: Iterable[Lifecycle], now: float) -> list[Stuck]:
        """Robots in a path that used to end and now does not. Only the end of a run can tell."""
        found = []
        for lifecycle in lifecycles:
            if path := lifecycle.path_s(now):
                played_s, usual = path
                if usual.ended >= _LEAST_ENDINGS and played_s >= max(
                    self._after_s, _ENDLESS_RATIO * usual.longest_s
                ):
                    found.append(_stuck(lifecycle, played_s, usual.longest_s))
        return found


def _stuck(lifecycle: Lifecycle, for_s: float, usual_s: float | None = None) -> Stuck:
    robot, row = lifecycle.runtime.robot, lifecycle.runtime.row
    place = f"{row.where} (row {row.id})" if row else "its login" if lifecycle.is_logging_in else ""
    return Stuck(robot.index, robot.type, robot.state, place, for_s, usual_s)


def shut_out_late_logins(lifecycles: Iterable[Lifecycle], now: float, run_s: float) -> None:
    """A login queue lets robots in as others leave at the end, which must not pass for a slow login."""
    first_s = min(run_s / 2, _LONGEST_FIRST_LOGIN_S)
    for lifecycle in lifecycles:
        runtime, context = lifecycle.runtime, lifecycle.runtime.context
        usual_s = _LOGIN_RATIO * context.longest_login_s or first_s
        least_s = max(_LEAST_LOGIN_S, usual_s if runtime.robot.round else min(usual_s, first_s))
        if (login_s := lifecycle.login_s(now)) >= least_s and runtime.robot.index not in context.recovering:
            runtime.player.waited_in_vain(now - login_s, now, _LOGIN)
            runtime.player.turned_away(now, _LOGIN)

"""Robots that have waited too long though nothing has timed out: on one row, in a path, or in their login."""

from collections.abc import Iterable

from robots.behaviour.state_loop import StateLoop
from robots.metrics.run import Stuck

# A robot still logging in at the end is shut out after this long, and this many times the slowest login...
_LEAST_LOGIN_S, _LOGIN_RATIO = 2.0, 2
# ...or, if it has never played, that many times the quickest and half of the run or this long.
_LONGEST_FIRST_LOGIN_S = 30.0
# A path no longer ends once it has run this many times its longest, if it has ended this often.
_ENDLESS_RATIO, _LEAST_ENDINGS = 3, 3
_LOGIN = "logging in"


class StuckFinder:
    def __init__(self, after_s: float) -> None:
        self._after_s = after_s
        # Each robot's progress at the last look, and since when it has been that.
        self._seen: dict[StateLoop, tuple[int, float]] = {}

    def on_one_row(self, loops: Iterable[StateLoop], now: float) -> list[Stuck]:
        """Robots that no earlier look has seen rest or make progress for too long."""
        earlier, self._seen, found = self._seen, {}, []
        for loop in loops:
            runtime = loop.runtime
            awake_at = now - runtime.recorder.pauses.total_s(now)
            progress, since = earlier.get(loop, (-1, awake_at))
            if runtime.lifecycle.resting or runtime.paths.progress != progress:
                since = awake_at
            elif awake_at - since >= self._after_s:
                found.append(_stuck(loop, awake_at - since))
            self._seen[loop] = runtime.paths.progress, since
        return found

    def in_endless_paths(self, loops: Iterable[StateLoop], now: float) -> list[Stuck]:
        """Robots in a path that used to end and now does not. Only the end of a run can tell."""
        found = []
        for loop in loops:
            if path := loop.path_s(now):
                played_s, usual = path
                if usual.ended >= _LEAST_ENDINGS and played_s >= max(
                    self._after_s, _ENDLESS_RATIO * usual.longest_s
                ):
                    found.append(_stuck(loop, played_s, usual.longest_s))
        return found


def _stuck(loop: StateLoop, for_s: float, usual_s: float | None = None) -> Stuck:
    robot = loop.runtime.robot
    place = loop.runtime.where() or ("its login" if loop.runtime.login.is_trying else "")
    return Stuck(robot.index, robot.type, robot.state, place, for_s, usual_s)


def shut_out_late_logins(loops: Iterable[StateLoop], now: float, run_s: float) -> None:
    """A login queue lets robots in as others leave at the end, which must not pass for a slow login."""
    for loop in loops:
        runtime, context = loop.runtime, loop.runtime.context
        first_s = max(min(run_s / 2, _LONGEST_FIRST_LOGIN_S), _LOGIN_RATIO * context.quickest_login_s)
        usual_s = _LOGIN_RATIO * context.longest_login_s or first_s
        least_s = max(_LEAST_LOGIN_S, usual_s if runtime.robot.round else min(usual_s, first_s))
        if (login_s := runtime.login.elapsed_s(now)) >= least_s and not runtime.lifecycle.is_recovering:
            runtime.player.waited_in_vain(now - login_s, now, _LOGIN)
            runtime.player.turned_away(now, _LOGIN)

"""Plays a robot as it played in a run, from the checkpoints of its history."""

from collections.abc import Iterable

from robots.behaviour.definitions import State
from robots.behaviour.errors import Retire
from robots.behaviour.robot import Robot
from robots.behaviour.state_loop import StateLoop
from robots.metrics.robot_history import Checkpoint, RobotHistory
from robots.metrics.slice import Example


class ReplayLoop(StateLoop):
    """A partner of the example's robot plays the same states. Its draws and its logins are its own."""

    __slots__ = ("_checkpoints", "_is_partner", "_last_round", "_logins_from")

    def __init__(self, example: Example, history: RobotHistory | None, robot: Robot) -> None:
        super().__init__(robot)
        self._is_partner = str(robot.index) != example.robot
        self._checkpoints = _by_round_and_kind(history.checkpoints if history else ())
        # From this round on, sessions end where they did in the run, and not by the clock.
        self._logins_from = history.logins_from if history and not self._is_partner else None
        self._last_round = example.round or 0
        # An error between two states may have come in the pause, or in the login after it.
        self._rounds = min(self._rounds, self._last_round + (example.moment == "between"))

    def _choose_state(self) -> State | None:
        if self._robot.round >= self._last_round:
            raise Retire
        chosen, checkpoint = super()._choose_state(), self._due("state")
        if chosen is None or checkpoint is None or checkpoint.state not in self.runtime.kind.states:
            return chosen
        if not self._is_partner:
            self._random.seek(checkpoint.draws)
        return self.runtime.position.follow_leader(checkpoint.state)

    def _pause(self) -> None:
        super()._pause()
        if self._due("reconnect") and not self._due("session") and self._lifecycle.online:
            self.runtime.connections.drop_all()

    def _is_session_over(self) -> bool:
        if self._logins_from is None or self._robot.round + 1 < self._logins_from:
            return super()._is_session_over()
        return self._due("session") is not None

    def _log_in_again(self, is_new_session: bool) -> bool:
        if checkpoint := self._due("session" if is_new_session else "reconnect"):
            self._random.seek(checkpoint.draws)
        return super()._log_in_again(is_new_session)

    def _due(self, kind: str) -> Checkpoint | None:
        """That of the round which comes next."""
        if self._is_partner and kind != "state":
            return None
        return self._checkpoints.get((self._robot.round + 1, kind))


def _by_round_and_kind(checkpoints: Iterable[Checkpoint]) -> dict[tuple[int, str], Checkpoint]:
    return {(each.round, each.kind): each for each in checkpoints}

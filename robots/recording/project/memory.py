"""Which replies and draws robots must store, and for how long."""

from collections.abc import Iterator

from robots.recording.players.actions import Action
from robots.recording.players.bodies import ABSENT, at
from robots.recording.players.learning import Players
from robots.recording.players.paths import Path
from robots.recording.players.sessions import Kind, Origin
from robots.recording.players.values import Carried


class Memory:
    def __init__(self, players: Players) -> None:
        self._players = players
        self._owners = {
            Origin("draw", name): kind
            for kind, action in players.actions.items()
            for name in action.plan.draws
        }
        # "save" lasts until the path ends, and "keep" for the robot's life.
        self.stored = {Origin("reply", kind): "save" for kind in players.successes}
        parts = [part for each in players.copies.values() for part in each]
        for part in (*parts, *([players.stock.start] if players.stock else [])):
            if part.origin.role != "push":
                self.stored[part.origin] = "save"
        for action, path in self._readers():
            for need in action.needs:
                is_near = self.stored.get(need.origin) != "keep" and self._comes_before(
                    need.origin, action, path
                )
                self.stored[need.origin] = "save" if is_near and need.origin.role != "response" else "keep"

    @property
    def kept_pushes(self) -> list[str]:
        return [str(origin.of) for origin in self.stored if origin.role == "push"]

    def may_be_missing(self, need: Carried, action: Action, path: Path | None) -> bool:
        """In the login, a missing value is a fault that the user should see."""
        players, origin = self._players, need.origin
        if action.kind in players.frame.only_opening:
            return False
        if origin.role == "copy":
            is_there = any(part.origin.of in players.frame.opening for part in players.copies[origin])
        elif origin.role == "push":
            return origin.of != action.awaits
        else:
            is_there = self._source(origin) in players.frame.opening or self._comes_before(
                origin, action, path
            )
        return not is_there or self.may_lack(need)

    def may_lack(self, value: Carried) -> bool:
        """Whether the value may be absent although its message has come."""
        players, kind = self._players, value.origin.of
        if (
            isinstance(kind, Kind)
            and kind not in players.frame.only_opening
            and players.actions[kind].allowed
        ):
            return True
        bodies = (
            each.body for session in players.sessions for each in session.received.get(value.origin, ())
        )
        return any(at(body, value.path) is ABSENT for body in bodies)

    def _readers(self) -> Iterator[tuple[Action, Path | None]]:
        players = self._players
        in_paths = {kind for state in players.states for kind in state.path.forks}
        for state in players.states:
            yield from ((players.actions[kind], state.path) for kind in state.path.forks)
        for kind, action in players.actions.items():
            if kind not in in_paths or kind in players.frame.opening:
                yield action, None

    def _source(self, origin: Origin) -> Kind:
        return origin.of if isinstance(origin.of, Kind) else self._owners[origin]

    def _comes_before(self, origin: Origin, action: Action, path: Path | None) -> bool:
        return bool(
            path
            and origin.role not in ("push", "copy")
            and path.always_passes(self._source(origin), action.kind)
        )

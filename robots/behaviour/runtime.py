"""The parts of one robot. Each owns its state, and the others ask or tell it. Plug-ins use the Robot."""

from __future__ import annotations

from time import perf_counter
from typing import TYPE_CHECKING, Any

from robots.behaviour.connections import Connections
from robots.behaviour.context import RunContext
from robots.behaviour.definitions import Row
from robots.behaviour.history_text import HistoryText
from robots.behaviour.inbox import Inbox
from robots.behaviour.lifecycle import Lifecycle
from robots.behaviour.login import Login
from robots.behaviour.machine import Position
from robots.behaviour.pacing import Pacer
from robots.behaviour.party import Membership
from robots.behaviour.path import PathRunner
from robots.behaviour.pushes import PushReader
from robots.behaviour.realtime import RealTime
from robots.behaviour.rejoining import Rejoining
from robots.behaviour.walker import Walker
from robots.client.accounting import Accounting
from robots.client.data_usage import DataUsage
from robots.client.waiter import Waiter
from robots.metrics.players import PlayerRecord
from robots.system.secrets import learn_from
from robots.wire.message import plain

if TYPE_CHECKING:
    from robots.behaviour.robot import Robot


class Runtime:
    __slots__ = (
        "accounting", "connections", "context", "data_usage", "history", "inbox", "kind", "lifecycle",
        "login", "membership", "pacer", "paths", "player", "position", "pushes", "real_time", "recorder",
        "rejoining", "reuse", "robot", "timers", "unpicked", "waiter", "walker",
    )  # fmt: skip

    def __init__(self, robot: Robot, context: RunContext, reuse: int) -> None:
        self.robot = robot
        # How many robots of this run had its index before.
        self.reuse = reuse
        self.context: RunContext = context
        self.recorder = context.recorder
        self.kind = context.playbook.types[robot.type]
        self.timers: dict[str, float] = {}
        # For `pick` with `once`: by list, where it is stored and the items that are left.
        self.unpicked: dict[str, tuple[Any, list[Any]]] = {}
        self.waiter = Waiter()
        gate = context.gates.new_player(robot.index, self.kind.party) if context.gates else None
        self.player = PlayerRecord(self.recorder.players, gate)
        self.data_usage = DataUsage(self.recorder)
        self.lifecycle = Lifecycle(robot.index, context, self.waiter, self.player)
        self.history = context.new_history(self.lifecycle)
        self.accounting = Accounting(self.recorder, self.player, self.lifecycle, self)
        self.position: Position = Position(robot, context.machines[robot.type])
        self.pacer = Pacer(self.kind, context, robot.random)
        self.inbox = Inbox()
        self.pushes: PushReader = PushReader(self)
        self.paths: PathRunner = PathRunner(self)
        self.connections: Connections = Connections(self)
        self.real_time: RealTime | None = RealTime(self) if context.is_real_time else None
        self.rejoining: Rejoining | None = Rejoining(self) if len(context.playbook.endpoints) > 1 else None
        self.login: Login = Login(self)
        self.membership: Membership | None = Membership(self, self.kind.party) if self.kind.party else None
        walking = context.playbook.walking
        self.walker: Walker | None = Walker(self, walking) if walking else None

    def idle_s(self) -> float:
        """All the time that it has spent thinking and waiting for other players."""
        return self.lifecycle.rested_s + self.accounting.waited_s

    def where(self, row: Row | None = None) -> str:
        row = row or self.paths.row
        return f"{row.where} (row {row.id})" if row else ""

    def note_failure(self, kind: str, name: str, text: str, now: float) -> None:
        self.history.note_failure(kind, name, text, now)

    def example(self, where: str, name: str, reply: Any) -> dict[str, Any]:
        """`reply` is that of the request `name`, if that is what failed."""
        robot, context, now = self.robot, self.context, perf_counter()
        # The history has only an outline of a long body, and the error may quote the rest.
        learn_from([{key: plain(value) for key, value in held.items()} for held in (robot.saved, robot.kept)])
        text = HistoryText(self.history.copy(), context.event_types, context.playbook, now)
        begun = self.history.checkpoints.rounds_begun
        return {
            "robot": robot.index,
            "type": robot.type,
            "state": robot.state,
            "row": where,
            "recent": text.recent(name, reply),
            "at_s": now,
            "round": begun,
            "moment": "state" if begun > robot.round else "logout" if self.lifecycle.leaving else "between",
            "reuse": self.reuse,
            "history": text.whole,
        }

"""The bot: pushes in, commands out. Its only clock is the tick in the pushes, so it plays at any speed."""

from random import Random
from typing import Any

from robots.ai import SUCCESS
from server_stub.bot.board import Board, Body
from server_stub.bot.knowledge import Opinion
from server_stub.bot.moments import Moment
from server_stub.bot.playbook import Playbook, default_playbook
from server_stub.bot.tactics import slips
from server_stub.bot.thought import Thought

Command = tuple[str, dict[str, Any]]

THINK_S = 1.0
# Hero skills are weighed between two thinks, so that no instant has two actions.
HERO_DELAY_S = 0.4
# After ordering a skill, the bot waits this long to hear of its cooldown before it would order it again.
ORDER_PATIENCE_S = 3.0

# What an honest player is told when the battle moved on while the command travelled.
RACE_CODES = (
    "battle_over",
    "stale_hit",
    "not_in_hand",
    "not_enough_energy",
    "not_your_unit",
    "skill_not_ready",
)


class Brain:
    def __init__(self, profile: str, random: Random, playbook: Playbook | None = None) -> None:
        self._playbook = playbook or default_playbook()
        self._profile = self._playbook.profiles[profile]
        self._random = random
        self._next_think = self._next_hero_look = 0
        self._opinions: dict[str, Opinion] = {}
        self.board: Board | None = None

    def hear(self, name: str, body: Body) -> list[Command]:
        """Take the next push, or a snapshot under the name `lane.start`, and return what to send."""
        board = self.board
        if name == "lane.tick" and board:
            board.take_tick(body)
            commands = self._report_hits(board) if board.shots else []
            if board.tick >= self._next_think:
                commands += self._think(board)
            elif board.tick >= self._next_hero_look:
                commands += self._use_hero(board)
            return commands
        if name == "lane.hand" and board:
            board.take_hand(body)
        elif name == "lane.start":
            board = self.board = Board(body)
            self._opinions = {card: self._playbook.opinion(card) for card in board.costs}
            self._next_think = self._next_hero_look = board.tick + round(THINK_S / board.tick_s)
        return []

    def _report_hits(self, board: Board) -> list[Command]:
        arrived_by = board.tick + board.early_hit_ticks
        reports: list[Command] = []
        flying = []
        for shot in board.shots:
            if shot["lands"] <= arrived_by:
                reports.append(("lane.hit", {"shot": shot["shot"], "target": shot["target"]}))
            else:
                flying.append(shot)
        board.shots = flying
        return reports

    def _think(self, board: Board) -> list[Command]:
        self._next_think = board.tick + round(THINK_S / board.tick_s)
        self._next_hero_look = board.tick + round(HERO_DELAY_S / board.tick_s)
        if not board.affordable():
            return []
        thought = Thought(board, self._profile, self._opinions, self._random)
        self._playbook.think.run(thought, self._random, board.tick * board.tick_s)
        if thought.choice is None:
            return []
        # Until the server's own word arrives, the card and its cost are taken as spent.
        board.hand.remove(thought.choice["card"])
        board.energy -= board.costs[thought.choice["card"]]
        return [("lane.play", thought.choice)]

    def _use_hero(self, board: Board) -> list[Command]:
        self._next_hero_look = self._next_think
        heroes = [
            u for u in board.units.values() if u.manual and u.side == board.side and u.ready <= board.tick
        ]
        if not heroes:
            return []
        thought = Thought(board, self._profile, self._opinions, self._random)
        for hero in heroes:
            tree = self._playbook.moments.get(hero.manual or "")
            good_moment = tree and tree.run(Moment(thought, hero), self._random) is SUCCESS
            if good_moment or slips(thought):
                hero.ready = board.tick + round(ORDER_PATIENCE_S / board.tick_s)
                return [("lane.cast", {"unit": hero.uid})]
        return []

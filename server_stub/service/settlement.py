"""What the end of a battle means for one player: the reward, the ladder, the result push and the replay."""

import asyncio
import logging
import time
from dataclasses import dataclass

from server_stub.lobby import Lobby, Visit
from server_stub.lobby.visit import stacks
from server_stub.rules.battle import Body, Result
from server_stub.service.ladder import LadderService
from server_stub.service.messages import Ended
from server_stub.service.seat import Seat
from server_stub.store.players import Played, PlayerStore
from server_stub.store.replays import REPLAY_FORMAT, Chunk, ReplayStore

log = logging.getLogger(__name__)

# The length of `replay.list`, which is part of every stored player.
BATTLES_LISTED = 10


def log_failure(write: asyncio.Future[None]) -> None:
    """A callback for a write that nobody waits for."""
    if not write.cancelled() and write.exception():
        log.error("a write failed: %s", write.exception())


@dataclass(frozen=True, slots=True)
class Settlement:
    lobby: Lobby
    players: PlayerStore
    replays: ReplayStore
    ladder: LadderService

    async def __call__(self, seat: Seat, ended: Ended) -> None:
        player = seat.player
        result = Result(ended.winner, ended.reason, ended.void).outcome(seat.side)
        reward = self.lobby.content.victory_reward if result == "win" and seat.rewarded else {}
        visit = Visit(self.lobby, player, time.time())
        visit.gain(reward)
        if reward and seat.client:
            seat.client.push("bag.changed", {"items": stacks(visit.changed_items)})
        played = Played(seat.replay, seat.mode, result, ended.reason)
        player.battles = [played, *player.battles][:BATTLES_LISTED]
        self.players.changed(player)

        body: Body = {"result": result, "reason": ended.reason, "reward": reward, "replay": seat.replay}
        if seat.ladder:
            body["ladder"] = await self.ladder.record(seat, seat.ladder, result, ended.duration_s)
        seat.push("battle.end", body)

        packed = seat.journal.chunks()
        chunks = [
            Chunk(seat.replay, index, len(packed), REPLAY_FORMAT, seat.mode, seat.side, messages)
            for index, messages in enumerate(packed)
        ]
        self.replays.save(chunks).add_done_callback(log_failure)

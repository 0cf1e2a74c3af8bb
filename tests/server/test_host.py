"""A finished battle is freed at once, so that no garbage collection has to stop the others for it."""

import asyncio
import gc

import pytest

from server_stub.rules.unit import Unit
from server_stub.rules.world import World
from server_stub.service.host import BattleHost
from server_stub.service.messages import Ended, Open


def count_battle_objects():
    return sum(issubclass(type(each), (World, Unit)) for each in gc.get_objects())


@pytest.mark.parametrize(
    ("mode", "setup"),
    [("lane", {}), ("lane", {"map": "crypt"}), ("atb", {}), ("atb", {"stage": "crypt"})],
    ids=str,
)
def test_finished_battles_leave_no_cycles(mode, setup):
    async def play():
        ended = asyncio.Queue()
        host = BattleHost(10**6, lambda notice: isinstance(notice, Ended) and ended.put_nowait(notice))
        for seed in range(10):
            host.send(Open(key=str(seed), ticket=seed, mode=mode, setup={"seed": seed} | setup))
        return [await ended.get() for _ in range(10)]

    gc.collect()
    gc.disable()
    try:
        before = count_battle_objects()
        assert not any(notice.void for notice in asyncio.run(play()))
        assert count_battle_objects() == before
    finally:
        gc.enable()

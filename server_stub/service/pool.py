"""The pool hands out the least busy battle service for a key, until the key is released."""

import asyncio
import logging
from collections.abc import Callable

from robots.system.signals import describe_exit
from server_stub.rules.battle import Refused
from server_stub.service.host import BattleHost
from server_stub.service.messages import Ended, Notice, Order
from server_stub.service.worker import Worker

log = logging.getLogger(__name__)

# Keeps a worker that dies at once from being restarted in a tight loop.
RESTART_DELAY_S = 0.5

Service = BattleHost | Worker


class Pool:
    def __init__(self, time_scale: float, tell: Callable[[Notice], None]) -> None:
        self._time_scale = time_scale
        self._tell = tell
        self._keys_of: dict[Service, set[str]] = {}
        self._service_of: dict[str, Service] = {}
        self._supervisors: list[asyncio.Task[None]] = []

    async def start(self, workers: int) -> None:
        """With no workers, battles run in this process."""
        if not workers:
            self._keys_of[BattleHost(self._time_scale, self._tell)] = set()
        for worker in await asyncio.gather(*(Worker.start(self._time_scale) for _ in range(workers))):
            self._keys_of[worker] = set()
            self._supervisors.append(asyncio.create_task(self._supervise(worker)))

    async def close(self) -> None:
        for supervisor in self._supervisors:
            supervisor.cancel()
        await asyncio.gather(*self._supervisors, return_exceptions=True)
        for service in self._keys_of:
            await service.close()

    @property
    def keys(self) -> int:
        return len(self._service_of)

    @property
    def services(self) -> int:
        return len(self._keys_of)

    def acquire(self, key: str) -> None:
        if not self._keys_of:
            raise Refused("unavailable", "no battle service is running")
        service = min(self._keys_of, key=lambda each: len(self._keys_of[each]))
        self._keys_of[service].add(key)
        self._service_of[key] = service

    def send(self, order: Order) -> None:
        self._service_of[order.key].send(order)

    def release(self, key: str) -> None:
        self._keys_of[self._service_of.pop(key)].remove(key)

    async def _supervise(self, worker: Worker) -> None:
        while True:
            code = await worker.relay(self._tell)
            lost = list(self._keys_of[worker])
            log.error("a battle worker %s; its %d battles are void", describe_exit(code), len(lost))
            for key in lost:
                self._tell(Ended(key, None, "server_fault", void=True))
            for key in self._keys_of.pop(worker):
                del self._service_of[key]
            await asyncio.sleep(RESTART_DELAY_S)
            worker = await Worker.start(self._time_scale)
            self._keys_of[worker] = set()

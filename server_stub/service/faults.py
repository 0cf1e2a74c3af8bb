"""Opt-in faults, one for each thing that a soak can find."""

import asyncio
import logging
import math
import os
import random
import time
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from robots.files import InputError, Location, suggest

log = logging.getLogger(__name__)


class Fault(NamedTuple):
    default: float
    unit: str
    most: float = math.inf


FAULTS = {
    "memory_leak": Fault(2, "MB a second", most=1000),
    "descriptor_leak": Fault(5, "descriptors a second", most=10_000),
    "key_leak": Fault(1, "share of battles", most=1),
    "session_leak": Fault(0.5, "share of sessions", most=1),
    "latency_drift": Fault(120, "ms more each minute"),
    "stall": Fault(4, "seconds frozen", most=3600),
    "stuck_robots": Fault(0.5, "share of match tickets", most=1),
    "server_exit": Fault(20, "seconds after the start"),
}

# A leak stops here, so that a forgotten server cannot take the machine down.
MAX_LEAKED_BYTES = 2_000_000_000
MAX_LEAKED_DESCRIPTORS = 50_000
STALL_EVERY_S = 15
FAULT_EXIT_CODE = 70
_STEP_S = 0.1


def parse_faults(words: Iterable[str]) -> dict[str, float]:
    """Read `NAME` or `NAME=RATE` words. `none` lets a scenario keep the flag in its launch line."""
    rates = {}
    for word in words:
        name, has_rate, text = word.partition("=")
        if name == "none":
            continue
        if name not in FAULTS:
            advice = suggest(name, FAULTS) or f" The faults are {', '.join(FAULTS)}."
            raise InputError.at(Location("--fault"), f'there is no fault "{name}".{advice}')
        fault = FAULTS[name]
        try:
            rates[name] = float(text) if has_rate else fault.default
        except ValueError:
            rates[name] = math.nan
        if not (math.isfinite(rates[name]) and 0 <= rates[name] <= fault.most):
            bounds = f"from 0 to {fault.most:g}" if math.isfinite(fault.most) else "from 0 up"
            raise InputError.at(
                Location("--fault"), f'{name} takes a number {bounds} ({fault.unit}), not "{text}".'
            )
    return rates


class Faults:
    def __init__(self, rates: Mapping[str, float], chance: random.Random) -> None:
        self.delay_s = 0.0
        self._rates = {name: rate for name, rate in rates.items() if rate}
        self._chance = chance
        self._memory: list[bytes] = []
        self._leaked_bytes = 0
        self._descriptors = 0

    def strikes(self, name: str) -> bool:
        """Draw for a fault whose rate is a share."""
        return name in self._rates and self._chance.random() < self._rates[name]

    async def run(self) -> None:
        """Drive the faults that go by the clock."""
        rates = self._rates
        for name, rate in rates.items():
            log.warning("fault %s is on: %g %s", name, rate, FAULTS[name].unit)
        began_at = time.monotonic()
        next_stall_s: float = STALL_EVERY_S
        while rates:
            await asyncio.sleep(_STEP_S)
            age_s = time.monotonic() - began_at
            self.delay_s = rates.get("latency_drift", 0) / 1000 * age_s / 60
            self._leak_memory(min(int(rates.get("memory_leak", 0) * 1e6 * age_s), MAX_LEAKED_BYTES))
            self._leak_descriptors(min(int(rates.get("descriptor_leak", 0) * age_s), MAX_LEAKED_DESCRIPTORS))
            if "stall" in rates and age_s >= next_stall_s:
                time.sleep(rates["stall"])
                next_stall_s = age_s + rates["stall"] + STALL_EVERY_S
            if age_s >= rates.get("server_exit", math.inf):
                log.critical("fault server_exit: the server dies now")
                os._exit(FAULT_EXIT_CODE)

    def _leak_memory(self, total_bytes: int) -> None:
        if total_bytes > self._leaked_bytes:
            # Pages of zeros would not be resident.
            self._memory.append(b"\xff" * (total_bytes - self._leaked_bytes))
            self._leaked_bytes = total_bytes

    def _leak_descriptors(self, total: int) -> None:
        while self._descriptors < total:
            try:
                os.open(os.devnull, os.O_RDONLY)
            except OSError:
                return
            self._descriptors += 1

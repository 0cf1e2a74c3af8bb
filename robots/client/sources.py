"""The addresses that robots leave from. Each has local ports of its own."""

import _socket
import errno
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from ipaddress import IPv4Address, IPv6Address
from time import perf_counter
from typing import TypeVar

from robots.client.routes import Route
from robots.client.shortages import NoSource
from robots.files import InputError, Location
from robots.system.sockets import PORT_SHORTAGES, is_own_address, is_wrong_source

T = TypeVar("T")
AddressRange = tuple[IPv4Address, IPv4Address] | tuple[IPv6Address, IPv6Address]

# Finding that an address has no port left takes the system a search of them all.
_FULL_FOR_S = 1.0
_MAX_REMEMBERED = 4096
# So many full addresses in a row are a shortage of something else.
_MOST_TRIED = 64
# Not the golden ratio, by which robots choose among a name's addresses.
_STEP = 2**0.5
_FAMILIES = {4: _socket.AF_INET, 6: _socket.AF_INET6}


@dataclass(frozen=True)
class SourceList:
    """What a scenario lists, for all machines."""

    ranges: tuple[AddressRange, ...]
    where: Location
    # Why this machine cannot read the list. That is no mistake on one that only coordinates.
    unreadable: str = ""

    @cached_property
    def own(self) -> "Sources":
        """Those that this machine has. Raises InputError if there is none."""
        if self.unreadable:
            raise InputError.at(self.where, f"source_addresses: {self.unreadable}")
        by_family: dict[int, dict[str, None]] = {}
        for first, last in self.ranges:
            family = _FAMILIES[first.version]
            for address in map(str, map(type(first), range(int(first), int(last) + 1))):
                if is_own_address(family, address):
                    by_family.setdefault(family, {})[address] = None
        if not by_family:
            raise InputError.at(
                self.where,
                "this machine has none of the source_addresses. Add one to a network interface, "
                "or list an address that it has.",
            )
        return Sources({family: list(addresses) for family, addresses in by_family.items()})


class Sources:
    """One machine's."""

    def __init__(self, by_family: dict[int, list[str]]) -> None:
        self._by_family = by_family
        self._full_until: dict[tuple[str, int, Route], float] = {}

    def usable(self, routes: Sequence[Route]) -> list[Route]:
        """Raises NoSource."""
        if routes and not any(route.family in self._by_family for route in routes):
            version = "IPv6" if routes[0].family == _socket.AF_INET6 else "IPv4"
            raise NoSource(f"the address is {version}, and none of this machine's source_addresses is")
        return [route for route in routes if route.family in self._by_family]

    def open(self, index: int, kind: int, route: Route, open_from: Callable[[str], T]) -> T:
        """From the robot's own address or, while that has no port left, from the next. Raises OSError."""
        addresses, now = self._by_family[route.family], perf_counter()
        first, tried = _place_of(index, len(addresses)), 0
        for place in range(first, first + len(addresses)):
            source = addresses[place % len(addresses)]
            if now < self._full_until.get((source, kind, route), now):
                continue
            try:
                with _blaming(source):
                    return open_from(source)
            except OSError as error:
                if error.errno not in PORT_SHORTAGES:
                    raise
            self._note_full((source, kind, route), now)
            if (tried := tried + 1) == _MOST_TRIED:
                break
        raise OSError(errno.EADDRNOTAVAIL, "no source address has a free port")

    def _note_full(self, key: tuple[str, int, Route], now: float) -> None:
        self._full_until.pop(key, None)
        self._full_until[key] = now + _FULL_FOR_S
        if len(self._full_until) > _MAX_REMEMBERED:
            del self._full_until[next(iter(self._full_until))]


@dataclass(frozen=True, slots=True)
class RobotSource:
    """Where one robot's sockets leave from."""

    sources: Sources | None = None
    index: int = 0

    def open(self, kind: int, route: Route, open_from: Callable[[str | None], T]) -> T:
        """`open_from` is given None where the system is to choose. Raises OSError."""
        return self.sources.open(self.index, kind, route, open_from) if self.sources else open_from(None)


@contextmanager
def _blaming(source: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_wrong_source(error, source):
            raise NoSource(f"it cannot be reached from the source address {source}") from None
        raise


def _place_of(index: int, count: int) -> int:
    """Each block of indexes covers every address once. Each begins elsewhere, since types take turns."""
    block, place = divmod(index, count)
    return (place + int(block * _STEP % 1 * count)) % count

"""Which transport carries each scheme. `wire.protocol` says how each is framed."""

from collections.abc import Callable
from typing import Any

from robots.client.connect import Address, Connector
from robots.client.kcp_enet import open_enet, open_kcp
from robots.client.requests import Request
from robots.client.transport import Transport
from robots.wire import Protocol
from robots.wire.protocol import STREAM_SCHEMES

# Also given the robot. Raises ConnectFailed.
Opener = Callable[[Connector, Address, Request, Protocol, Any], Transport]


def _tcp(
    connector: Connector, address: Address, opening: Request, protocol: Protocol, robot: Any
) -> Transport:
    return connector.open_tcp(address, opening)


def _udp(
    connector: Connector, address: Address, opening: Request, protocol: Protocol, robot: Any
) -> Transport:
    return connector.open_udp(address, opening, protocol.layer() if protocol.layer else None, robot)


OPENERS: dict[str, Opener] = {
    **dict.fromkeys(STREAM_SCHEMES, _tcp),
    "udp": _udp,
    "kcp": open_kcp,
    "enet": open_enet,
}

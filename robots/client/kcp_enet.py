"""Opens kcp:// and enet:// connections."""

import _socket
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any

from robots.client.connect import Address, Connector
from robots.client.enet import EnetTransport, library
from robots.client.errors import ScriptError
from robots.client.requests import Request
from robots.client.transport import Transport
from robots.wire import Protocol
from robots.wire.kcp import prepare
from robots.wire.kcp_layer import ConversationIds, KcpLayer
from robots.wire.kcp_spec import as_u32

_conversation_ids = ConversationIds()


def open_kcp(
    connector: Connector, address: Address, opening: Request, protocol: Protocol, robot: Any
) -> Transport:
    _untimed(prepare, opening)
    if protocol.fill_conv:
        read_conv = partial(_number, "conv", protocol.fill_conv, robot)
    else:
        read_conv = partial(_conversation_ids.take, robot.index)
    return connector.open_udp(address, opening, KcpLayer(protocol.kcp, read_conv), robot)


def open_enet(
    connector: Connector, address: Address, opening: Request, protocol: Protocol, robot: Any
) -> Transport:
    _untimed(library, opening)
    data = _number("connect_data", protocol.fill_connect_data, robot) if protocol.fill_connect_data else 0
    try:
        for route in connector.routes_to(address, opening):
            if route.family == _socket.AF_INET:
                open_from = partial(EnetTransport, route, protocol.enet, data, robot.runtime.recorder)
                return connector.source.open(_socket.SOCK_DGRAM, route, open_from)
        raise OSError("ENet needs an IPv4 address")
    except OSError as error:
        raise connector.failure(error, f"{address[0]}:{address[1]}") from None


def _untimed(load: Callable[[], object], opening: Request) -> None:
    """The first import of a library is no part of a connection's time."""
    began_at = perf_counter()
    load()
    opening.sent_at += perf_counter() - began_at


def _number(key: str, fill: Callable[[Any], Any], robot: Any) -> int:
    try:
        return as_u32(fill(robot))
    except ValueError as error:
        raise ScriptError(f"{key}: {error}.") from None

"""Plays five robots over each transport, where there are two local ports. Prints what came of it."""

import json
import socket
import sys
from importlib.util import find_spec
from pathlib import Path

from tests.behaviour.rig import prepare, until
from tests.udp.rig import PROTOCOL

CALL = "[{id: 1, op: call, param: [buy]}]"


def play(folder, rows, target, **options):
    game = prepare(folder, 0, rows, target={"reconnect": 0} | target, **options).spawn(5)
    connected = lambda: sum(bool(loop.runtime.connections.by_name) for loop in game.pool.loops())  # noqa: E731
    until(lambda: game.totals.invalid or game.errors or connected() == 5)
    totals = game.stop(0, is_hurried=True).totals
    return {"invalid": totals.invalid, "failures": totals.pooled().failures}


def main(folder):
    # Servers that never answer, so that each robot holds on to its port.
    held = [socket.create_server(("127.0.0.1", port)) for port in (7001, 7002, 7003)]
    held += [
        socket.create_server(("::1", 7001), family=socket.AF_INET6),
        socket.socket(type=socket.SOCK_DGRAM),
    ]
    held[-1].bind(("127.0.0.1", 7001))
    datagrams = {"protocol": PROTOCOL, "url": "udp://127.0.0.1:7001"}
    login = "[{id: 1, op: http, param: ['http://127.0.0.1:7002/in']}]"
    results = {
        "udp": play(folder, CALL, datagrams),
        "udp from two": play(folder, CALL, datagrams | {"source_addresses": "127.0.0.2-127.0.0.3"}),
        "udp from three": play(folder, CALL, datagrams | {"source_addresses": "127.0.0.2-127.0.0.4"}),
        "tcp": play(folder, CALL, {"url": "tcp://127.0.0.1:7001"}),
        "tcp over IPv6": play(folder, CALL, {"url": "tcp://[::1]:7001"}),
        "http": play(folder, login, {"url": "tcp://127.0.0.1:7001", "locate": 1}),
    }
    # Another program has both ports of the first address, to this server.
    held += [socket.create_connection(("127.0.0.1", 7003)) for _ in range(2)]
    sources = {"url": "tcp://127.0.0.1:7003", "source_addresses": "127.0.0.1-127.0.0.4"}
    results["tcp from the next"] = play(folder, CALL, sources)
    if find_spec("enet"):
        results["enet"] = play(folder, CALL, datagrams | {"url": "enet://127.0.0.1:7001"})
    print(json.dumps(results))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

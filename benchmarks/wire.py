"""The cost of writing one small message and reading its echo, beside the usual way of doing so by hand.

Run: python benchmarks/wire.py
"""

import json
import struct
import time
import tracemalloc
from collections.abc import Callable

from websockets.client import ClientProtocol
from websockets.protocol import State
from websockets.server import ServerProtocol
from websockets.uri import parse_uri

from robots.wire import Channel, Protocol, ProtocolSpec, build_protocol

BODY = {"item": 7, "token": "0123456789abcdef0123456789abcdef"}
FIELDS = {"name": "op", "seq": "seq", "error": "err"}
ECHO = json.dumps({"op": "shop.buy", "seq": 2, **BODY}).encode()
TCP_ECHO, WEBSOCKET_ECHO = struct.pack(">I", len(ECHO)) + ECHO, bytes([0x81, len(ECHO)]) + ECHO
TRIES, MESSAGES, CHANNELS = 15, 5_000, 500


def opened(protocol: Protocol, url: str) -> Channel:
    channel = protocol.open(url)
    if not channel.ready:
        server = ServerProtocol()
        server.receive_data(channel.take_outgoing())
        server.send_response(server.accept(server.events_received()[0]))
        channel.receive(b"".join(server.data_to_send()), [])
    return channel


def tcp_by_hand() -> None:
    data = json.dumps({"op": "shop.buy", "seq": 2, **BODY}).encode()
    _ = struct.pack(">I", len(data)) + data
    json.loads(TCP_ECHO[4 : 4 + struct.unpack_from(">I", TCP_ECHO)[0]])


library = ClientProtocol(parse_uri("ws://game"), state=State.OPEN)


def websocket_by_hand() -> None:
    library.send_text(json.dumps({"op": "shop.buy", "seq": 2, **BODY}).encode())
    library.data_to_send()
    library.receive_data(WEBSOCKET_ECHO)
    json.loads(library.events_received()[0].data)


def microseconds(exchange: Callable[[], object]) -> float:
    started = time.process_time()
    for _ in range(MESSAGES):
        exchange()
    return (time.process_time() - started) / MESSAGES * 1e6


def compare(url: str, header: list[dict[str, str]], echo: bytes, by_hand: Callable[[], None]) -> None:
    protocol = build_protocol(ProtocolSpec.model_validate({"header": header, "fields": FIELDS}))
    channel = opened(protocol, url)

    reader, encode = channel.shortcuts()

    def ours() -> None:
        encode("shop.buy", BODY, 2)
        reader.receive(echo, [])

    # Taking turns gives both the same machine; the least of each is the least disturbed.
    tries = [(microseconds(ours), microseconds(by_hand)) for _ in range(TRIES)]
    ours_us, by_hand_us = map(min, zip(*tries, strict=True))
    tracemalloc.start()
    channels = [opened(protocol, url) for _ in range(CHANNELS)]
    idle_bytes = tracemalloc.get_traced_memory()[0] // len(channels)
    tracemalloc.stop()
    print(
        f"{url:11} {ours_us:.1f} us a message, by hand {by_hand_us:.1f} us "
        f"({by_hand_us / ours_us:.1f} times); {idle_bytes:,} bytes an idle channel"
    )


if __name__ == "__main__":
    compare("tcp://game", [{"field": "length", "type": "u32be"}], TCP_ECHO, tcp_by_hand)
    compare("ws://game", [], WEBSOCKET_ECHO, websocket_by_hand)

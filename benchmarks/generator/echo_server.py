"""An echo server that does as little as it can, over TCP or WebSocket, and counts what it answers."""

import asyncio
import time
from multiprocessing.connection import Connection
from typing import Any, cast

from websockets.frames import apply_mask
from websockets.server import ServerProtocol

from robots.system.limits import raise_descriptor_limit

_LONGEST_SHORT_FRAME = 125
_CLOSE = 8


class Tally:
    def __init__(self) -> None:
        self.clients = 0
        self.messages = 0
        # How long each delayed message was really held, since timers are late too.
        self.held_s: list[float] = []


class Echo(asyncio.BufferedProtocol):
    """Each client has one message in flight, so a read is at most one message."""

    _inbox = memoryview(bytearray(65536))

    def __init__(self, tally: Tally, websocket: bool, delay_s: float) -> None:
        self._tally = tally
        self._websocket = websocket
        self._handshake = ServerProtocol() if websocket else None
        self._delay_s = delay_s

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._tally.clients += 1

    def connection_lost(self, exc: Exception | None) -> None:
        self._tally.clients -= 1

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._inbox

    def buffer_updated(self, nbytes: int) -> None:
        data = bytes(self._inbox[:nbytes])
        if self._handshake:
            self._shake_hands(self._handshake, data)
            return
        if self._websocket:
            length = data[1] & 0x7F
            if data[0] & 0x0F == _CLOSE or length > _LONGEST_SHORT_FRAME or nbytes != 6 + length:
                self._transport.close()
                return
            data = bytes((data[0], length)) + apply_mask(data[6:], data[2:6])
        self._tally.messages += 1
        if self._delay_s:
            asyncio.get_running_loop().call_later(self._delay_s, self._answer_late, data, time.perf_counter())
        else:
            self._transport.write(data)

    def _answer_late(self, data: bytes, read_at: float) -> None:
        self._tally.held_s.append(time.perf_counter() - read_at)
        self._transport.write(data)

    def _shake_hands(self, handshake: ServerProtocol, data: bytes) -> None:
        handshake.receive_data(data)
        for request in handshake.events_received():
            handshake.send_response(handshake.accept(cast(Any, request)))
            self._transport.writelines(handshake.data_to_send())
            self._handshake = None


def serve(pipe: Connection) -> None:
    """Answers ("open", websocket, delay_s) with a port, and ("tally", port) with that port's Tally."""
    raise_descriptor_limit()
    asyncio.run(_obey(pipe))


async def _obey(pipe: Connection) -> None:
    loop = asyncio.get_running_loop()
    tallies: dict[int, Tally] = {}
    while True:
        verb, *details = await asyncio.to_thread(pipe.recv)
        if verb == "open":
            tally = Tally()
            server = await loop.create_server(
                lambda tally=tally, details=details: Echo(tally, *details), "127.0.0.1", 0, backlog=4096
            )
            port = server.sockets[0].getsockname()[1]
            tallies[port] = tally
            pipe.send(port)
        else:
            pipe.send(tallies[details[0]])

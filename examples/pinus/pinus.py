"""The pinus (pomelo) protocol, inside the header that the scenario declares."""

import json
from collections.abc import Iterator
from typing import Any

from robots import Closed, Codec, Frame, Message, codec

HANDSHAKE, ACK, HEARTBEAT, DATA, KICK = 1, 2, 3, 4, 5
REQUEST, NOTIFY, REPLY, PUSH = 0, 1, 2, 3
CONTROL = {"handshake": HANDSHAKE, "ack": ACK, "heartbeat": HEARTBEAT}
NUMERIC_ROUTE = 1
OK = 200


@codec
class Pinus(Codec):
    max_seq = 2**28 - 1

    def __init__(self) -> None:
        # The handshake gives the routes that travel as numbers.
        self.numbers: dict[str, int] = {}
        self.routes: dict[int, str] = {}

    def encode(self, name: str, body: Any, seq: int) -> Frame:
        payload = json.dumps(body or {}).encode()
        if name in CONTROL:
            return Frame(payload if body else b"", {"type": CONTROL[name]})
        numeric = name in self.numbers
        route = self.numbers[name].to_bytes(2) if numeric else bytes([len(name.encode())]) + name.encode()
        start = bytes([REQUEST << 1 | numeric, *varint(seq)] if seq else [NOTIFY << 1 | numeric])
        return Frame(start + route + payload, {"type": DATA})

    def decode(self, frame: Frame) -> Iterator[Message]:
        if frame.header["type"] == DATA:
            yield self.decode_data(iter(frame.body))
        elif frame.header["type"] == HEARTBEAT:
            yield Message("heartbeat")
        elif frame.header["type"] == KICK:
            raise Closed(reason=json.loads(frame.body)["reason"])
        elif frame.header["type"] == HANDSHAKE:
            body = json.loads(frame.body)
            if body["code"] != OK:
                raise Closed(body["code"], "the handshake was refused")
            self.numbers = body["sys"].get("dict", {})
            self.routes = {number: route for route, number in self.numbers.items()}
            self.send("ack")
            yield Message("handshake", body)

    def decode_data(self, data: Iterator[int]) -> Message:
        flag = next(data)
        if flag >> 1 & 7 == REPLY:
            seq = read_varint(data)
            body = json.loads(bytes(data))
            return Message("reply", body, seq, None if body.get("code", OK) == OK else body["code"])
        if flag & NUMERIC_ROUTE:
            route = self.routes[next(data) << 8 | next(data)]
        else:
            route = bytes(next(data) for _ in range(next(data))).decode()
        return Message(route, json.loads(bytes(data)))


def varint(number: int) -> list[int]:
    return [number] if number < 0x80 else [number & 0x7F | 0x80, *varint(number >> 7)]


def read_varint(data: Iterator[int]) -> int:
    byte = next(data)
    return byte if byte < 0x80 else byte & 0x7F | read_varint(data) << 7

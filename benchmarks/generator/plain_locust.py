"""The rival: a Locust user as people write it by hand, with a blocking socket, `json` and `request.fire`."""

import json
import socket
import struct
import time
from urllib.parse import urlsplit

from locust import User, task

import websocket  # isort: skip (Locust must patch the process first.)


class Player(User):
    def on_start(self) -> None:
        self.seq = 0
        url = urlsplit(self.host)
        if url.scheme == "ws":
            self.websocket = websocket.create_connection(self.host)
            self.exchange = self.over_websocket
        else:
            self.socket = socket.create_connection((url.hostname, url.port))
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.reader = self.socket.makefile("rb")
            self.exchange = self.over_tcp

    def over_tcp(self, text: str) -> bytes:
        data = text.encode()
        self.socket.sendall(struct.pack(">I", len(data)) + data)
        return self.reader.read(struct.unpack(">I", self.reader.read(4))[0])

    def over_websocket(self, text: str) -> bytes:
        self.websocket.send(text)
        return self.websocket.recv()

    def call(self, name: str) -> None:
        self.seq += 1
        began = time.perf_counter()
        request = {"op": name, "seq": self.seq, "item": 7, "token": "0123456789abcdef0123456789abcdef"}
        data = self.exchange(json.dumps(request))
        reply = json.loads(data)
        self.environment.events.request.fire(
            request_type="game",
            name=name,
            response_time=(time.perf_counter() - began) * 1000,
            response_length=len(data),
            exception=None if reply["seq"] == self.seq and not reply.get("err") else ValueError(name),
        )

    @task
    def shop(self) -> None:
        for name in ("shop.a", "shop.b", "shop.c", "shop.d", "shop.e"):
            self.call(name)

    @task
    def bag(self) -> None:
        for name in ("bag.a", "bag.b", "bag.c", "bag.d", "bag.e"):
            self.call(name)

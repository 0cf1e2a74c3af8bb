"""A UDP server that shows every player each move, and each player's last stamp, exactly 30 ms late."""

import heapq
import itertools
import json
import select
import socket
import struct
import time

HOLD_S = 0.030


def serve():
    server = socket.socket(type=socket.SOCK_DGRAM)
    server.bind(("127.0.0.1", 0))
    players, due, serials = {}, [], itertools.count()
    print(server.getsockname()[1], flush=True)

    def show_all(**message):
        heapq.heappush(due, (time.monotonic() + HOLD_S, next(serials), json.dumps(message).encode()))

    while True:
        if select.select([server], [], [], max(due[0][0] - time.monotonic(), 0) if due else None)[0]:
            data, address = server.recvfrom(2048)
            message = json.loads(data)
            player = players.setdefault(address, {"id": len(players), "stamp": 0})
            if message["op"] == "join":
                server.sendto(json.dumps(message | {"id": player["id"]}).encode(), address)
                continue
            player["stamp"] = str(message["stamp"])
            (x,) = struct.unpack("f", struct.pack("f", message["x"]))
            show_all(op="snapshot", units=list(players.values()))
            show_all(op="moved", who=str(player["id"]), px=x)
            show_all(op="tick", now=time.time_ns() // 1000)
        while due and due[0][0] <= time.monotonic():
            data = heapq.heappop(due)[2]
            for address in players:
                server.sendto(data, address)


if __name__ == "__main__":
    serve()

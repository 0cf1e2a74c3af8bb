"""A scripted UDP server on a real loopback socket."""

import json
import socket

import gevent

PROTOCOL = {"fields": {"name": "op", "seq": "seq"}}


def datagram(**message):
    return json.dumps(message).encode()


class UdpServer:
    """Echoes every datagram, unless `handle(data, sender)` is replaced."""

    def __init__(self, host="127.0.0.1", port=0):
        self.socket = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.bind((host, port))
        self.socket.setblocking(False)
        self.port = self.socket.getsockname()[1]
        self.received, self.senders = [], set()
        self.handle = self.send
        self._watcher = gevent.get_hub().loop.io(self.socket.fileno(), 1)
        self._watcher.start(self._read)

    def send(self, data, to):
        self.socket.sendto(data, to)

    def target(self, **settings):
        return {"url": f"udp://127.0.0.1:{self.port}", "protocol": PROTOCOL, **settings}

    def stop(self):
        if self.socket.fileno() >= 0:
            self._watcher.close()
            self.socket.close()

    def _read(self):
        try:
            data, sender = self.socket.recvfrom(65536)
        except (BlockingIOError, ConnectionResetError):
            return
        self.received.append(data)
        self.senders.add(sender)
        self.handle(data, sender)


def messages(game):
    return [group.message for group in game.totals.errors.values()]


def successes(game, name):
    tally = game.totals.requests[name]
    return tally.count - tally.failures

"""A server whose fault depends on what a robot chose, and which keeps all that each account sent."""

import threading
from collections import defaultdict
from contextlib import contextmanager, suppress
from json import dumps, loads
from socketserver import StreamRequestHandler, ThreadingTCPServer


class Faulty(ThreadingTCPServer):
    """`decide` is given the account and the request. It returns the reply's fields, or None to hang up."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Player)
        self.url = f"tcp://127.0.0.1:{self.server_address[1]}"
        self.decide = lambda account, request: {}
        self.heard = defaultdict(list)

    def take(self):
        heard, self.heard = self.heard, defaultdict(list)
        return heard


class _Player(StreamRequestHandler):
    def handle(self):
        account = None
        with suppress(OSError):
            while header := self.rfile.read(4):
                request = loads(self.rfile.read(int.from_bytes(header)))
                seq, account = request.pop("seq"), request.get("account", account)
                self.server.heard[account].append(request)
                if (fields := self.server.decide(account, request)) is None:
                    return
                reply = dumps({"op": request["op"], "seq": seq, **fields}).encode()
                self.wfile.write(len(reply).to_bytes(4) + reply)


@contextmanager
def serving():
    with Faulty() as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()

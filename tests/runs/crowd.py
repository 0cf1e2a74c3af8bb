"""A light echo server on one port, which writes down the most TCP clients that it has had at once."""

import json
import resource
import selectors
import socket
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path


def main(port):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    listener = socket.create_server(("127.0.0.1", port), backlog=8192)
    selector, sources, most = selectors.DefaultSelector(), Counter(), 0
    selector.register(listener, selectors.EVENT_READ)
    while True:
        for key, _ in selector.select():
            if key.fileobj is listener:
                client, (source, _) = listener.accept()
                selector.register(client, selectors.EVENT_READ, source)
                sources[source] += 1
                continue
            with suppress(OSError):
                if data := key.fileobj.recv(4096):
                    key.fileobj.sendall(data)
                    continue
            if sources.total() > most:
                most = sources.total()
                Path("most.json").write_text(json.dumps(+sources))
            sources[key.data] -= 1
            selector.unregister(key.fileobj)
            key.fileobj.close()


if __name__ == "__main__":
    main(int(sys.argv[1]))

"""A server that repeats every credential: in its output, with no label, and in its refusals."""

import asyncio
import json
import sys
from contextlib import suppress
from itertools import count

numbers = count()


def answer(request, polls):
    if request["op"] == "login":
        token = f"Leaked{next(numbers)}token"
        print(f"{request['name']} came with {request['p']} on {request['d']} and got {token}")
        return {"me": {"accessToken": token}}
    if request["op"] == "poll":
        # Long after this message has shown itself harmless.
        return {"match": {"ticket": f"Leaked{next(numbers)}ticket"}} if next(polls) % 30 == 29 else {}
    print(f"refusing {request['t']}")
    return {"err": f"no such {request['t']}", "echo": request}


async def serve(reader, writer):
    polls = count()
    with suppress(OSError, asyncio.IncompleteReadError):
        while True:
            request = json.loads(await reader.readexactly(int.from_bytes(await reader.readexactly(4))))
            reply = json.dumps({"op": request["op"], "seq": request["seq"]} | answer(request, polls)).encode()
            writer.write(len(reply).to_bytes(4) + reply)


async def main():
    print("started with", sys.argv[3])
    await asyncio.start_server(serve, "127.0.0.1", int(sys.argv[1]))
    await asyncio.Event().wait()


asyncio.run(main())

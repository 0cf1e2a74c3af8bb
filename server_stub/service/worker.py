"""A battle service in a process of its own. Orders and notices are JSON lines on its standard streams."""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

import msgspec

from robots.system.signals import on_stop_signal
from server_stub.service.engines import load_engines
from server_stub.service.host import BattleHost
from server_stub.service.messages import Notice, Order, Ticked

# Far above the longest line, which is a whole ATB battle played by trees in one step.
MAX_LINE_BYTES = 64 << 20

_encode = msgspec.json.Encoder().encode
_decode_notice = msgspec.json.Decoder(Notice).decode
_decode_order = msgspec.json.Decoder(Order).decode


class Worker:
    """The server's end of a worker process."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        assert process.stdin and process.stdout
        self._process, self._orders, self._notices = process, process.stdin, process.stdout

    @classmethod
    async def start(cls, time_scale: float) -> "Worker":
        pipe = asyncio.subprocess.PIPE
        command = (sys.executable, "-m", __name__, str(time_scale))
        process = await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, limit=MAX_LINE_BYTES
        )
        worker = cls(process)
        # Its first line says that the content is loaded.
        await worker._notices.readline()
        return worker

    def send(self, order: Order) -> None:
        self._orders.write(_encode(order) + b"\n")

    async def relay(self, tell: Callable[[Notice], None]) -> int:
        """Pass on notices until the process ends, and return its exit code."""
        async for line in self._notices:
            if line.endswith(b"\n"):
                tell(_decode_notice(line))
        return await self._process.wait()

    async def close(self) -> None:
        with suppress(ProcessLookupError):
            self._process.kill()
        await self._process.communicate()


async def _orders() -> AsyncIterator[bytes]:
    if sys.platform == "win32":  # Its event loop cannot wait for a standard stream.
        while line := await asyncio.to_thread(sys.stdin.buffer.readline):
            yield line
    else:
        reader = asyncio.StreamReader(limit=MAX_LINE_BYTES)
        loop = asyncio.get_running_loop()
        await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), sys.stdin)
        async for line in reader:
            yield line


async def _serve(time_scale: float) -> None:
    load_engines()
    # Writes may block, since the server never stops reading.
    with suppress(BrokenPipeError), open(sys.stdout.fileno(), "wb", closefd=False) as notices:

        def tell(notice: Notice) -> None:
            notices.write(_encode(notice) + b"\n")
            notices.flush()

        host = BattleHost(time_scale, tell)
        tell(Ticked(0, 0))
        async for line in _orders():
            host.send(_decode_order(line))


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(levelname)s worker: %(message)s")
    # Ctrl-C reaches the whole process group. A worker ends when the server does, which closes its input.
    with on_stop_signal(lambda _name: None):
        asyncio.run(_serve(float(sys.argv[1])))

"""The time and memory that `sparring init --from` takes for a large capture.

python -m benchmarks.recording [--megabytes 200]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from typing import Any

from robots.recording.capture.capture_format import OPENED, RECEIVED, SENT, CaptureWriter
from robots.recording.capture.server import Server

# The pause before it, whether the client sent it, and the message.
Play = Iterator[tuple[float, bool, dict[str, Any]]]


def shopper(random: Random, items: int) -> Play:
    for seq in range(2, sys.maxsize, 2):
        listed = [{"id": random.randrange(10**6), "price": random.randrange(99)} for _ in range(items)]
        yield random.uniform(1, 3), True, {"op": "shop.list", "seq": seq}
        yield 0.002, False, {"op": "shop.list", "seq": seq, "items": listed}
        yield 0.001, True, {"op": "shop.buy", "seq": seq + 1, "item": random.choice(listed)["id"]}
        yield 0.002, False, {"op": "shop.buy", "seq": seq + 1}


def runner(random: Random) -> Play:
    for tick in range(sys.maxsize):
        yield 0.025, True, {"op": "input", "x": random.randrange(999)}
        yield 0.025, False, {"op": "snapshot", "tick": tick}


LOADS: dict[str, tuple[int, Callable[[Random], Play]]] = {
    "10 players, small messages": (10, lambda random: shopper(random, 2)),
    "2,000 players, small messages": (2000, lambda random: shopper(random, 2)),
    "100 players, 30 KB replies": (100, lambda random: shopper(random, 1200)),
    "50 players, streams": (50, runner),
}


def write_capture(path: Path, size: int, players: int, play: Callable[[Random], Play]) -> int:
    writer, count = CaptureWriter(path, Server("tcp", "127.0.0.1", 7000)), 0
    for player in range(1, players + 1):
        now = 1_800_000_000.0
        writer.add(OPENED, player, now, b"127.0.0.1")
        login = [
            (0, True, {"op": "login", "seq": 1, "user": f"p{player}"}),
            (0, False, {"op": "login", "seq": 1}),
        ]
        for messages in (login, play(Random(player))):
            for pause, is_sent, message in messages:
                body, now, count = json.dumps(message, separators=(",", ":")).encode(), now + pause, count + 1
                writer.add(SENT if is_sent else RECEIVED, player, now, len(body).to_bytes(4) + body)
                if writer.size >= size * player / players:
                    break
    writer.close()
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=200)
    size = parser.parse_args().megabytes * 10**6
    for name, (players, play) in LOADS.items():
        with tempfile.TemporaryDirectory() as folder:
            count = write_capture(capture := Path(folder, "play.capture"), size, players, play)
            began = time.monotonic()
            command = [sys.executable, "-m", "robots", "init", f"{folder}/game", "--from", str(capture)]
            _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
            took = f"{time.monotonic() - began:.0f} s, {usage.ru_maxrss / 1000:.0f} MB"
            print(f"{name}: {count:,} messages, {'failed' if status else took}", flush=True)


if __name__ == "__main__":
    main()

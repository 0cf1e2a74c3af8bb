"""Memory per idle robot, and that of 5,000 WebSocket robots beside k6's."""

import shutil
import time

from generator.bench import MB, TCP, WS, Wire, await_users, open_bench, paced

FEW, MANY = 500, 5000
SETTLE_S = 20


def per_idle_robot(scenario: str, wire: Wire) -> None:
    with open_bench() as bench:
        few, many = (bench.sparring(scenario, wire, users, *paced("1h")) for users in (FEW, MANY))
        await_users([few, many])
        time.sleep(3)
        print(f"{wire.scheme:4}{(many.rss() - few.rss()) / (MANY - FEW) / 1024:.1f} KB for each idle robot")


def beside_k6() -> None:
    if not shutil.which("k6"):
        print("k6 is not on PATH, so it is left out.")
    with open_bench() as bench:
        ours = bench.sparring("websocket", WS, MANY, *paced("5s"))
        rivals = [bench.k6(MANY, vus, pause_ms=5000) for vus in (1, 50) if shutil.which("k6")]
        await_users([ours, *rivals])
        time.sleep(SETTLE_S)
        print(f"{MANY:,} WebSocket robots, one request each per 5 s: {ours.rss() / MB:.0f} MB")
        for rival in rivals:
            share = ours.rss() / rival.rss()
            print(f"{rival.title}: {rival.rss() / MB:.0f} MB; Sparring takes {share:.2f} of that")


if __name__ == "__main__":
    per_idle_robot("tcp", TCP)
    per_idle_robot("websocket", WS)
    beside_k6()

"""Memory per idle robot, and that of 5,000 WebSocket robots beside k6's."""

import time

from generator.bench import MB, open_bench, paced

FEW, MANY = 500, 5000
SETTLE_S = 20


def per_idle_robot(scheme: str) -> None:
    with open_bench() as bench:
        few, many = (bench.sparring(scheme, users, *paced("1h")) for users in (FEW, MANY))
        bench.await_users([few, many])
        time.sleep(3)
        print(f"{scheme:4}{(many.rss() - few.rss()) / (MANY - FEW) / 1024:.1f} KB for each idle robot")


def beside_k6() -> None:
    with open_bench() as bench:
        ours = bench.sparring("ws", MANY, *paced("5s"))
        rivals = list(filter(None, [bench.k6(MANY, vus, pause_ms=5000) for vus in (1, 50)]))
        bench.await_users([ours, *rivals])
        time.sleep(SETTLE_S)
        print(f"{MANY:,} WebSocket robots, one request each per 5 s: {ours.rss() / MB:.0f} MB")
        for rival in rivals:
            share = ours.rss() / rival.rss()
            print(f"{rival.title}: {rival.rss() / MB:.0f} MB; Sparring takes {share:.2f} of that")


if __name__ == "__main__":
    per_idle_robot("tcp")
    per_idle_robot("ws")
    beside_k6()

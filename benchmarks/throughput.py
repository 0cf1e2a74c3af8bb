"""Requests per generator CPU-second: 200 robots, no pauses, five calls a path, rivals side by side."""

import time
from statistics import median

from generator.bench import open_bench

USERS = 200
WARM_UP_S = 3
SPELLS = 5
SPELL_S = 4


def compare(scheme: str) -> None:
    with open_bench() as bench:
        contenders = [bench.sparring(scheme, USERS), bench.locust(scheme, USERS)]
        if scheme == "ws":
            contenders += filter(None, [bench.k6(USERS, vus=USERS), bench.k6(USERS, vus=1)])
        bench.await_users(contenders)
        time.sleep(WARM_UP_S)
        spells = [bench.requests_per_cpu_s(contenders, SPELL_S) for _ in range(SPELLS)]
    for place, contender in enumerate(contenders):
        line = f"{scheme:4}{contender.title:16}{median(spell[place] for spell in spells):8,.0f} a CPU-second"
        ratios = [spell[0] / spell[place] for spell in spells]
        if place:
            line += (
                f"; Sparring does {median(ratios):.2f} times that ({min(ratios):.2f} to {max(ratios):.2f})"
            )
        print(line)


if __name__ == "__main__":
    compare("tcp")
    compare("ws")

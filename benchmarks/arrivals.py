"""Whether a server that slows tenfold still sees 50 ± 2 arrivals in every second, by its own count.

python -m benchmarks.arrivals
"""

import sys
import tempfile
import threading
from collections import Counter
from pathlib import Path

from tests.runs.game import serving
from tests.runs.helpers import write_scenario
from tests.support import sparring, wait_until

RATE, TOLERANCE = 50, 2
RUN_S, SLOW_FROM_S = 30, 10
USUAL_S, SLOW_S = 0.1, 1.0


def measure(processes: int) -> bool:
    with serving() as game, tempfile.TemporaryDirectory() as folder:

        def slow_down() -> None:
            wait_until(lambda: game.logins)
            threading.Event().wait(SLOW_FROM_S)
            game.delays_s = dict.fromkeys(("login", "look"), SLOW_S)

        game.delays_s = dict.fromkeys(("login", "look"), USUAL_S)
        threading.Thread(target=slow_down, daemon=True).start()
        load = {"arrivals": {"rate": RATE}, "duration": RUN_S}
        scenario = write_scenario(Path(folder), game, robot={"rounds": 5}, load=load)
        summary = sparring("run", scenario, "--processes", processes, out=Path(folder) / "run").summary
        began = game.logins[0][0]
        by_second = Counter(int(at - began) for at, _ in game.logins)
    rates = [by_second[second] for second in range(RUN_S)]
    print(
        f"--processes {processes}: {summary['verdict']}, from {min(rates)} to {max(rates)} logins a second, "
        f"{len(game.logins):,} in all, up to {summary['users']} players at once"
    )
    return all(abs(rate - RATE) <= TOLERANCE for rate in rates)


if __name__ == "__main__":
    sys.exit(not all([measure(1), measure(2)]))

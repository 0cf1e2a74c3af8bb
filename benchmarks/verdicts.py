"""How often a run's verdict is right, on seeded servers whose truth is known, in simulated time.

    python -m benchmarks.verdicts [--runs 12] [--seed 1] [--json] [FAMILY ...]

Exits with 1 if a broken server passes, or is not failed for its own fault; or if over 1% of the healthy
ones do not pass. Linux only.
"""

from benchmarks.simulation import clock  # isort: skip

clock.install()

from benchmarks.simulation.stage import stage  # noqa: E402  # isort: skip

import argparse  # noqa: E402
import json  # noqa: E402
import sys  # noqa: E402

from benchmarks.simulation import broken, healthy, launch_day, real_time  # noqa: E402, F401
from benchmarks.simulation.families import FAMILIES  # noqa: E402
from robots.reports.summary import summary  # noqa: E402
from robots.system.chance import stream  # noqa: E402

MOST_FALSE_FAILS = 0.01


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=list(FAMILIES), metavar="FAMILY")
    parser.add_argument("--runs", type=int, default=12, help="runs of each family")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--json", action="store_true", help="print each run's summary, and nothing else")
    options = parser.parse_args()
    say = (lambda _: None) if options.json else print
    runs, wrong, false_passes = {True: 0, False: 0}, {True: 0, False: 0}, 0
    with stage() as play:
        for name in options.families:
            family, misses = FAMILIES[name], []
            for number in range(options.runs):
                case = family.case(stream(options.seed, name, number))
                result = play(case)
                reasons = " ".join(result.reasons)
                if result.verdict not in family.verdicts or family.told not in reasons:
                    misses.append(f"    run {number}, {case.users} robots: {result.verdict}. {reasons}")
                    false_passes += result.verdict == "pass"
                if options.json:
                    seen = {"seen": case.server.seen, "logins": case.server.logins}
                    print(json.dumps({"family": name, **seen, **summary(result)}))
            runs[family.is_broken] += options.runs
            wrong[family.is_broken] += len(misses)
            truth = "broken" if family.is_broken else "healthy"
            say("\n".join([f"{truth:8}{name:48}{options.runs - len(misses):3} of {options.runs}", *misses]))
    say(f"Broken: {runs[True]} runs, {false_passes} passed, {wrong[True]} judged wrongly.")
    say(f"Healthy: {runs[False]} runs, {wrong[False]} did not pass.")
    return 0 if not wrong[True] and wrong[False] <= MOST_FALSE_FAILS * runs[False] else 1


if __name__ == "__main__":
    sys.exit(main())

"""How often the right gate is named, on seeded servers whose truth is known, in simulated time.

    python -m benchmarks.gates [--runs 10] [--seed 1] [--show] [FAMILY ...]

Each run has 2 to 5 gates and 60 to 120 robots of two types, and the gate `small` has 6 or 7 of them.
Exits with 1 if a sick gate is missed, or a healthy one is named. Linux only.
"""

from benchmarks.simulation import clock  # isort: skip

clock.install()

from benchmarks.simulation.stage import stage  # noqa: E402  # isort: skip

import argparse  # noqa: E402
import sys  # noqa: E402
from unittest.mock import patch  # noqa: E402

from benchmarks.simulation.gates import FAMILIES, Gates  # noqa: E402
from robots.system.chance import stream  # noqa: E402
from robots.verdict.gates import statuses  # noqa: E402


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=list(FAMILIES), metavar="FAMILY")
    parser.add_argument("--runs", type=int, default=10, help="runs of each family")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print what each run says of its gates")
    options = parser.parse_args()
    wrong = 0
    with stage() as play:
        for name in options.families:
            family, right = FAMILIES[name], 0
            for number in range(options.runs):
                gates = Gates(stream(options.seed, name, number))
                family.change(gates)
                with patch("robots.client.connect.Connector.open_socket", gates.accept):
                    result = play(gates.case)
                gates.close()
                named = {
                    gate: status
                    for gate, status in statuses(result.run).items()
                    if status not in ("same", "unclear")
                }
                told = [
                    each for each in result.reasons + result.judgement.warnings if each.startswith("Gate ")
                ]
                is_right = named == family.named and len(told) == len(named) and family.told in " ".join(told)
                is_right &= result.verdict == (family.verdict or result.verdict)
                right += is_right
                if options.show or not is_right:
                    print(f"    run {number}: {result.verdict}. {' '.join(told or result.reasons)}")
            print(f"{'sick' if family.named else 'healthy':8}{name:48}{right:3} of {options.runs}")
            wrong += options.runs - right
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())

"""Judge many random protocols: `python -m tests.recording.layouts_sweep FIRST_SEED COUNT`."""

import sys
from collections import Counter

from tests.recording.layout_judge import judge

if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    verdicts = Counter()
    for seed in range(first, first + count):
        verdict = judge(seed)
        verdicts[verdict.partition(":")[0]] += 1
        if verdict.startswith("wrong"):
            print(seed, verdict, flush=True)
    print(dict(verdicts))

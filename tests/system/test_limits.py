import os

import pytest

from robots.cli.options import _processes


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_one_process_a_core_counts_only_the_cores_allowed():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert _processes(-1) == 1
    finally:
        os.sched_setaffinity(0, allowed)

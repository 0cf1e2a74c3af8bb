import subprocess
import sys

import pytest

from tests.support import ROOT


@pytest.mark.parametrize(
    "check",
    [
        "locusts_stores_stay_bounded",
        "the_whole_heap_is_walked_only_once_garbage_has_piled_up",
        "robots_that_left_are_collected_while_others_keep_coming",
        "a_few_dead_cycles_do_not_keep_much_memory",
    ],
)
def test_in_a_process_with_locust(check):
    done = subprocess.run(
        [sys.executable, "-m", "tests.runs.in_locust", check], cwd=ROOT, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()

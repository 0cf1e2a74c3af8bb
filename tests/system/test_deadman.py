"""The dead man's switch, in a process that is alive."""

import subprocess
import sys

import pytest

from tests.support import ROOT

# The switch trips again and again, as it does after each stop.
BUSY = """
import signal, time
from robots.system.deadman import dead_mans_switch

with dead_mans_switch("stuck") as show_life:
    for _ in range(200):
        signal.setitimer(signal.ITIMER_REAL, 0.001)
        time.sleep(0.002)
        show_life()
print("alive")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX only")
def test_a_process_that_shows_life_after_the_switch_trips_goes_on():
    done = subprocess.run([sys.executable, "-c", BUSY], capture_output=True, text=True, cwd=ROOT, timeout=60)
    assert (done.returncode, done.stdout) == (0, "alive\n"), done.stderr

import subprocess
import sys

import psutil

from robots.system.children import Child, is_running
from tests.support import wait_until

# As a start script does: it starts the server and exits.
LAUNCHER = """
import subprocess, sys
print(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"]).pid, flush=True)
"""


def test_stop_ends_a_program_whose_parent_has_exited():
    child = Child([sys.executable, "-c", LAUNCHER], stdout=subprocess.PIPE)
    orphan = psutil.Process(int(child.popen.stdout.readline()))
    child.popen.wait()
    assert is_running(orphan)
    child.stop(patience_s=1)
    wait_until(lambda: not is_running(orphan))

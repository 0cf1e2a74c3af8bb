import subprocess
import sys

import psutil

from robots.system.children import Child, is_running
from robots.system.signals import describe_exit
from tests.support import wait_until

# Starts a grandchild that leaves the process group if told to, and prints its id once both ignore SIGTERM.
STUBBORN_FAMILY = """
import signal, subprocess, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
sleeper = [sys.executable, "-c", "import time; time.sleep(120)"]
print(subprocess.Popen(sleeper, start_new_session="leave" in sys.argv).pid, flush=True)
time.sleep(120)
"""


def test_stop_kills_a_family_that_ignores_sigterm_and_leaves_the_group():
    child = Child([sys.executable, "-c", STUBBORN_FAMILY, "leave"], stdout=subprocess.PIPE)
    grandchild = psutil.Process(int(child.popen.stdout.readline()))
    child.stop(patience_s=0.1)
    assert describe_exit(child.exit_code()) == "was killed by SIGKILL"
    wait_until(lambda: not is_running(grandchild))


def test_stop_lets_a_program_finish_its_clean_up():
    program = """
import signal, sys, time
signal.signal(signal.SIGTERM, lambda *_: (time.sleep(0.1), sys.exit(7)))
print(flush=True)
time.sleep(120)
"""
    child = Child([sys.executable, "-c", program], stdout=subprocess.PIPE)
    child.popen.stdout.readline()
    child.stop(patience_s=60)
    assert describe_exit(child.exit_code()) == "exited with code 7"


def test_a_family_ends_when_its_owner_is_killed():
    owner_code = f"""
import sys, time
from robots.system.children import Child
child = Child([sys.executable, "-c", {STUBBORN_FAMILY!r}])
time.sleep(120)
"""
    with subprocess.Popen([sys.executable, "-c", owner_code], stdout=subprocess.PIPE) as owner:
        owner.stdout.readline()
        wait_until(lambda: len(psutil.Process(owner.pid).children()) == 2)  # The program and its keeper.
        family = psutil.Process(owner.pid).children(recursive=True)
        owner.kill()
    wait_until(lambda: not any(map(is_running, family)))


def test_a_child_gets_the_token_only_if_it_is_given(monkeypatch):
    monkeypatch.setenv("SPARRING_TOKEN", "ours")
    command = [sys.executable, "-c", "import os; print(os.environ.get('SPARRING_TOKEN'))"]
    for env, seen in ((None, b"None"), ({"SPARRING_TOKEN": "given"}, b"given")):
        child = Child(command, env=env, stdout=subprocess.PIPE)
        assert child.popen.communicate()[0].strip() == seen
        child.stop(patience_s=1)

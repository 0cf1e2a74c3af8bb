import subprocess
import sys
from contextlib import contextmanager

import pytest

from robots.target.processes import read_processes

MB = 2**20


@contextmanager
def running(code):
    program = f"import os, resource, sys\n{code}\nprint(flush=True)\nsys.stdin.read()"
    with subprocess.Popen(
        [sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        yield process


def test_memory_that_forks_share_is_counted_once():
    with running("held = b'x' * 100 * 2**20\nos.fork()\nos.fork()") as server:
        for _ in range(4):
            server.stdout.readline()
        assert 100 * MB < read_processes(server.pid).rss_bytes < 130 * MB


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows another process's limits")
def test_the_use_of_limits_is_read():
    code = """
resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))
resource.setrlimit(resource.RLIMIT_DATA, (200 * 2**20,) * 2)
held = b'x' * 100 * 2**20, [os.dup(0) for _ in range(47)]
"""
    with running(code) as server:
        server.stdout.readline()
        reading = read_processes(server.pid)
    assert (reading.descriptor_use, reading.memory_use) == pytest.approx((0.5, 0.55), abs=0.06)

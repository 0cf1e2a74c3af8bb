import subprocess

import pytest

from tests.runs.game import serving


@pytest.fixture
def game():
    with serving() as game:
        yield game


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def start(tmp_path):
    """Start a command without waiting for it. Whatever still runs after the test is killed."""
    started = []

    def start(*command, cwd=tmp_path, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        started.append(subprocess.Popen(list(map(str, command)), cwd=cwd, **pipes, **options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()

import os
import shutil
import sys

import pytest

from robots.cli import main


@pytest.fixture(autouse=True)
def few_careers(monkeypatch):
    """They take most of a report's time."""
    monkeypatch.setattr("robots.tuning.calibrate.journeys.CAREERS", 3)


@pytest.fixture
def sparring(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, and gives its exit code and all that it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        return ending.value.code, "".join(capsys.readouterr())

    return run


@pytest.fixture
def node():
    if not shutil.which("node") and not os.environ.get("CI"):
        pytest.skip("needs Node")
    return "node"

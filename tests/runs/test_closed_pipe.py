"""The exit code is the verdict even when the output's reader has left, as in `sparring run | head -1`."""

import json
import os
import subprocess
import sys

import pytest

from tests.runs.helpers import looking_by, write_scenario
from tests.support import ROOT, SPARRING

LOCUST = [sys.executable, "-m", "locust", "-f", ROOT / "locustfile.py", "--headless", "--scenario"]


def exit_code_unread(*command):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        return subprocess.run(list(map(str, command)), stdout=pipe, stderr=pipe, timeout=120).returncode


@pytest.mark.parametrize(("message", "verdict", "code"), [("look", "pass", 0), ("bad", "fail", 1)])
@pytest.mark.parametrize(
    "command",
    [
        pytest.param([*SPARRING, "run"], id="sparring"),
        pytest.param([*SPARRING, "run", "--processes", 2], id="processes", marks=pytest.mark.slow),
        pytest.param(LOCUST, id="locust", marks=pytest.mark.slow),
    ],
)
def test_a_run_exits_with_its_verdict(tmp_path, game, out, command, message, verdict, code):
    rows = looking_by({"op": "call", "param": [message]})
    scenario = write_scenario(tmp_path, game, rows=rows, robot={"rounds": 2})
    assert exit_code_unread(*command, scenario, "-u", 2, "--out", out) == code
    assert json.loads((out / "summary.json").read_text())["verdict"] == verdict
    assert exit_code_unread(*SPARRING, "report", out) == code


@pytest.mark.parametrize("command", ["check", "graph", "trace"])
def test_other_commands_tell_good_input_from_bad(tmp_path, game, command):
    assert exit_code_unread(*SPARRING, command, write_scenario(tmp_path, game, robot={"rounds": 1})) == 0
    assert exit_code_unread(*SPARRING, command, tmp_path / "missing.yaml") == 2


def test_a_simulation_does_not_look_aborted():
    assert exit_code_unread(sys.executable, "-m", "server_stub", "simulate", "--battles", 1) == 0

"""The exit code is the verdict even when the output's reader has left or never reads."""

import json
import os
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.runs.helpers import counts, looking_by, write_scenario
from tests.support import ROOT, SPARRING, wait_until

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


@pytest.mark.skipif(sys.platform == "win32", reason="fills a pipe without blocking")
@pytest.mark.slow
@pytest.mark.parametrize(
    "command", [[*SPARRING, "run"], pytest.param(LOCUST, marks=pytest.mark.long)], ids=["sparring", "locust"]
)
def test_robots_play_on_while_nobody_reads_a_full_standard_error(tmp_path, game, out, command):
    rows = looking_by({"op": "say", "param": ["hello"]}, {"op": "call", "param": ["look"]})
    scenario = write_scenario(tmp_path, game, rows=rows, robot={"rounds": 25})
    reading, writing = os.pipe()
    arguments = list(map(str, [*command, scenario, "-u", 2, "--out", out]))
    with (
        subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=writing) as run,
        os.fdopen(reading, "rb"),
        os.fdopen(writing, "wb"),
    ):
        wait_until(out.exists)  # Locust greets before it lets Sparring in.
        os.set_blocking(writing, False)
        with suppress(BlockingIOError):
            while True:
                os.write(writing, b".")
        os.set_blocking(writing, True)
        assert (run.communicate(timeout=60)[0][:4], run.returncode) == (b"PASS", 0)
    assert counts(json.loads((out / "summary.json").read_text())) == {"login": 2, "look": 50}


def test_a_reader_that_keeps_up_gets_every_line_in_order():
    lines = "import sys; [print(number, 'é', file=sys.stderr) for number in range(50_000)]"
    program = f"from robots.generator.stderr import queue_stderr; queue_stderr(); {lines}"
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", program], capture_output=True, encoding="utf-8"
    )
    assert done.stderr.splitlines() == [f"{number} é" for number in range(50_000)]


@pytest.mark.parametrize("command", ["check", "graph", "trace"])
def test_other_commands_tell_good_input_from_bad(tmp_path, game, command):
    assert exit_code_unread(*SPARRING, command, write_scenario(tmp_path, game, robot={"rounds": 1})) == 0
    assert exit_code_unread(*SPARRING, command, tmp_path / "missing.yaml") == 2


def test_a_simulation_does_not_look_aborted():
    assert exit_code_unread(sys.executable, "-m", "server_stub", "simulate", "--battles", 1) == 0

"""What happens to the generator itself: it is stopped, held by a plug-in, or its clock is set."""

import os
import signal
import time

import pytest

from tests.runs.helpers import descendants, finish, looking_by, survivors, wait_for_play, write_scenario
from tests.support import SPARRING, sparring, wait_until

pytestmark = pytest.mark.slow

SPINS = {
    "op": "@op\ndef spin(robot):\n    while True: pass",
    "op with a bare except": """@op
def spin(robot):
    while True:
        try:
            while True: pass
        except: pass""",
    "push handler": """@op
def spin(robot): robot.send('ping')
@on_push('ping')
def handle(robot, body):
    while True: pass""",
}


def write_with_op(folder, game, code):
    scenario = write_scenario(folder, game, rows=looking_by({"op": "spin"}), plugins=["ops.py"])
    (folder / "ops.py").write_text(f"from robots import on_push, op\n{code}\n")
    return scenario


@pytest.mark.parametrize(("kind", "processes"), [*((kind, 1) for kind in SPINS), ("op", 2)])
def test_a_plug_in_that_never_yields_ends_the_run_and_is_named(tmp_path, game, out, kind, processes):
    scenario = write_with_op(tmp_path, game, SPINS[kind])
    done = sparring("run", scenario, "-u", 6, "-t", "1h", "--processes", processes, out=out)
    name = "handle" if kind == "push handler" else "spin"
    assert (done.code, done.summary["errors"]) == (3, []), done.output
    assert done.summary["reasons"][0].startswith(f"The plug-in {name} (ops.py:")


@pytest.mark.parametrize(("work", "is_asked"), [("while True: pass", True), ("sum(range(10**14))", False)])
def test_sigterm_or_a_c_call_that_never_returns_ends_a_run(tmp_path, out, start, work, is_asked):
    scenario = write_with_op(tmp_path, None, f"@op\ndef spin(robot):\n    open('spinning', 'w')\n    {work}")
    run = start(*SPARRING, "run", scenario, "-u", 1, "--out", out)
    wait_until((tmp_path / "spinning").exists)
    time.sleep(0.5)
    children = descendants(run)
    if is_asked:
        run.terminate()
    done = finish(run, out)
    assert (done.code, done.stdout[:7], "spin" in done.stdout) == (3, "INVALID", True), done.output
    wait_until(lambda: not survivors(children))


@pytest.mark.parametrize("processes", [1, 2])
def test_a_signal_does_not_wait_for_a_long_timeout(tmp_path, game, out, start, processes):
    game.delays_s = {"look": 3600}
    scenario = write_scenario(tmp_path, game, target={"timeout": "1h"}, load={"grace": 0})
    run = start(*SPARRING, "run", scenario, "-u", 2, "-t", "1h", "--processes", processes, "--out", out)
    wait_until(lambda: game.counts["look"] == 2)
    run.terminate()
    run.wait(25)
    assert "2 requests had no reply" in " ".join(finish(run, out).summary["warnings"])


def test_replies_that_came_while_the_generator_was_stopped_are_read_before_anything_expires(
    tmp_path, game, out, start
):
    game.delays_s = {"look": 0.3}
    # With a plug-in, so that the pause is long enough to trip the watch on those too.
    (tmp_path / "ops.py").touch()
    scenario = write_scenario(
        tmp_path, game, target={"timeout": "2s"}, thresholds={"*": ["max < 2s"]}, plugins=["ops.py"]
    )
    run = start(*SPARRING, "run", scenario, "-u", 20, "-r", 100, "-t", "19s", "--out", out)
    wait_until(lambda: game.counts["look"] > 30)
    run.send_signal(signal.SIGSTOP)
    time.sleep(5.5)
    run.send_signal(signal.SIGCONT)
    done = finish(run, out)
    assert (done.code, done.summary["errors"], done.summary["findings"]) == (3, [], []), done.output
    assert "only because the load generator paused" in " ".join(done.summary["reasons"])


STEPPED_CLOCK = """
import os, time
real = time.time
time.time = lambda: real() + (float(os.environ["STEP_S"]) if os.path.exists(os.environ["STEP_FILE"]) else 0)
"""


@pytest.mark.parametrize("step_s", [90, -90])
def test_a_step_of_the_wall_clock_changes_nothing(tmp_path, game, out, start, step_s):
    (tmp_path / "sitecustomize.py").write_text(STEPPED_CLOCK)
    env = os.environ | {
        "PYTHONPATH": str(tmp_path),
        "STEP_S": str(step_s),
        "STEP_FILE": str(tmp_path / "step"),
    }
    stages = [{"users": 2, "hold": "4s"}, {"users": 6, "hold": "3s"}]
    scenario = write_scenario(tmp_path, game, load={"stages": stages})
    run = start(*SPARRING, "run", scenario, "--processes", 2, "--out", out, env=env)
    wait_for_play(out)
    time.sleep(1)
    (tmp_path / "step").touch()
    done = finish(run, out)
    assert (done.code, len(game.logins), round(done.summary["duration_s"])) == (0, 6, 7), done.output

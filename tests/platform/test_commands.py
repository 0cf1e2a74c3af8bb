import os
import signal
import subprocess
import sys

import psutil
import pytest

from tests.runs.helpers import (
    counts,
    descendants,
    finish,
    looking_by,
    survivors,
    wait_for_play,
    write_scenario,
)
from tests.support import ROOT, SPARRING, sparring, wait_until

pytestmark = pytest.mark.slow

IS_WINDOWS = sys.platform == "win32"


def is_server_gone(folder):
    return not psutil.pid_exists(int((folder / "server.pid").read_text()))


def test_the_starter_passes_with_a_battle_worker(out):
    done = sparring("run", "-u", 10, "-t", "3s", "--seed", 1, "--set", "workers=1", out=out)
    assert (done.code, done.summary["errors"]) == (0, []), done.output


def test_two_processes_count_what_the_server_counts(tmp_path, game, out):
    scenario = write_scenario(tmp_path, game, robot={"rounds": 5})
    done = sparring("run", scenario, "-u", 20, "-r", 100, "--processes", 2, out=out)
    assert done.code == 0, done.output
    assert counts(done.summary) == game.counts == {"login": 20, "look": 100}


def test_a_soak_samples_its_server_and_stops_it(tmp_path, out):
    done = sparring("soak", write_scenario(tmp_path), "-u", 5, "-t", "4s", out=out)
    assert (done.summary["complete"], done.summary["errors"]) == (True, []), done.output
    assert "memory_leak" in done.summary["checks"]
    assert is_server_gone(tmp_path)


def test_a_trace_follows_a_robot_and_stops_its_server(tmp_path):
    done = sparring("trace", write_scenario(tmp_path), "--rounds", 2)
    assert (done.code, "Requests: 3." in done.stdout) == (0, True), done.output
    assert is_server_gone(tmp_path)


@pytest.mark.parametrize("is_program", [False, True])
def test_a_tune_writes_its_table(out, is_program):
    duel = f"{ROOT / 'examples' / 'tuning' / 'duel.py'}:play"
    program = f'{sys.executable} -m robots.tuning.calibrate.worker "{duel}"'
    game = ["--command", program] if is_program else [duel]
    done = sparring("tune", *game, "--battles", 300, "--workers", 2, out=out)
    assert (done.code, (out / "levels.json").exists()) == (0, True), done.output


def test_an_overloaded_generator_is_named(tmp_path, game, out):
    (tmp_path / "ops.py").write_text(
        "from robots import op\n\n@op\ndef hog(robot):\n    sum(range(2_000_000))\n    robot.call('look')\n"
    )
    scenario = write_scenario(tmp_path, game, rows=looking_by({"op": "hog"}), plugins=["ops.py"])
    done = sparring("run", scenario, "-u", 30, "-r", 100, "-t", "4s", out=out)
    assert done.code == 3
    assert "generator was overloaded" in done.summary["reasons"][0]
    assert "the plug-in hog in ops.py" in done.summary["reasons"][0]


def test_after_a_hard_kill_nothing_is_left_running_and_a_report_can_be_made(tmp_path, out, start):
    run = start(*SPARRING, "run", write_scenario(tmp_path), "-t", "1h", "--processes", 2, "--out", out)
    wait_for_play(out)
    children = descendants(run)
    assert len(children) >= 3
    run.kill()
    wait_until(lambda: not survivors(children))
    done = sparring("report", out)
    done.out = out
    assert (done.summary["verdict"], done.summary["complete"]) == ("invalid", False)


@pytest.mark.skipif("WINEPREFIX" in os.environ and IS_WINDOWS, reason="Ctrl-Break needs a Windows console")
def test_a_request_to_stop_still_writes_results_and_leaves_no_child(tmp_path, out, start):
    flags = subprocess.CREATE_NEW_PROCESS_GROUP if IS_WINDOWS else 0
    scenario = write_scenario(tmp_path)
    run = start(*SPARRING, "run", scenario, "-t", "1h", "--processes", 2, "--out", out, creationflags=flags)
    wait_for_play(out)
    children = descendants(run)
    run.send_signal(signal.CTRL_BREAK_EVENT if IS_WINDOWS else signal.SIGTERM)
    done = finish(run, out)
    assert (done.code, done.summary["complete"], survivors(children)) == (3, False, []), done.output


def test_a_launched_servers_output_reaches_its_log_masked(tmp_path, out):
    launch = [
        "$python",
        "-c",
        "import sys; sys.exit('no ' + sys.argv[2])",
        "--password",
        "swordfish",
        "$port",
    ]
    done = sparring("run", write_scenario(tmp_path, target={"launch": launch}), out=out)
    assert "Its log ends: no ***" in done.output
    assert (out / "server.log").read_text() == "no *********\n"

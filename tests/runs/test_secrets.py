"""What a run reads from the environment stays out of all that it shows and writes."""

import os

import pytest

from tests.runs.helpers import looking_by, write_scenario
from tests.support import sparring

SECRET = "hunter2secret"
NAMING_OPS = """
import os
from robots import op

@op
def name_things(robot):
    secret = os.environ["TRIAL_KEY"]
    robot.count(secret)
    robot.rate(secret, True)
    robot.record_time(secret, 1)
    robot.call(f"wait.{secret}", waiting=True)
    robot.call(f"deny.{secret}", allow=[f"deny.{secret}"])
    robot.send(f"echo.{secret}")
    robot.expect(f"echo.{secret}", measure=f"took.{secret}")
"""


def run(command, scenario, secret, *flags, **options):
    return sparring(command, scenario, *flags, env=os.environ | {"TRIAL_KEY": secret}, **options)


@pytest.fixture
def naming(tmp_path, game):
    (tmp_path / "ops.py").write_text(NAMING_OPS)
    rows = looking_by({"op": "call", "param": ["look.${env.TRIAL_KEY}"]}, {"op": "name_things"})
    return write_scenario(tmp_path, game, rows=rows, robot={"rounds": 2}, plugins=["ops.py"])


def test_a_secret_in_a_name_or_a_code_is_masked_in_the_results(naming, game, out):
    done = run("run", naming, SECRET, "-u", 1, out=out)
    assert game.counts[f"look.{SECRET}"] == done.summary["requests"]["look.***"]["count"] == 2
    assert done.summary["pushes"] == {"echo.***": {"count": 2}}
    assert SECRET not in done.output
    assert [file.name for file in out.iterdir() if SECRET.encode() in file.read_bytes()] == []


def test_a_secret_in_a_name_is_masked_in_a_trace(naming):
    done = run("trace", naming, SECRET)
    assert "look.*** took" in done.output
    assert SECRET not in done.output


def test_a_secret_that_is_also_a_word_in_a_name_hides_no_failure_from_a_threshold(tmp_path, game, out):
    game.most_players = 1
    rows = looking_by({"op": "call", "param": {"name": "look", "body": {"key": "$env.TRIAL_KEY"}}})
    thresholds = {"*": ["error_rate <= 100%"], "look": ["error_rate < 1%"]}
    scenario = write_scenario(tmp_path, game, rows=rows, robot={"rounds": 20}, thresholds=thresholds)
    done = run("run", scenario, "look", "-u", 2, "-r", 100, out=out)
    assert done.summary["requests"]["look"]["count"] == game.counts["look"] == 40
    assert done.code == 1, done.output

"""Credentials, and what a run reads from the environment, stay out of all that it shows and writes."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.runs.helpers import descendants, looking_by, survivors, write_scenario
from tests.support import SPARRING, sparring, wait_until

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


@pytest.fixture
def leaky(tmp_path):
    """Every secret here begins with "Leaked"."""
    accounts = [f"bot{number},Leaked{number}pw,Leaked{number}phone" for number in range(4)]
    (tmp_path / "accounts.csv").write_text("\n".join(["name,Password,device", *accounts]))
    login = {"name": "$account.name", "p": "$account.password", "d": "$account.device"}
    rows = [
        {"id": "login", "op": "call", "param": {"name": "login", "body": login, "keep": "me"}},
        {"id": "look", "op": "call", "param": {"name": "poll", "save": "news"}, "next": "matched"},
        {"id": "matched", "op": "check", "param": ["join", {"exists": "$news.match"}], "next": "look"},
        {"id": "join", "op": "call", "param": ["join", {"t": "$news.match.ticket"}], "on_error": "buy"},
        {"id": "buy", "op": "call", "param": ["buy", {"t": "$me.me.accessToken"}]},
    ]
    launch = ["$python", str(Path(__file__).with_name("leaky.py")), "$port", "--db-password", "Leaked0db"]
    keys = {"accounts": "accounts.csv", "secrets": ["device"]}
    return write_scenario(
        tmp_path, rows=rows, target={"launch": launch, "timeout": "2s"}, robot={"interval": "0.2s"}, **keys
    )


def leaks(out):
    found = {file.name: re.findall(rb"Leaked\w*", file.read_bytes()) for file in out.iterdir()}
    return {name: secrets for name, secrets in found.items() if secrets}


@pytest.mark.parametrize("processes", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_credentials_are_masked_wherever_they_come_back(leaky, out, processes):
    done = sparring("run", leaky, "-u", 4, "-t", "1s", "--processes", processes, out=out)
    assert done.code == 1, done.output
    assert "refused with code no such ***" in done.output
    assert "Leaked" not in done.output
    assert leaks(out) == {}
    log = (out / "server.log").read_text()
    assert re.search(r"^bot0 came with \*+ on \*+ and got \*+$", log, re.MULTILINE)


def test_a_trace_shows_credentials_only_on_request(leaky):
    masked = sparring("trace", leaky, "--rounds", 1, "--hex").output
    assert 'reply login {"me":{"accessToken":"***"}}' in masked
    frames = "".join(re.findall(r"^ +[0-9a-f]{4}  .{48} (.*)$", masked, re.MULTILINE))
    assert '"accessToken": "****' in frames
    assert "Leaked" not in masked + frames
    shown = sparring("trace", leaky, "--rounds", 1, "--show-secrets").output
    assert '"p":"Leaked0pw"' in shown
    assert '"accessToken":"Leaked0token"' in shown


@pytest.mark.slow
def test_the_log_is_masked_as_it_is_written_and_after_kill_9(leaky, out):
    process = subprocess.Popen([*SPARRING, "run", leaky, "-u", "4", "-t", "60s", "--out", out])
    log = out / "server.log"

    def has_refusals():
        text = log.read_text() if log.exists() else ""
        assert "Leaked" not in text
        return text.count("refusing")

    written = wait_until(has_refusals)
    family = descendants(process)
    process.kill()
    process.wait()
    wait_until(lambda: not survivors(family))
    assert has_refusals() > written
    assert leaks(out) == {}

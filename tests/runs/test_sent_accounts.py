"""Real workers play with rows that their master sends."""

import os

import pytest

from tests.runs.helpers import GAME_COMMAND, finish, looking_by, write_scenario
from tests.support import SPARRING, free_port, sparring

LOGIN = {"name": "login", "body": {"account": "${robot.index} ${account.name} ${account.password}"}}
# The last account never plays, so no robot can have learned its password.
NOSY_OPS = """
from robots import op

@op
def pry(robot):
    other = "Leaked" + "999!x"
    robot.say(f"saw {other}")
    robot.call("look", note=other)
    robot.call(f"deny.{other}")
"""
TALKATIVE = "import runpy, sys; print('saw Leaked' + '999%21x', flush=True); sys.argv.pop(0); " + (
    "runpy.run_path(sys.argv[0], run_name='__main__')"
)


@pytest.mark.slow
def test_each_robot_logs_in_with_its_own_row_and_its_workers_environment(tmp_path, game, out, start):
    rows = looking_by({"op": "call", "param": ["look"]})
    rows[0] = {"id": "login", "op": "call", "param": LOGIN}
    scenario = write_scenario(tmp_path, game, rows=rows, accounts="accounts.csv", robot={"rounds": 1})
    cells = [f"a{number},{'${env.TRIAL_KEY}' if number == 3 else f'p{number}'}\n" for number in range(1000)]
    (tmp_path / "accounts.csv").write_text("".join(["name,password\n", *cells]))
    port = free_port()
    flags = ("--master", "--expect-workers", 2, "--master-bind-port", port, "--out", out)
    master = start(
        *SPARRING, "run", scenario, "-u", 20, "-r", 100, *flags, env=os.environ | {"TRIAL_KEY": "masters"}
    )
    assert any("Waiting for 2 worker" in line for line in master.stderr)
    (tmp_path / "accounts.csv").unlink()
    for _ in range(2):
        start(*SPARRING, "run", "--worker", "--master-port", port, env=os.environ | {"TRIAL_KEY": "workers"})
    done = finish(master, out)
    assert sorted(account for _, account in game.logins) == sorted(
        f"{number} a{number} {'workers' if number == 3 else f'p{number}'}" for number in range(20)
    ), done.output


@pytest.mark.slow
def test_the_password_of_an_account_that_no_robot_plays_is_masked_everywhere(tmp_path, out):
    (tmp_path / "ops.py").write_text(NOSY_OPS)
    (tmp_path / "accounts.csv").write_text(
        "name,password\n" + "".join(f"a{number},Leaked{number}!x\n" for number in range(1000))
    )
    scenario = write_scenario(
        tmp_path,
        rows=looking_by({"op": "pry"}),
        target={"launch": ["$python", "-c", TALKATIVE, *GAME_COMMAND[1:]]},
        robot={"rounds": 1},
        plugins=["ops.py"],
        accounts="accounts.csv",
    )
    done = sparring("run", scenario, "-u", 2, "-r", 100, "--processes", 2, out=out)
    assert done.summary["requests"]["deny.***"]["count"] == 2
    assert "saw ***" in done.output and "saw *************" in (out / "server.log").read_text()
    assert "Leaked999" not in done.output
    assert [file.name for file in out.rglob("*.*") if b"Leaked999" in file.read_bytes()] == []

"""Masters and workers as users start them, under `sparring` and under `locust`."""

import os
import socket
import sys
from contextlib import ExitStack

import pytest

from tests.cluster.support import GREETINGS, home, relay
from tests.runs.helpers import finish, looking_by, write_scenario
from tests.support import ROOT, SPARRING, free_port, wait_until

__all__ = ["home"]

pytestmark = pytest.mark.slow

LOCUST = [sys.executable, "-m", "locust"]
OURS = [*LOCUST, "-f", ROOT / "locustfile.py"]
WORKERS = {"sparring": [*SPARRING, "run", "--worker"], "locust": [*OURS, "--worker"]}
RUNS = {"sparring": [*SPARRING, "run"], "locust": [*OURS, "--headless", "--scenario"]}
TOKEN, PASSWORD, SOURCE = "our trial token", "correct-horse-battery", "a line of our plug-in"


def write_project(folder, game):
    rows = looking_by({"op": "call", "param": ["look"]})
    rows[0] = rows[0] | {"param": {"name": "login", "body": {"account": "$account.password"}}}
    keys = {"plugins": ["ops.py"], "accounts": "accounts.csv", "load": {"users": 2, "spawn_rate": 100}}
    scenario = write_scenario(folder, game, rows=rows, robot={"rounds": 2}, **keys)
    (folder / "ops.py").write_text(f"# {SOURCE}\n")
    (folder / "accounts.csv").write_text(f"name,password\nann,{PASSWORD}1\nbob,{PASSWORD}2\n")
    return scenario


def with_token(token):
    return os.environ | {"SPARRING_TOKEN": token}


def connect(port):
    try:
        return socket.create_connection(("127.0.0.1", port))
    except ConnectionRefusedError:
        return None


@pytest.mark.parametrize(("ours", "theirs"), [("sparring", "locust"), ("locust", "sparring")])
def test_strangers_get_nothing_and_nothing_travels_in_clear(tmp_path, game, out, start, ours, theirs):
    scenario, port = write_project(tmp_path / "project", game), free_port()
    master = start(
        *RUNS[ours], scenario, "--master", "--master-bind-port", port, "--out", out, env=with_token(TOKEN)
    )
    with relay(port) as (relay_port, recordings), ExitStack() as strangers:
        for opening in (b"", b"\xff", GREETINGS["CURVE"] + b"\x04\xc8"):
            strangers.enter_context(wait_until(lambda: connect(port))).sendall(opening)
        if ours == "locust":  # It asks for the locustfile before any code of ours is loaded.
            start(*LOCUST, "-f", "-", "--worker", "--master-port", relay_port)
            wait_until(lambda: any(recordings))
        # With no variable, it has this user's token and not the master's.
        refused = finish(start(*WORKERS[theirs], "--master-port", relay_port), None)
        assert (refused.code, game.connections) == (3, 0), refused.output
        assert "Set SPARRING_TOKEN" in refused.stderr
        assert max(map(len, recordings)) < 300  # A greeting and a HELLO.

        worker = start(*WORKERS[theirs], "--master-port", relay_port, env=with_token(f"{TOKEN}\n"))
        done, worked = finish(master, out), finish(worker, None)
    assert (done.code, worked.code, done.summary["generator"]["processes"]) == (0, 0, 1), done.output
    assert {account for _, account in game.logins} == {f"{PASSWORD}1", f"{PASSWORD}2"}
    assert done.stderr.count("Refused a connection") == 1
    traffic = b"".join(recordings)
    assert len(traffic) > 3000
    assert [text for text in (TOKEN, PASSWORD, SOURCE, "client_ready") if text.encode() in traffic] == []
    written = "".join(file.read_text(errors="replace") for file in out.iterdir())
    assert TOKEN not in written + done.output + worked.output
    assert "Traceback" not in done.output + worked.output + refused.output


@pytest.mark.parametrize("program", RUNS)
def test_beyond_loopback_nothing_starts_without_a_token(tmp_path, out, start, program):
    # An address that is kept for examples, so that no machine has it.
    flags = ("--master-bind-host", "192.0.2.1", "--out", out)
    # Locust's forks must end too, or they hold the output open.
    flags += ("--processes", 1, "--master-port", free_port()) if program == "locust" else ("--master",)
    master = start(*RUNS[program], write_scenario(tmp_path), *flags, env=with_token(""))
    # Not an address at all, so that nothing is sent even if the refusal is missing.
    worker = start(*WORKERS[program], "--master-host", "*")
    for done in (finish(master, out), finish(worker, None)):
        assert done.code == 2, done.output
        assert "Set SPARRING_TOKEN" in done.stderr
        assert "Traceback" not in done.output
    assert not out.exists()


def test_locusts_forks_need_no_home(tmp_path, game, out, start, home):
    home.rmdir()
    flags = ("--processes", 1, "--master-bind-port", (port := free_port()), "--master-port", port)
    done = finish(start(*RUNS["locust"], write_project(tmp_path, game), *flags, "--out", out), out)
    assert (done.code, game.counts["login"]) == (0, 2), done.output

import json
import socket
from pathlib import Path

import psutil
import pytest

from robots.scenario import load_scenario
from robots.target.launch import LaunchError
from robots.target.server import Server, running_server
from tests.runs.helpers import write_scenario

TELLS_ALL = """
import json, os, socket, sys, time
listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
time.sleep(0.2)
json.dump({"arguments": sys.argv[2:], "realm": os.environ["REALM"]}, open("told.json", "w"))
print("world loaded")
time.sleep(120)
"""
HAS_A_CHILD = """
import socket, subprocess, sys, time
hoard = "import time; keep = b'x' * 80_000_000, [open('trial.yaml') for _ in range(50)]"
hoard += "; print(); time.sleep(120)"
subprocess.Popen([sys.executable, "-uc", hoard], stdout=subprocess.PIPE).stdout.readline()
listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
time.sleep(120)
"""


def scenario_that_launches(folder, launch, **keys):
    return load_scenario(write_scenario(folder, target={"launch": launch} | keys.pop("target", {}), **keys))


def test_the_command_runs_in_the_scenarios_folder_with_its_blanks_filled(tmp_path):
    launch = {
        "command": ["$python", "-c", TELLS_ALL, "$port", "$admin_port", "$scratch", "$vars.flag", 5],
        "env": {"REALM": "realm-$port"},
        "ready_log": "world loaded",
    }
    with running_server(scenario_that_launches(tmp_path, launch, vars={"flag": ""})) as server:
        told = json.loads((tmp_path / "told.json").read_text())
        admin_port, scratch, number = told["arguments"]
        assert server.url == f"tcp://127.0.0.1:{server.ports['port']}"
        assert (int(admin_port), number) == (server.ports["admin_port"], "5")
        assert told["realm"] == f"realm-{server.ports['port']}"
        assert Path(scratch).is_dir()
    assert not Path(scratch).exists()


def test_a_reading_sums_the_whole_process_tree(tmp_path):
    with running_server(scenario_that_launches(tmp_path, ["$python", "-c", HAS_A_CHILD, "$port"])) as server:
        reading, problem = server.read(gauges=())
    assert problem is None
    assert reading.rss_bytes > 80_000_000
    assert reading.descriptors > 50
    assert reading.threads == 2


def test_a_server_that_never_listens_is_stopped_at_the_timeout(tmp_path):
    launch = {"command": ["$python", "-c", "import time; time.sleep(120)", "$port"], "ready_timeout": "0.2s"}
    before = psutil.Process().children()
    with (
        pytest.raises(LaunchError, match=r"did not accept a connection on 127.0.0.1:\d+ within 0.2 s"),
        running_server(scenario_that_launches(tmp_path, launch)),
    ):
        pass
    assert psutil.Process().children() == before


def test_another_program_on_the_port_is_not_taken_for_the_server(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        url = f"tcp://127.0.0.1:{squatter.getsockname()[1]}"
        scenario = scenario_that_launches(tmp_path, ["$python", "-c", "pass"], target={"url": url})
        with pytest.raises(LaunchError, match="already listens"), running_server(scenario):
            pass


def test_a_secret_in_the_log_stays_out_of_the_reason(tmp_path, monkeypatch):
    monkeypatch.setenv("TRIAL_PASSWORD", "swordfish")
    launch = ["$python", "-c", "import sys; sys.exit(sys.argv[1])", "$env.TRIAL_PASSWORD", "$port"]
    with (
        pytest.raises(LaunchError, match=r"Its log ends: \*\*\*$"),
        running_server(scenario_that_launches(tmp_path, launch)),
    ):
        pass


def test_a_secret_is_masked_throughout_the_kept_log(tmp_path, monkeypatch):
    monkeypatch.setenv("TRIAL_PASSWORD", "swordfish")
    launch = ["$python", "-c", "import sys; print(f'key {sys.argv[1]}\\n' * 200_000)", "$env.TRIAL_PASSWORD"]
    server = Server(scenario_that_launches(tmp_path, [*launch, "$port"]), tmp_path)
    with pytest.raises(LaunchError):
        server.start(give_up=lambda: False)
    server.stop()
    assert (tmp_path / "server.log").read_text().split("\n") == ["key *********"] * 200_000 + ["", ""]

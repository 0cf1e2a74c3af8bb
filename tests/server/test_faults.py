import time

import psutil
import pytest

from robots.files import InputError
from server_stub.service.faults import FAULT_EXIT_CODE, parse_faults
from tests.server.harness import PATIENCE_S, refused_start, running_server
from tests.support import wait_until


def test_a_fault_takes_its_default_or_a_rate():
    assert parse_faults(["none", "stall", "memory_leak=0.5"]) == {"stall": 4, "memory_leak": 0.5}


@pytest.mark.parametrize(
    "word", ["memory", "stall=", "stall=soon", "stall=-1", "stall=nan", "stall=inf", "key_leak=2"]
)
def test_a_bad_fault_is_refused(word):
    with pytest.raises(InputError, match="--fault"):
        parse_faults([word])


def test_a_port_in_use_is_bad_input(server):
    assert "cannot listen" in refused_start("--port", server.port)


def test_the_faults_show_from_outside():
    faults = "memory_leak=30 descriptor_leak=100 key_leak=1 session_leak=1 stuck_robots=1 latency_drift=3000"
    with running_server("--match-wait", "0s", *(f"--fault={word}" for word in faults.split())) as server:
        process = psutil.Process(server.process.pid)
        rss, descriptors = process.memory_info().rss, process.num_fds()
        wait_until(lambda: process.memory_info().rss > rss + 30e6 and process.num_fds() > descriptors + 100)

        client = server.login()
        began = time.monotonic()
        client.ok("match.join", mode="atb")
        # 3000 ms a minute, and over a second has passed.
        assert time.monotonic() - began > 0.04
        assert client.refusal("battle.snapshot") == "no_battle"

        client.ok("battle.start", mode="atb", choice_timeout_s=600)
        client.ok("logout")
        assert [server.metric(f"game_{name}") for name in ("battles", "battle_keys", "sessions")] == [0, 1, 1]


def test_the_server_exits_on_time():
    with running_server("--fault", "server_exit=0.2") as server:
        assert server.process.wait(PATIENCE_S) == FAULT_EXIT_CODE
        assert "server_exit" in server.log

"""A launched server that has no TCP port."""

import socket
from dataclasses import replace

import psutil
import pytest

from robots.scenario import load_scenario
from robots.system import ports
from robots.target.launch import LaunchError
from robots.target.server import Server, running_server
from tests.runs.helpers import write_scenario
from tests.support import free_port, wait_until

BINDS_LATE = """
import os, socket, sys, time
time.sleep(0.2)
own = socket.socket(type=socket.SOCK_DGRAM)
own.bind(("127.0.0.1", int(sys.argv[1])))
open("pid", "w").write(str(os.getpid()))
own.sendto(*own.recvfrom(100))
time.sleep(120)
"""
WRAPPER = (
    "import subprocess, sys, time; subprocess.run([sys.executable, '-c', *sys.argv[1:]]); time.sleep(120)"
)


def launching(folder, url, *words, **keys):
    launch = {"command": ["$python", "-c", *words], **keys}
    scenario = load_scenario(write_scenario(folder, target={"launch": launch}))
    endpoints = {name: replace(each, url=url) for name, each in scenario.playbook.endpoints.items()}
    return replace(scenario, playbook=replace(scenario.playbook, endpoints=endpoints))


def echo(port):
    with socket.socket(type=socket.SOCK_DGRAM) as client:
        client.settimeout(30)
        client.connect(("127.0.0.1", port))
        client.send(b"first")
        return client.recv(100)


@pytest.mark.parametrize("url", ["udp://127.0.0.1:$port", "kcp://localhost:$port", "${battle.url}"])
def test_it_is_ready_once_the_port_is_bound_and_is_sent_nothing_before(tmp_path, url):
    with running_server(launching(tmp_path, url, BINDS_LATE, "$port")) as server:
        assert echo(server.ports["port"]) == b"first"


@pytest.mark.parametrize("scheme", ["tcp", "udp"])
def test_the_ready_text_alone_is_enough(tmp_path, scheme, monkeypatch):
    monkeypatch.setattr("robots.target.launch._PORT_GRACE_S", 0.05)
    program = "import time; print('world loaded'); time.sleep(120)"
    scenario = launching(tmp_path, f"{scheme}://127.0.0.1:$port", program, ready_log="world loaded")
    with running_server(scenario) as server:
        assert server.how_it_ended() is None


def test_a_port_that_opens_just_after_the_ready_text_is_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr("robots.target.launch._PORT_GRACE_S", 30)
    scenario = launching(
        tmp_path, "udp://127.0.0.1:$port", f"print('up'){BINDS_LATE}", "$port", ready_log="up"
    )
    with running_server(scenario) as server:
        assert echo(server.ports["port"]) == b"first"


def test_a_tcp_listener_does_not_make_a_udp_server_ready(tmp_path):
    with socket.create_server(("127.0.0.1", port := free_port())):
        url = f"udp://127.0.0.1:{port}"
        scenario = launching(tmp_path, url, "import time; time.sleep(120)", ready_timeout="0.2s")
        with pytest.raises(LaunchError, match=r"did not bind the UDP port .* set `ready_log`"):
            running_server(scenario).__enter__()


def test_another_program_on_the_udp_port_is_not_taken_for_the_server(tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as squatter:
        squatter.bind(("127.0.0.1", 0))
        scenario = launching(tmp_path, f"udp://127.0.0.1:{squatter.getsockname()[1]}", "pass")
        with pytest.raises(LaunchError, match="already listens"), running_server(scenario):
            pass


def test_the_end_of_a_udp_server_is_seen_behind_its_wrapper(tmp_path):
    with running_server(launching(tmp_path, "udp://127.0.0.1:$port", WRAPPER, BINDS_LATE, "$port")) as server:
        echo(server.ports["port"])
        assert not server.has_lost_listeners() and not server.refuses_connections()
        psutil.Process(int((tmp_path / "pid").read_text())).kill()
        wait_until(lambda: server.has_lost_listeners() and server.refuses_connections())


def test_a_udp_port_that_never_showed_here_is_not_said_to_refuse(tmp_path):
    scenario = replace(launching(tmp_path, f"udp://127.0.0.1:{free_port()}", "pass"), launch=None)
    server = Server(scenario, tmp_path)
    server.start(give_up=lambda: False)
    assert not server.refuses_connections()


def test_a_free_port_is_free_for_udp_too(monkeypatch):
    taken, free = ports.free_ports(2)
    offered, create = iter([taken, free]), socket.create_server
    monkeypatch.setattr(socket, "create_server", lambda place: create((place[0], next(offered))))
    with socket.socket(type=socket.SOCK_DGRAM) as squatter:
        squatter.bind(("127.0.0.1", taken))
        assert ports.free_ports(1) == [free]

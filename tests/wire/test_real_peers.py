"""Whole runs against kcp-go and libenet, also through a relay that loses datagrams."""

import os
import random
import selectors
import shutil
import socket
import subprocess
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest
import yaml

from robots.target.address import Address, is_open
from tests.support import ROOT, free_port, sparring, wait_until

pytestmark = [pytest.mark.external, pytest.mark.timeout(600)]

KCP_GO = ROOT / "examples" / "kcp-go"
LOSS = 0.08
# Speed is for the benchmarks.
BRIEF = (
    "-u",
    8,
    "-t",
    "3s",
    "--set",
    "thresholds.push:input=[delay.p95 < 30s]",
    "--set",
    "target.timeout=30s",
)


def needs(program, file, module):
    if not os.environ.get("CI"):
        pytest.importorskip(module)
        if not (shutil.which(program) and Path(file).exists()):
            pytest.skip(f"needs {program} and {file}")


@contextmanager
def lossy_relay(to_port):
    """Gives its port, and a list of whether each datagram was dropped."""
    chance, dropped, far_of, stop = random.Random(1), [], {}, threading.Event()

    def relay():
        while not stop.is_set():
            for key, _ in selector.select(0.05):
                with suppress(ConnectionError):
                    datagram, sender = key.fileobj.recvfrom(65536)
                    if key.fileobj is near and sender not in far_of:
                        far_of[sender] = held.enter_context(socket.socket(type=socket.SOCK_DGRAM))
                        far_of[sender].connect(("127.0.0.1", to_port))
                        selector.register(far_of[sender], selectors.EVENT_READ, sender)
                    dropped.append(chance.random() < LOSS)
                    if not dropped[-1]:
                        near.sendto(datagram, key.data) if key.data else far_of[sender].send(datagram)

    with ExitStack() as held, selectors.DefaultSelector() as selector:
        near = held.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        near.bind(("127.0.0.1", 0))
        selector.register(near, selectors.EVENT_READ)
        (thread := threading.Thread(target=relay)).start()
        try:
            yield near.getsockname()[1], dropped
        finally:
            stop.set()
            thread.join()


@contextmanager
def serving(program):
    with subprocess.Popen([program, str(port := free_port())], stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: is_open(Address("127.0.0.1", port, "udp")))
            yield port
        finally:
            process.kill()


def passed(done):
    assert (done.code, done.summary["verdict"], done.summary["errors"]) == (0, "pass", []), done.output
    assert min(done.summary["requests"][name]["count"] for name in ("ping", "upload")) > 0
    return done.summary


def test_the_kcp_go_example_passes_and_loses_nothing_on_a_bad_network(tmp_path):
    """One test, so that kcp-go is compiled once."""
    needs("go", "/usr/share/gocode/src/github.com/xtaci/kcp-go", "kcp")
    passed(sparring("run", KCP_GO, *BRIEF, "--seed", 1, out=tmp_path / "clean", timeout=400))

    env = os.environ | {"GO111MODULE": "off", "GOPATH": "/usr/share/gocode"}
    subprocess.run(["go", "build", "-o", tmp_path / "echo", "echo.go"], cwd=KCP_GO, env=env, check=True)
    with serving(tmp_path / "echo") as port, lossy_relay(port) as (relay, dropped):
        flags = ("--host", f"127.0.0.1:{relay}", "--processes", 2)
        done = sparring("run", KCP_GO, *BRIEF, "--seed", 1, *flags, out=tmp_path / "lossy")
    assert passed(done)["pushes"]["input"]["count"] > 100
    assert sum(dropped) > 20


def enet_scenario(folder, url, **target):
    """The kcp-go example's robots, with their inputs unreliable."""
    scenario = yaml.safe_load((KCP_GO / "scenario.yaml").read_text())
    enet = {"connect_data": "$robot.index", "messages": {"input": {"channel": 1, "delivery": "unreliable"}}}
    scenario["target"] = {"url": url, "protocol": scenario["target"]["protocol"], "enet": enet, **target}
    shutil.copy(KCP_GO / "paths.yaml", folder)
    (folder / "scenario.yaml").write_text(yaml.safe_dump(scenario))
    return folder


@pytest.fixture(scope="module")
def enet_echo(tmp_path_factory):
    needs("gcc", "/usr/include/enet/enet.h", "enet")
    program = tmp_path_factory.mktemp("enet") / "echo"
    subprocess.run(["gcc", "-o", program, Path(__file__).with_name("enet_echo.c"), "-lenet"], check=True)
    return program


def test_libenet_sees_each_robot_connect_and_disconnect(enet_echo, tmp_path):
    scenario = enet_scenario(tmp_path, "enet://127.0.0.1:$port", launch=[str(enet_echo), "$port"])
    passed(sparring("run", scenario, *BRIEF, "--seed", 1, out=tmp_path / "out"))
    log = (tmp_path / "out" / "server.log").read_text().splitlines()
    assert sorted(log) == [*(f"connect {index}" for index in range(8)), *["disconnect"] * 8]


def test_on_a_bad_network_enet_loses_only_what_is_unreliable(enet_echo, tmp_path):
    with serving(enet_echo) as port, lossy_relay(port) as (relay, _):
        scenario = enet_scenario(tmp_path, f"enet://127.0.0.1:{relay}")
        summary = passed(sparring("run", scenario, *BRIEF, "--seed", 1, out=tmp_path / "out"))
    # An input crosses the relay twice, so 15% are lost. The bounds are over four standard errors away.
    assert 0.06 < 1 - summary["pushes"]["input"]["count"] / summary["sends"]["input"]["count"] < 0.26

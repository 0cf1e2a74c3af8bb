"""Locust's web UI gives a stranger no accounts, and nobody a way to run a program."""

import json
import os
import socket
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlencode

import pytest

from robots.system.peers import is_own_connection
from tests.runs.game import serving
from tests.runs.helpers import write_scenario
from tests.runs.test_plain_locust import OURS, listening
from tests.support import free_port, wait_until

# Linux's `nobody`.
OTHER_USER = 65534


@pytest.mark.slow
def test_the_ui_starts_only_the_test_that_its_user_chose(tmp_path, game, out, start):
    port = free_port()
    locust = start(*OURS, "--web-port", port, "--scenario", write_scenario(tmp_path, game), "--out", out)
    wait_until(lambda: listening(locust))

    def ask(method, path, body=None, **headers):
        connection = HTTPConnection("127.0.0.1", port)
        connection.request(
            method, path, body, {name.replace("_", "-"): text for name, text in headers.items()}
        )
        with connection.getresponse() as response:
            answer = json.load(response)
        connection.close()
        return answer

    def swarm(form, **headers):
        body = urlencode({"user_count": 1, "spawn_rate": 100} | form)
        return ask("POST", "/swarm", body, Content_Type="application/x-www-form-urlencoded", **headers)

    for option in ("scenario", "set", "out", "html_file", "json_file", "headless"):
        assert swarm({option: "x"})["message"] == f"Only the command line can set {option}."
    for origin in ("http://site.example", "http://127.0.0.1:1", "null"):
        assert "Other web sites" in swarm({}, Origin=origin)["message"]
        assert "Other web sites" in ask("GET", "/logs", Origin=origin)["message"]
    with serving() as theirs:
        renamed = {"Host": f"site.example:{port}", "Origin": f"http://site.example:{port}"}
        ask("POST", "/user", json.dumps({"user_class_name": "RobotUser", "host": theirs.url}), **renamed)
        assert "--host" in swarm({"host": theirs.url}, **renamed)["message"]
        assert game.connections == 0
        # Behind a proxy, which may change the Host header.
        assert swarm({"host": ""}, Origin="https://proxy.example", Sec_Fetch_Site="same-origin")["success"]
        wait_until(lambda: game.online)
        assert ask("POST", "/stop", Origin=f"http://127.0.0.1:{port}")["success"]
        assert theirs.connections == 0


@pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="starting another user's process needs root"
)
@pytest.mark.parametrize(("user", "is_own"), [(0, True), (OTHER_USER, False)])
def test_another_users_connection_is_not_our_own(user, is_own):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        with subprocess.Popen(["bash", "-c", f"read < /dev/tcp/127.0.0.1/{port}"], user=user, cwd="/"):
            connection, peer = listener.accept()
            with connection:
                assert is_own_connection(*peer, port) == is_own

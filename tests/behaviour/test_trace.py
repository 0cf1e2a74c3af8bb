"""`sparring trace`, and with it the HTTP client, which needs a process that Locust may patch."""

import json
import os
import re
import sys
import zlib
from urllib.parse import parse_qs

import gevent.subprocess
import pytest
from gevent.pywsgi import WSGIServer

from robots.behaviour.history_text import describe_url
from robots.runs import trace_output
from robots.scenario import load_scenario
from tests.behaviour.rig import listener, write_scenario


def trace(scenario, *flags, **env):
    # gevent's own, so that the servers in this process go on serving.
    command = [sys.executable, "-m", "robots", "trace", str(scenario), *flags]
    done = gevent.subprocess.run(command, capture_output=True, timeout=100, env={**os.environ, **env})
    return done.returncode, (done.stdout + done.stderr).decode().replace("\r\n", "\n")


@pytest.fixture
def portal(server):
    """An HTTP login that names the game server."""

    def answer(request, start_response):
        path = request["PATH_INFO"]
        if path == "/slow":
            gevent.sleep(60)
        sent = json.loads(request["wsgi.input"].read() or "{}")
        allowed = path == "/broken" or sent.get("password") == "s3cret-word" or "HTTP_COOKIE" in request
        headers = [("Content-Type", "application/json"), ("Set-Cookie", "me=1")]
        start_response("200 OK" if allowed and path != "/gone" else "404 Not Found", headers)
        return [b"{" if path == "/broken" else json.dumps({"port": server.port, "ticket": "t-1"}).encode()]

    portal = WSGIServer(listener(), answer, log=None)
    portal.start()
    yield f"http://127.0.0.1:{portal.server_port}"
    portal.stop(timeout=0)


def test_a_trace_repeats_a_robots_choices_from_the_run(play, server, tmp_path):
    rows = """
    - {id: a, op: call, param: {name: a, body: {me: $robot.index}}}
    - {id: b, op: call, param: {name: b, body: {me: $robot.index}}}
    """
    robot = {"rounds": 12, "states": {"a": {"path": "a"}, "b": {"path": "b"}}}
    play(rows, users=3, seed=7, robot=robot)
    in_the_run = [message["op"] for message in server.received if message["me"] == 2]
    code, output = trace(write_scenario(tmp_path, server.port, rows, robot=robot), "--robot=2", "--seed=7")
    assert code == 0, output
    assert re.findall(r"state (\w)$", output, re.M) == in_the_run
    assert re.findall(r'sent (\w) \{"me":2\}', output) == in_the_run


def test_an_http_login_locates_the_server_and_its_secret_stays_hidden(server, portal, tmp_path):
    rows = """
    - {id: find, op: http, param: {url: "${vars.web}/login", json: {password: $env.WORD}, keep: gate}}
    - {id: 1, op: call, param: {name: enter, body: {ticket: $gate.ticket, word: $env.WORD}}, next: 2}
    - {id: 2, op: http, param: {url: "${vars.web}/profile"}, next: 3}
    - {id: 3, op: http, param: {url: "${vars.web}/gone", allow: [404]}, next: 4}
    - {id: 4, op: http, param: {url: "${vars.web}/gone", name: gone}, on_error: 5}
    - {id: 5, op: http, param: {url: "${vars.web}/broken", name: broken}, on_error: 6}
    - {id: 6, op: http, param: {url: "${vars.web}/slow", name: slow, timeout: 50ms}}
    """
    target = {"url": "tcp://127.0.0.1:${gate.port}", "locate": "find"}
    scenario = write_scenario(tmp_path, 0, rows, target=target, vars={"web": portal})
    code, output = trace(scenario, "--hex", WORD="s3cret-word")
    assert server.received == [{"op": "enter", "seq": 1, "ticket": "t-1", "word": "s3cret-word"}]
    assert re.findall(r"FAILED (\w+ \w+)", output) == ["game_error gone", "decode broken", "timeout slow"]
    assert code == 1
    dumped = bytes.fromhex("".join(re.findall(r"^ +[0-9a-f]{4}  (.{48})", output, re.M)))
    assert b'"word":"***********"' in dumped
    assert "s3cret" not in output


def test_values_reach_an_http_server_as_they_were_written(server, tmp_path):
    heard = []

    def note(request, start_response):
        heard.extend([parse_qs(request["QUERY_STRING"]), request["HTTP_GUEST"], request["wsgi.input"].read()])
        start_response("200 OK", [])
        return []

    web = WSGIServer(listener(), note, log=None)
    web.start()
    url = f"http://127.0.0.1:{web.server_port}/in?t=${{token}}&${{more}}"
    rows = f"""
    - {{id: 1, op: set, param: {{save: {{token: "a+b/c=&d#e", more: "x=1&y=2"}}}}, next: 2}}
    - {{id: 2, op: http, param: {{url: "{url}", form: {{new: false}}, headers: {{Guest: true}}}}}}
    """
    code, output = trace(write_scenario(tmp_path, server.port, rows))
    web.stop(timeout=0)
    assert code == 0, output
    assert heard == [{"t": ["a+b/c=&d#e"], "x": ["1"], "y": ["2"]}, "true", b"new=false"]
    assert f"http POST http://127.0.0.1:{web.server_port}/in?t=***&x=1&y=2\n" in output
    assert f"connect main tcp://127.0.0.1:{server.port}\n" in output


@pytest.mark.parametrize(
    ("target", "sent"),
    [
        ({"protocol": {}}, "/caf%C3%A9?name=Zo%C3%AB&ticket=abc"),
        (
            {"protocol": {}, "socketio": True},
            "/socket.io/?name=Zo%C3%AB&ticket=abc&EIO=4&transport=websocket",
        ),
    ],
)
def test_a_websockets_url_is_shown_as_its_request_spells_it(tmp_path, target, sent):
    url = "ws://127.0.0.1:1/café?name=Zoë&ticket=abc"
    path = write_scenario(tmp_path, 0, "- {id: 1, op: think, param: [0]}", target={"url": url, **target})
    playbook = load_scenario(path).playbook
    assert describe_url("connect", "main", url, playbook) == f"connect main ws://127.0.0.1:1{sent}"


def test_a_server_that_is_not_there_ends_the_trace(server, tmp_path):
    server.stop()
    code, output = trace(write_scenario(tmp_path, server.port, "- {id: 1, op: call, param: [x]}"))
    assert (code, output.count("FAILED connect")) == (3, 3)


def test_a_compressed_body_is_masked_whole_if_it_holds_a_secret():
    harmless, telling = (
        b"\x00\x01" + zlib.compress(body) for body in (b'{"a": 1}', b'{"token": "Zq8Lm3xK"}')
    )
    assert trace_output._without_compressed_secrets(harmless) == harmless
    assert trace_output._without_compressed_secrets(telling) == b"\x00\x01" + b"*" * (len(telling) - 2)

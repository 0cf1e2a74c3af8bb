"""Whole runs against WebSocket servers that send garbage, odd JSON, bare text and compressed frames."""

import json
import time
from contextlib import ExitStack

import pytest

from tests.support import sparring
from tests.wire.helpers import FIELDS, header
from tests.wire.servers import node_server, websocket_server
from tests.wire.test_real_sockets import chain, run, write_project

pytestmark = pytest.mark.slow

ODD = rb'{"op":"\ud83d\u001b[2J","err":"\udc00","\ud83d":[1e999,%s,%s]}' % (
    b"9" * 5000,
    b"[" * 900 + b"]" * 900,
)

WS_SERVER = """
const options = { host: '127.0.0.1', port: 0, perMessageDeflate: { threshold: 0 } };
const server = new (require('ws').Server)(options);
server.on('listening', () => console.log(server.address().port));
server.on('connection', (socket) => socket.on('message', (data) => socket.send(JSON.stringify(
  { ...JSON.parse(data), nick: 'Ann😀'.slice(0, 4), used: socket.extensions, read: socket._socket.bytesRead },
))));
"""
SOCKETIO_SERVER = """
const http = require('node:http').createServer();
const options = { path: '/game/io', perMessageDeflate: { threshold: 0 } };
const { Server } = require('socket.io');
const io = new Server(http, options);
io.of('/club').use((socket, next) => next(new Error('members only')));
io.on('connection', (socket) => {
  socket.on('echo', (...all) => all.pop()(...all));
  socket.on('kick', () => socket.disconnect());
  socket.on('quiz', (reply) => socket.emit('question', (...answer) => reply({ answer })));
});
// This one stops pinging.
const quick = new Server(http, { path: '/quick', pingInterval: 200, pingTimeout: 800 });
quick.engine.on('connection', (socket) => clearTimeout(socket.pingIntervalTimer));
http.listen(0, '127.0.0.1', () => console.log(http.address().port));
"""


def once(path, **more):
    return {"rounds": 1, "states": {"play": {"path": path}}, **more}


def errors_in(done):
    return {(error["kind"], error["name"]): error for error in done.summary["errors"]}


def test_a_server_that_sends_only_garbage_fails_though_robots_only_listen(tmp_path):
    def talk(websocket):
        websocket.send("<html>Bad gateway")
        websocket.recv()

    with websocket_server(talk) as port:
        target = {"url": f"ws://127.0.0.1:{port}", "protocol": {"fields": FIELDS}}
        scenario = {"target": target, "robots": {"bot": once("a")}, "load": {"users": 1}}
        done = run(tmp_path, scenario, chain("a", ("think", ["300ms"])))
    assert (done.code, done.summary["verdict"]) == (1, "fail"), done.output
    assert "|<html>Bad gateway|" in errors_in(done)["decode", "unreadable"]["message"]


def test_odd_json_reaches_the_trace_and_every_report_through_a_worker(tmp_path):
    def talk(websocket):
        for text in websocket:
            websocket.send(ODD.decode())
            websocket.send(json.dumps({**json.loads(text), "err": "no\ud83d", "nick": "\ud83d"}))

    with websocket_server(talk) as port:
        target = {"url": f"ws://127.0.0.1:{port}", "protocol": {"fields": FIELDS}}
        write_project(tmp_path, {"target": target, "robots": {"bot": once("a")}}, chain("a", ("call", ["a"])))
        traced = sparring("trace", tmp_path / "scenario.yaml")
        done = sparring("run", tmp_path / "scenario.yaml", "-u", 2, "--processes", 2, out=tmp_path / "out")
    assert "push \\ud83d\\x1b[2J" in traced.output
    assert "Traceback" not in traced.output + done.output
    assert {key: error["count"] for key, error in errors_in(done).items()} == {("game_error", "a"): 2}
    assert "no\\ud83d" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_bare_heartbeats_go_both_ways_with_and_without_compression(tmp_path):
    heard = {"json": [], "framed": []}

    def talk(websocket):
        kind = websocket.request.path[1:]
        heard[kind].append(len(websocket.protocol.extensions))
        websocket.send("ping")
        for text in websocket:
            heard[kind].append(text)
            if text == "2":
                websocket.send("3")

    heartbeat = {"answer": {"ping": "pong"}, "send": 2, "reply": 3, "every": "100ms", "bare": True}
    with websocket_server(talk) as port:
        url = f"ws://127.0.0.1:{port}"
        target = {"url": f"{url}/json", "protocol": {"fields": FIELDS}, "heartbeat": heartbeat}
        framed = {
            "url": f"{url}/framed",
            "protocol": {"header": header("length u16be", "id u8"), "body": "msgpack"},
            "websocket": {"compression": True},
            "heartbeat": heartbeat,
        }
        scenario = {"target": target, "connections": {"b": framed}, "robots": {"bot": once("a")}}
        rows = chain("a", ("connect", ["b"]), ("think", ["500ms"]))
        done = run(tmp_path, {**scenario, "load": {"users": 1}}, rows)
    assert (done.summary["errors"], done.summary["heartbeats"]["2"]["sent"]) == ([], 0), done.output
    assert [set(each) for each in heard.values()] == [{0, "pong", "2"}, {1, "pong", "2"}]


@pytest.mark.external
@pytest.mark.timeout(900)
def test_compression_and_socketio_against_node(tmp_path):
    def same(left, right):
        return "assert", ["equals", [left, right]]

    rows = chain(
        "ws",
        ("call", {"name": "a", "body": {"pad": "x" * 50_000}, "save": "a"}),
        ("call", {"name": "a", "body": {"back": "$a.nick"}, "save": "b"}),
        same(["$b.back", "$b.used", "$a.pad.length"], ["$a.nick", "permessage-deflate", 50_000]),
        ("assert", ["below", ["$b.read", 2000]]),
    )
    io = {"connection": "io"}
    rows += chain(
        "io",
        ("connect", ["io"]),
        ("call", {"name": "echo", "body": {"args": [1, [2], None]}, "save": "a", **io}),
        ("call", {"name": "quiz", "save": "b", **io}),
        same(["$a.args", "$b.answer"], [[1, [2], None], []]),
        ("call", {"name": "kick", **io}),
    )
    rows += chain("club", ("connect", ["club"])) + chain("quiet", ("connect", ["quiet"]), ("think", ["2s"]))
    with ExitStack() as stack:
        ws, port = (stack.enter_context(node_server(script)) for script in (WS_SERVER, SOCKETIO_SERVER))
        target = {"url": f"ws://127.0.0.1:{ws}", "protocol": {"fields": FIELDS}}
        connections = {
            "io": {"url": f"ws://127.0.0.1:{port}", "socketio": {"path": "/game/io"}},
            "club": {"url": f"ws://127.0.0.1:{port}/club", "socketio": {"path": "/game/io"}},
            "quiet": {"url": f"ws://127.0.0.1:{port}", "socketio": {"path": "/quick"}},
        }
        scenario = {
            "target": {**target, "websocket": {"compression": True}},
            "connections": connections,
            "robots": {name: once(name) for name in ("ws", *connections)},
            "load": {"users": 4, "spawn_rate": 50},
        }
        done = run(tmp_path, scenario, rows)
    errors = errors_in(done)
    assert set(errors) == {("disconnect", "kick"), ("connect", "connect"), ("timeout", "heartbeat")}, (
        done.output
    )
    assert "/club: members only" in errors["connect", "connect"]["message"]
    assert "silent for 1 s" in errors["timeout", "heartbeat"]["message"]
    assert [done.summary["requests"][name]["count"] for name in ("a", "echo", "quiz")] == [2, 1, 1]


def test_robots_that_hang_up_on_bad_text_report_no_crash(tmp_path):
    def talk(websocket):
        time.sleep(0.4)
        websocket.send(b"\xff", text=True)
        websocket.recv()

    with websocket_server(talk) as port:
        target = {"url": f"ws://127.0.0.1:{port}", "protocol": {"fields": FIELDS}}
        scenario = {"target": target, "robots": {"bot": once("a")}, "load": {"users": 4, "spawn_rate": 100}}
        done = run(tmp_path, scenario, chain("a", ("think", ["2s"])))
    assert done.code == 1, done.output
    assert "1007" in errors_in(done)["decode", "connection"]["message"]
    assert "cut every player" not in done.output

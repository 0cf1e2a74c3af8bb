"""Whole runs of `sparring run` against servers that we did not build from our own wire code.

Each run opens many named connections, one for each protocol, because starting a run costs seconds.
"""

import json
import ssl
import struct
from collections import Counter
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import msgspec
import pytest
import trustme
import yaml

from tests.support import sparring
from tests.wire.helpers import FIELDS, LENGTH, framed, header
from tests.wire.servers import tcp_server, websocket_server

ROBOTS, ROUNDS = 2, 3
JSON_OVER_TCP = {"header": [LENGTH], "fields": FIELDS}


def write_project(folder, scenario, rows):
    (folder / "rows.yaml").write_text(yaml.safe_dump(rows))
    (folder / "scenario.yaml").write_text(
        yaml.safe_dump({"name": "wire", "tables": ["rows.yaml"], **scenario})
    )


def run(folder, scenario, rows):
    write_project(folder, scenario, rows)
    return sparring("run", folder / "scenario.yaml", out=folder / "out")


def chain(name, *steps):
    """Rows NAME, NAME-1, NAME-2... from (op, param) pairs."""
    ids = [name, *(f"{name}-{at}" for at in range(1, len(steps))), 0]
    return [
        {"id": ids[at], "op": op, "param": param, "next": ids[at + 1]} for at, (op, param) in enumerate(steps)
    ]


def doubled(body):
    request = json.loads(body)
    return json.dumps({**request, "n": request["n"] * 2}).encode()


def id_and_length(packing, length_first, counted, served, read, write):
    """A server of the leaf, zinx or cellnet kind: id 0 asks, id 300 answers, id 9 is a stranger."""
    order = slice(None, None, 1 if length_first else -1)
    while True:
        length, number = struct.unpack(packing, read(struct.calcsize(packing)))[order]
        answer = doubled(read(length - counted))
        served[number] += 1
        write(struct.pack(packing, *(counted, 9)[order]))
        write(struct.pack(packing, *(len(answer) + counted, 300)[order]) + answer)


def length_only(size, served, read, write):
    while True:
        answer = doubled(read(int.from_bytes(read(size))))
        served[0] += 1
        write(len(answer).to_bytes(size) + answer)


def protobuf(served, read, write):
    while True:
        length, number, seq = struct.unpack(">HBB", read(4))
        assert (number, read(length)) == (1, bytes.fromhex("1a02 0815"))
        served[0] += 1
        write(struct.pack(">HBB", 2, 2, seq) + bytes.fromhex("102a"))


def text_in_fragments(served, websocket):
    assert (websocket.request.headers["X-Realm"], websocket.subprotocol) == ("north", "game.v2")
    for request in websocket:
        answer = doubled(request.encode()).decode()
        assert websocket.ping().wait(30)
        served[0] += 1
        websocket.send([answer[:5], answer[5:]])


def binary_msgpack(served, websocket):
    for request in map(msgspec.msgpack.decode, websocket):
        served[0] += 1
        websocket.send(msgspec.msgpack.encode({**request, "n": request["n"] * 2}))


def with_ids(name, *fields):
    messages = {name: 0, "answer": 300}
    return {"protocol": {"header": header(*fields), "messages": messages, "replies": {name: "answer"}}}


TRUSTING = {"tls": {"ca": "ca.pem"}}
# By the request's name: the URL's scheme, the server, and the connection's settings.
GAMES = {
    "leaf": (
        "tcp",
        partial(id_and_length, ">HH", True, 2),
        with_ids("leaf", "length u16be rest", "id u16be"),
    ),
    "zinx": (
        "tcp",
        partial(id_and_length, ">II", False, 0),
        with_ids("zinx", "id u32be", "length u32be body"),
    ),
    "cellnet": (
        "tcp",
        partial(id_and_length, "<HH", True, 2),
        with_ids("cellnet", "length u16le rest", "id u16le"),
    ),
    "skynet": (
        "tcp",
        partial(length_only, 2),
        {"protocol": {"header": header("length u16be"), "fields": {"name": "op"}}},
    ),
    "tls": ("tls", partial(length_only, 4), {"protocol": JSON_OVER_TCP, **TRUSTING}),
    "ws": (
        "ws",
        text_in_fragments,
        {
            "protocol": {"fields": FIELDS},
            "websocket": {"headers": {"X-Realm": "north"}, "subprotocols": ["game.v2"]},
        },
    ),
    "wss": ("wss", binary_msgpack, {"protocol": {"body": "msgpack", "fields": FIELDS}, **TRUSTING}),
    "LoginReq": (
        "tcp",
        protobuf,
        {
            "protocol": {
                "header": header("length u16be", "id u8", "seq u8"),
                "body": "protobuf",
                "proto": str(Path(__file__).with_name("game.proto")),
                "messages": {"enum": "MsgId", "prefix": "MSG_"},
            }
        },
    ),
}


@pytest.fixture(scope="module")
def good_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("good")
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").configure_cert(context)
    servers = {
        "tcp": tcp_server,
        "tls": partial(tcp_server, tls=context),
        "ws": partial(websocket_server, subprotocols=["game.v2"]),
        "wss": partial(websocket_server, ssl=context),
    }
    served, connections, steps = {name: Counter() for name in GAMES}, {}, []
    with ExitStack() as stack:
        for name, (scheme, talk, settings) in GAMES.items():
            port = stack.enter_context(servers[scheme](partial(talk, served[name])))
            connections[name] = {"url": f"{scheme}://127.0.0.1:{port}", "timeout": "30s", **settings}
            body, key = ({"gift": {"id": 21}}, "uid") if name == "LoginReq" else ({"n": 21}, "n")
            steps += [
                ("call", {"name": name, "body": body, "connection": name, "save": "got"}),
                ("assert", ["equals", [f"$got.{key}", 42]]),
            ]
        player = {"login": "open", "rounds": ROUNDS, "interval": 0.05, "states": {"ask": {"path": "ask"}}}
        scenario = {
            "target": connections["skynet"],
            "connections": connections,
            "robots": {"player": player},
            "load": {"users": ROBOTS, "spawn_rate": 50},
        }
        rows = chain("open", *(("connect", [name]) for name in GAMES)) + chain("ask", *steps)
        return run(folder, scenario, rows), served


@pytest.mark.parametrize("name", GAMES)
def test_each_protocol_works_by_configuration_alone(good_run, name):
    done, served = good_run
    assert done.summary["errors"] == [], done.output
    assert done.summary["requests"][name]["count"] == served[name][0] == ROBOTS * ROUNDS


def answer_with(data, read, write):
    read(int.from_bytes(read(4)))
    write(data)


def answer_and_stay(data, read, write):
    answer_with(data, read, write)
    read(1 << 20)


def listen_only(read, write):
    read(1 << 20)


def flood_then_answer(read, write):
    while True:
        request = read(int.from_bytes(read(4)))
        write(framed(b'{"op":"noise","pad":"%s"}' % (b"x" * 200)) * 20_000 + framed(request))


# By the request's name: the server, the kind of error, and what its message must show.
FAULTS = {
    "garbage": (partial(answer_and_stay, framed(b'{"seq":1,\x93\xfe\x00oops')), "decode", "93 fe 00 6f"),
    "truncated": (
        partial(answer_with, framed(b'{"op":"truncated"}')[:9]),
        "decode",
        "only 5 of 18 body bytes",
    ),
    "huge": (partial(answer_and_stay, b"\xff\xff\xff\xff"), "decode", "is 4294967295"),
    "little": (
        partial(answer_and_stay, b"\x02\x00\x00\x00{}"),
        "decode",
        "would fit {field: length, type: u32le",
    ),
    "counted": (partial(answer_and_stay, b"\x00\x00\x00\x06{}"), "timeout", "counts: all"),
    "mute": (listen_only, "timeout", "no reply"),
}


@pytest.fixture(scope="module")
def bad_run(tmp_path_factory):
    talks = {name: talk for name, (talk, _, _) in FAULTS.items()}
    talks |= {"flooded": flood_then_answer, "healthy": partial(length_only, 4, Counter())}
    connections, robots, rows = {}, {}, []
    with ExitStack() as stack:
        for name, talk in talks.items():
            port = stack.enter_context(tcp_server(talk))
            silent = name in ("mute", "counted")
            connections[name] = {"url": f"tcp://127.0.0.1:{port}", "timeout": "1s" if silent else "30s"}
            robots[name] = {"rounds": 2, "interval": 0.05, "states": {"ask": {"path": name}}}
            call = {"name": name, "body": {"n": 1}, "connection": name}
            rows += chain(name, ("connect", [name]), ("call", call))
        for scheme in ("tls", "ws"):
            url = connections["mute"]["url"].replace("tcp", scheme)
            connections[scheme] = {"url": url, "timeout": "1s"}
            robots[scheme] = {"rounds": 1, "states": {"open": {"path": scheme}}}
            rows += chain(scheme, ("connect", [scheme]))
        scenario = {
            "target": {**connections["healthy"], "protocol": JSON_OVER_TCP},
            "connections": connections,
            "robots": robots,
            "load": {"users": len(robots), "spawn_rate": 50},
        }
        return run(tmp_path_factory.mktemp("bad"), scenario, rows)


@pytest.mark.parametrize("name", FAULTS)
def test_a_bad_server_gives_a_named_error_each_time(bad_run, name):
    _, kind, shown = FAULTS[name]
    (error,) = (error for error in bad_run.summary["errors"] if error["name"] == name)
    assert (error["kind"], error["count"]) == (kind, 2)
    assert shown in json.dumps(error)


def test_a_server_that_never_shakes_hands_is_a_connect_error(bad_run):
    errors = [error for error in bad_run.summary["errors"] if error["kind"] == "connect"]
    assert sum(error["count"] for error in errors) == 2
    assert "no handshake" in json.dumps(errors)


def test_other_robots_go_on_and_a_flood_hides_no_reply(bad_run):
    summary = bad_run.summary
    for name in ("healthy", "flooded"):
        assert (summary["requests"][name]["count"], summary["requests"][name]["failures"]) == (2, 0)
    assert summary["pushes"]["noise"]["count"] == 40_000
    assert summary["verdict"] != "pass"
    assert "Traceback" not in bad_run.output

"""Reading traffic with the protocol of a scenario that the user names."""

import json
import shutil
import struct

import pytest

from robots.files import InputError
from robots.recording.protocol.named_scenario import load_named_scenario
from tests.recording.talk import as_json, conversation, heard, lobby, over_tcp, understood, with_length
from tests.support import ROOT

HEADER = "header: [{field: length, type: u8}, {field: id, type: u8}]"
JSON = "header: [{field: length, type: u32be}], fields: {name: op, seq: seq}"


@pytest.fixture
def scenario(tmp_path):
    def write(protocol, more="", url="tcp://game:7000", **files):
        folder = tmp_path / "old"
        folder.mkdir()
        for name, text in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")
        text = f"target:\n  url: {url}\n  protocol: {{{protocol}}}\n{more}"
        (folder / "scenario.yaml").write_text(text, encoding="utf-8")
        return folder

    return write


def frames(*messages):
    pieces = [(is_sent, bytes([len(body), number]) + body) for is_sent, number, body in messages]
    return conversation("tcp://game:7000", pieces)


def assert_stands_alone(result, folder):
    for name, file in result.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder / name)
    text = json.dumps({**result.top_level, "target": {"url": "tcp://game:7000", **result.settings}})
    (folder / "scenario.yaml").write_text(text, encoding="utf-8")
    assert set(load_named_scenario(folder).files) == set(result.files)


def test_protobuf_with_an_import_from_outside_the_folder_and_a_table_of_ids(scenario, tmp_path):
    files = {
        "../common/item.proto": 'syntax = "proto3"; message Item { int32 id = 1; }',
        "game.proto": 'syntax = "proto3"; import "item.proto"; message Buy { Item item = 1; }'
        "message Bought { int32 gold = 1; }",
        "ids.csv": "name,id\nBuy,1\nBought,2\n",
    }
    protocol = f"{HEADER}, body: protobuf, proto: game.proto, proto_paths: [., ../common], messages: ids.csv"
    traffic = frames((True, 1, b"\x0a\x02\x08\x07"), (False, 2, b"\x08\x05"))
    result = understood(traffic, scenario=scenario(protocol, **files))
    assert heard(result) == [(True, "Buy", {"item": {"id": 7}}, 0), (False, "Bought", {"gold": 5}, 0)]
    assert set(result.files) == {"old/game.proto", "old/ids.csv", "common/item.proto"}
    assert_stands_alone(result, tmp_path / "new")


def test_packed_bodies_in_phases(scenario):
    protocol = f"""{HEADER}, body: struct, phases: {{
        login: {{messages: {{hello: 0}}, switch: [{{received: hello, to: play}}]}},
        play: {{messages: {{move: 0}}}}}},
        layouts: {{hello: [{{field: version, type: u8}}], move: [{{field: x, type: i16be}}]}}"""
    traffic = frames((True, 0, b"\3"), (False, 0, b"\4"), (True, 0, b"\xff\xfe"))
    assert [each[1:3] for each in heard(understood(traffic, scenario=scenario(protocol)))] == [
        ("hello", {"version": 3}),
        ("hello", {"version": 4}),
        ("move", {"x": -2}),
    ]


CIPHER = """
from robots import Transform, transform

@transform
class Rolling(Transform):
    active = False

    def received(self, message):
        if message.name == "key":
            self.keys, self.active = dict(message.body), True

    def roll(self, side, data):
        first, self.keys[side] = self.keys[side], self.keys[side] + len(data)
        return bytes(byte ^ (first + at) % 256 for at, byte in enumerate(data))

    def encode_stream(self, data):
        return self.roll("up", data)

    def decode_stream(self, data):
        return self.roll("down", data)
"""


def test_a_stream_cipher_with_a_key_for_each_direction(scenario, tmp_path, monkeypatch):
    monkeypatch.setenv("LIMIT", "5000")
    keys, pieces = {True: 17, False: 90}, [(False, with_length(as_json({"op": "key", "up": 17, "down": 90})))]
    for is_sent, document in lobby():
        data = with_length(as_json(document))
        pieces.append((is_sent, bytes(byte ^ (keys[is_sent] + at) % 256 for at, byte in enumerate(data))))
        keys[is_sent] += len(data)
    protocol = f"{JSON}, transforms: [rolling], max_frame_bytes: $env.LIMIT"
    files = {"cipher.py": CIPHER, "ops.py": ""}
    named = scenario(protocol, "plugins: [ops.py, cipher.py]", **files)
    result = understood(conversation("tcp://game:7000", pieces), scenario=named)
    assert heard(result)[1:] == heard(understood(over_tcp(lobby())))
    assert result.settings["protocol"]["max_frame_bytes"] == "$env.LIMIT"
    assert result.top_level == {"plugins": ["cipher.py"]}
    assert_stands_alone(result, tmp_path / "new")


LINES = """
import json
from robots import Codec, Message, codec

@codec
class Lines(Codec):
    held = b""

    def opened(self):
        self.send("hello")

    def encode(self, name, body, seq):
        return json.dumps([name, body]) + "\\n"

    def decode(self, frame):
        *lines, self.held = (self.held + frame.body).split(b"\\n")
        return [Message(*json.loads(line)) for line in lines]
"""


def test_a_codec_reads_both_directions_and_keeps_its_own_messages(scenario):
    pieces = [
        (True, b'["hello",null]\n'),
        (True, b'["buy",{"n":1}]\n'),
        (False, b'["buy",'),
        (False, b"5]\n"),
    ]
    named = scenario("codec: lines", "plugins: [lines.py]", **{"lines.py": LINES})
    result = understood(conversation("tcp://game:7000", pieces), scenario=named)
    assert heard(result) == [(True, "buy", {"n": 1}, 0), (False, "buy", 5, 0)]


def test_a_codec_whose_directions_differ_needs_decode_sent(tmp_path):
    request, reply = b'\4\0\0\x0d\0\1\3a.b{"n":1}', b'\4\0\0\x0e\4\1{"code":200}'
    traffic = conversation("tcp://game:7000", [(True, request), (False, reply)])
    shutil.copytree(
        ROOT / "examples" / "pinus", tmp_path / "old", ignore=shutil.ignore_patterns("node_modules")
    )
    with pytest.raises(InputError, match=r"message 1 from the client.*`decode_sent`"):
        understood(traffic, scenario=tmp_path / "old")
    plugin = tmp_path / "old" / "pinus.py"
    hook = (
        "def decode_sent(self, frame):\n        yield Message('a.b', json.loads(frame.body[6:]), 1)\n\n    "
    )
    plugin.write_text(plugin.read_text("utf-8").replace("def decode_data", hook + "def decode_data"), "utf-8")
    assert heard(understood(traffic, scenario=tmp_path / "old"))[0] == (True, "a.b", {"n": 1}, 1)


def test_kcp_segments_are_ordered_and_their_repeats_dropped(scenario):
    def segment(serial, name):
        body = as_json({"op": name})
        return struct.pack("<IBBHIIII", 9, 81, 0, 128, 0, serial, 0, len(body)) + body

    pieces = [
        (True, segment(1, "b")),
        (True, segment(0, "a")),
        (True, segment(1, "b")),
        (False, segment(0, "c")),
    ]
    named = scenario("fields: {name: op}", url="kcp://game:7000")
    result = understood(conversation("udp://game:7000", pieces), scenario=named)
    assert [each[1] for each in heard(result)] == ["a", "b", "c"]
    assert result.dialogues[0].conversation.url == "kcp://game:7000"


def test_a_whole_scenario_gives_only_its_protocol():
    result = understood(over_tcp(lobby()), scenario=ROOT / "paths" / "scenario.yaml")
    assert (list(result.settings), result.top_level, result.files) == (["protocol"], {}, {})
    assert len(heard(result)) == 28


def test_a_protocol_that_does_not_fit_says_where_and_shows_no_bytes(scenario):
    with pytest.raises(
        InputError, match="connection 1, at message 1 from the client: the body is not"
    ) as raised:
        understood(over_tcp(lobby()), scenario=scenario(f"{JSON}, body: msgpack"))
    assert "login" not in str(raised.value)

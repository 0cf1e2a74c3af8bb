"""The protocol and plug-in pages: their snippets load and work, and their tables match the code."""

import re
import shutil
import zlib
from pathlib import Path

import pytest
import trustme
import yaml

from robots.scenario import load_scenario
from robots.scenario.answer_spec import AnswerSpec
from robots.wire import Codec, Message, ProtocolSpec, TlsSpec, Transform, WebSocketSpec
from robots.wire.socketio import SocketIoSpec
from robots.wire.spec import HeaderField, PhaseSpec, SwitchSpec
from tests.support import ROOT
from tests.wire.helpers import channel, feed

PAGES = ("guides/protocols.md", "guides/plugins.md", "reference/protocols.md", "reference/plugins.md")
TEXT = "\n".join((ROOT / "docs" / name).read_text(encoding="utf-8") for name in PAGES)
TARGETS = re.findall(r"```yaml\n(.*?)```", TEXT, re.S)
PLUGINS = re.findall(r"```python\n(.*?)```", TEXT[TEXT.index("## Add a codec") :], re.S)
ROWS = """
- {id: matchmake, op: http, param: {url: /match, keep: ticket}, next: 0}
- {id: hello, op: think, param: [1s], next: 0}
"""


def load(snippet, folder):
    (folder / "plugins.py").write_text("\n".join(PLUGINS))
    (folder / "rows.yaml").write_text(ROWS)
    shutil.copy(Path(__file__).with_name("game.proto"), folder)
    trustme.CA().cert_pem.write_to_path(folder / "ca.pem")
    scenario = {
        "target": {"url": "tcp://127.0.0.1:7000", **yaml.safe_load(snippet)},
        "plugins": ["plugins.py"],
        "tables": ["rows.yaml"],
        "robots": {"idler": {"states": {"rest": {"path": "hello"}}}},
    }
    (folder / "scenario.yaml").write_text(yaml.safe_dump({"name": "page", **scenario}, sort_keys=False))
    return load_scenario(folder / "scenario.yaml").playbook.endpoints["main"].protocol


def open_with(word, folder):
    (snippet,) = (target for target in TARGETS if word in target)
    return load(snippet, folder).open("tcp://game")


@pytest.mark.parametrize("snippet", TARGETS, ids=range(len(TARGETS)))
def test_each_snippet_loads(snippet, tmp_path):
    assert load(snippet, tmp_path).spec == ProtocolSpec(**yaml.safe_load(snippet).get("protocol", {}))


def test_the_codec_reads_lines_and_answers_pings(tmp_path):
    wire = open_with("text_lines", tmp_path)
    assert feed(wire, b"ping 7\nsay hi") == [Message("say", {"text": "hi"})]
    assert wire.take_outgoing() == b"pong 7"


def test_the_transform_seals_what_follows_the_key(tmp_path):
    wire = open_with("sealed", tmp_path)
    feed(wire, wire.encode("session", {"key": 90}, 0))
    frame = wire.encode("a", None, 1)
    assert zlib.decompress(bytes(byte ^ 90 for byte in frame[8:])) == b'{"op":"a","seq":1}'
    assert feed(wire, frame) == [Message("a", {}, 1)]


@pytest.mark.parametrize(
    ("server", "frame"),
    [("leaf", "00030007"), ("zinx", "0000000700000001"), ("cellnet", "03000700"), ("skynet", "0001")],
)
def test_the_known_layouts(server, frame):
    header = yaml.safe_load(re.search(rf"\| {server}.*?`(.*)`", TEXT)[1])
    assert channel(header=header, body="raw").encode("7", "x", 0) == bytes.fromhex(frame) + b"x"


def names_in_table(after):
    table = re.search(r"^\|---.*\n((?:\|.*\n)+)", TEXT[TEXT.index(after) :], re.M)[1]
    return {name for row in table.splitlines() for name in re.findall(r"`(\w+)", row.split("|")[1])}


@pytest.mark.parametrize(
    ("after", "spec"),
    [
        ("## Keys of", ProtocolSpec),
        ("## Headers", HeaderField),
        ("Key of a phase", PhaseSpec),
        ("Key of a switch", SwitchSpec),
        ("Key of `tls`", TlsSpec),
        ("Key of `websocket`", WebSocketSpec),
        ("Key of `socketio`", SocketIoSpec),
        ("Key of an answer", AnswerSpec),
    ],
)
def test_a_table_of_keys_is_complete(after, spec):
    assert names_in_table(after) == set(spec.model_fields)


@pytest.mark.parametrize("kind", [Codec, Transform])
def test_a_table_of_members_is_complete(kind):
    assert names_in_table(f"Member of `{kind.__name__}`") == {name for name in vars(kind) if name[0] != "_"}

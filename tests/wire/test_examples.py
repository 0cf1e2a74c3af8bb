"""The examples: their plug-ins on bytes, and whole runs against the real servers."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from robots.scenario import load_scenario
from robots.wire import ChannelError, Closed, Message
from tests.support import ROOT, sparring
from tests.wire.helpers import feed, seeded
from tests.wire.servers import installed_example

EXAMPLES = ("showdown", "pinus", "colyseus")


@pytest.fixture(scope="module")
def protocols():
    scenarios = {name: load_scenario(ROOT / "examples" / name / "scenario.yaml") for name in EXAMPLES}
    assert [warning for scenario in scenarios.values() for warning in scenario.warnings] == []
    return {name: scenario.playbook.endpoints["main"].protocol for name, scenario in scenarios.items()}


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_plugin_is_short_and_uses_only_the_public_api(name):
    source = (ROOT / "examples" / name / f"{name}.py").read_text(encoding="utf-8")
    assert len(source.splitlines()) <= 80
    assert "robots." not in source


@pytest.mark.parametrize("name", EXAMPLES)
@seeded(60)
@given(st.sampled_from([1, 4, 5, 10, 11, 13, 22, ord("|")]), st.binary(max_size=12))
def test_any_bytes_give_messages_or_a_named_error(protocols, name, first, rest):
    length = len(rest).to_bytes(3) if name == "pinus" else b""
    with suppress(ChannelError):
        messages = feed(protocols[name].open("tcp://game"), bytes([first]) + length + rest)
        assert all(isinstance(message.name, str) for message in messages)


def test_a_showdown_frame_holds_many_messages(protocols):
    frame = b'>battle-1\n|move|p1a: Mew|Pound\n|request|{"wait":true}\n|request|{"rqid":4}\n|win|robot1'
    assert feed(protocols["showdown"].open("tcp://game"), frame) == [
        Message("request", {"room": "battle-1", "rqid": 4}),
        Message("win", {"room": "battle-1", "text": "robot1"}),
    ]


def test_pinus_ids_are_varints_and_errors_are_in_the_body(protocols):
    wire = protocols["pinus"].open("tcp://game")
    assert wire.encode("a.b", None, 300) == b"\x04\x00\x00\x09\x00\xac\x02\x03a.b{}"
    assert feed(wire, b'\x04\x00\x00\x0f\x04\xac\x02{"code":500}') == [
        Message("reply", {"code": 500}, 300, 500)
    ]
    with pytest.raises(Closed, match="bye"):
        feed(wire, b'\x05\x00\x00\x10{"reason":"bye"}')


def test_colyseus_ids_are_little_endian(protocols):
    assert feed(protocols["colyseus"].open("tcp://game"), b"\x16\xcd\x2c\x01\x01") == [
        Message("reply", {}, 300, "rejected")
    ]


def play(name, out):
    """Run the example's scenario as it stands."""
    folder = installed_example(name)
    done = sparring("run", folder / "scenario.yaml", out=out, timeout=500)
    assert (done.code, done.summary["verdict"], done.summary["errors"]) == (0, "pass", []), done.output
    return done.summary


@pytest.mark.external
@pytest.mark.timeout(900)
def test_40_robots_finish_whole_showdown_battles(tmp_path):
    summary = play("showdown", tmp_path / "out")
    pushes = {name: push["count"] for name, push in summary["pushes"].items()}
    assert pushes["init"] == pushes.get("win", 0) + pushes.get("tie", 0) == 40
    assert summary["requests"]["leave"]["count"] == 40
    assert "error" not in pushes
    # Nobody loses six Pokémon in fewer turns than this.
    assert pushes["turn"] >= 40 * 3


@pytest.mark.external
@pytest.mark.timeout(900)
def test_pinus_robots_chat_and_come_back_after_a_kick(tmp_path):
    summary = play("pinus", tmp_path / "out")
    assert summary["requests"]["connector.chat.login"]["count"] > summary["users"]
    assert summary["pushes"]["onChat"]["count"] >= summary["requests"]["connector.chat.say"]["count"] > 0


@pytest.mark.external
@pytest.mark.timeout(900)
def test_colyseus_robots_are_matched_over_http_and_play_in_rooms(tmp_path):
    summary = play("colyseus", tmp_path / "out")
    assert summary["requests"]["matchmake"]["count"] > summary["users"]
    assert summary["sends"]["add"]["count"] == summary["requests"]["added"]["count"] > 0
    assert summary["pushes"]["patch"]["count"] > 0


@pytest.mark.external
@pytest.mark.timeout(900)
def test_socketio_robots_use_acknowledgements_namespaces_and_attachments(tmp_path):
    summary = play("socketio", tmp_path / "out")
    requests = summary["requests"]
    assert all(requests[name]["count"] > 0 for name in ("buy", "chat", "upload", "duel", "play"))
    assert requests["buy"]["allowed"]["too_many"] > 0
    assert summary["sends"]["ack:ready"]["count"] == requests["duel"]["count"]
    # The run is longer than the server waits for a pong, and nobody had to connect again.
    assert summary["pushes"]["welcome"]["count"] == summary["users"]

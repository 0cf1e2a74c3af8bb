"""Refusals that come after the sample, and doubts that are not worth a designer's time."""

import json

import pytest

from robots.recording.protocol import frames, samples
from tests.recording.layouts import Field, frame
from tests.recording.talk import as_json, conversation, lobby, over_tcp, rounds, understood

ROUNDS, REFUSED = 400, (350, 380)


@pytest.fixture
def small_sample(monkeypatch):
    monkeypatch.setattr(samples, "MOST_CHUNKS", 200)
    monkeypatch.setattr(frames, "MOST_FRAMES", 100)


def play(refusal, success, count=ROUNDS, refused=REFUSED):
    for seq, name, request, reply in rounds(count):
        yield True, {"op": name, "seq": seq, **request}
        yield False, {"op": name, "seq": seq, **(refusal if seq in refused else success | reply)}


def refusals_in(result):
    assert "guess" not in str(result.doubts)
    return tuple(each.seq for dialogue in result.dialogues for each in dialogue.read() if each.error)


@pytest.mark.parametrize(
    ("refusal", "success"), [({"errorCode": 7}, {}), ({"why": 7}, {"why": 0}), ({"code": 404}, {"code": 200})]
)
def test_a_late_refusal_shows_the_error_key(small_sample, refusal, success):
    assert refusals_in(understood(over_tcp(play(refusal, success)))) == REFUSED


def test_a_refusal_in_a_connection_outside_the_sample_shows_the_error_key():
    players = [over_tcp(play({"errno": 7}, {}, 9, [5] * (at == 1)), opened=at * 9) for at in range(90)]
    assert refusals_in(understood(*players)) == (5,)


def test_a_late_refusal_shows_the_error_code_in_the_header(small_sample):
    header = [Field("length", "u16be"), Field("id", "u16be"), Field("error", "u8"), Field("seq", "u16be")]
    pieces = []
    for seq, name, request, reply in rounds(ROUNDS):
        error, values = 7 * (seq in REFUSED), {"id": 300 + len(name), "seq": seq}
        pieces.append((True, frame(header, as_json(request), **values)))
        pieces.append((False, frame(header, as_json({} if error else reply), error=error, **values)))
    assert refusals_in(understood(conversation("tcp://game:7000", pieces))) == REFUSED


def test_a_late_refusal_shows_the_error_key_of_socketio(small_sample):
    pieces = [(False, '0{"sid":"a"}'), (True, "40"), (False, '40{"sid":"b"}')]
    for seq, name, request, reply in rounds(ROUNDS):
        pieces.append((True, f"42{seq}{json.dumps([name, request])}"))
        pieces.append((False, f"43{seq}{json.dumps([{'errno': 7} if seq in REFUSED else reply])}"))
    url = "ws://game:7000/socket.io/?EIO=4&transport=websocket"
    assert refusals_in(understood(conversation(url, pieces))) == REFUSED


def test_a_late_key_that_marks_no_refusal_leaves_the_guess(small_sample):
    documents = [
        (is_sent, each | {"bonus": 1} if not is_sent and each["seq"] in REFUSED else each)
        for is_sent, each in play({}, {}, refused=())
    ]
    assert "`error: err` is only a guess" in str(understood(over_tcp(documents)).doubts)


def test_the_search_is_bounded(small_sample, monkeypatch):
    monkeypatch.setattr(samples, "_SEARCHED_STEPS", 1000)
    assert "only a guess" in str(understood(over_tcp(play({"errno": 7}, {}))).doubts)


@pytest.mark.parametrize("key", ["message", "hint"])
def test_prose_beside_an_error_code_is_no_doubt(key):
    result = understood(over_tcp(play({"err": "poor", key: "not enough gold"}, {}, 30, (5, 9))))
    assert refusals_in(result) == (5, 9)
    assert "error code" not in str(result.doubts)


def test_the_lengths_of_both_directions_share_one_sentence():
    doubts = understood(over_tcp(lobby(motto="x" * 300))).doubts
    (sentence,) = [each for each in doubts if "`length`" in each]
    assert "in both directions is written as u32be at byte 0; you can leave it" in sentence
    assert sentence.endswith("u16be at byte 2; only from the client, u8 or varint at byte 3.")


def test_a_code_in_every_reply_is_the_error_although_pushes_come_between():
    def talk():
        for _, name, request, reply in rounds(60):
            yield True, {"op": name, **request}
            if len(name) % 2:
                yield False, {"op": "gold", "amount": 5}
            yield False, {"op": f"{name}.done", "ret": 0, **reply}

    assert understood(over_tcp(talk())).settings["protocol"]["fields"]["error"] == "ret"

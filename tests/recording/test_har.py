"""HAR files, in the shape that Chrome's developer tools give them."""

import json

import pytest

from robots.files import InputError
from robots.recording.capture import json_stream
from robots.recording.capture.reading import read_traffic

# 2024-01-01 at midnight, UTC.
START = 1704067200


def entry(url, status=200, request=None, content=None, **more):
    headers = [{"name": ":authority", "value": "game.example"}, {"name": "cookie", "value": "sid=1"}]
    return {
        "_initiator": {"stack": {"callFrames": [{"url": "not this one"}]}},
        "request": {"method": "POST", "url": url, "headers": headers, **(request or {})},
        "response": {"status": status, "headers": [], "content": content or {}},
        "startedDateTime": "2024-01-01T08:00:00.000+08:00",
        "time": 250,
        **more,
    }


def websocket(*texts, **changes):
    messages = [{"type": "send", "time": START + 1.5, "opcode": 1, "data": text} | changes for text in texts]
    return entry("wss://game.example/ws?t=1", 101, _webSocketMessages=messages)


@pytest.fixture
def read(tmp_path):
    def read(*entries, encoding="utf-8", **style):
        (tmp_path / "a.har").write_text(json.dumps({"log": {"entries": entries}}, **style), encoding)
        return read_traffic([tmp_path / "a.har"])

    return read


def texts(traffic):
    return [chunk.data.decode() for chunk in traffic.conversations[0].chunks]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("sort_keys", [False, True])
def test_a_login_and_its_websocket(read, encoding, sort_keys):
    form = {
        "headers": [{"name": "Content-Type", "value": "application/x-www-form-urlencoded"}],
        "postData": {"params": [{"name": "user", "value": "a b"}]},
    }
    socket = websocket("你好")
    socket["_webSocketMessages"] += [
        {"type": "receive", "time": START + 2, "opcode": 2, "data": "AP8="},
        {"type": "error", "time": START + 3, "opcode": -1, "data": "Invalid frame header"},
    ]
    login = entry("https://game.example/login#top", 200, form, {"text": "b2s=", "encoding": "base64"})
    traffic = read(
        socket, login, entry("data:,x"), encoding=encoding, sort_keys=sort_keys, ensure_ascii=False
    )
    (exchange,), (conversation,) = traffic.http, traffic.conversations
    assert (exchange.url, exchange.time, exchange.answered) == (
        "https://game.example/login",
        START,
        START + 0.25,
    )
    assert (exchange.request_body, exchange.response_body) == (b"user=a+b", b"ok")
    assert (conversation.url, conversation.opened) == ("wss://game.example/ws?t=1", START)
    assert conversation.request_headers == [("cookie", "sid=1")]
    assert list(conversation.chunks) == [
        (START + 1.5, True, "你好".encode(), True),
        (START + 2, False, b"\x00\xff", False),
    ]
    assert traffic.left_out == []


def test_what_the_browser_did_not_save_is_said(read):
    unsaved = entry("https://game.example/a", content={"size": 12})
    traffic = read(entry("wss://game.example/ws", 101), entry("https://game.example/b", 0), unsaved)
    assert [sentence.split(".")[0] for sentence in traffic.left_out] == [
        "Left out 1 HTTP request with no complete response",
        "The HAR file lacks the body of 1 HTTP response",
        "Left out 1 WebSocket connection whose messages the HAR file lacks",
    ]


@pytest.mark.parametrize("block_bytes", [1, 2, 3, 5, 7, 11, 13, 1000])
@pytest.mark.parametrize("ensure_ascii", [False, True])
def test_escapes_are_read_wherever_a_block_ends(read, monkeypatch, block_bytes, ensure_ascii):
    monkeypatch.setattr(json_stream, "_BLOCK_BYTES", block_bytes)
    sent = ['\\\\\\"', "🙂é🙂\n", "\\ud83d\\", json.dumps(json.dumps({"a": "🙂"}))]
    assert texts(read(websocket(*sent), ensure_ascii=ensure_ascii)) == sent


def test_half_of_a_surrogate_pair_is_the_replacement_character_as_on_the_wire(read):
    assert texts(read(websocket("a\ud83d", "\ude42é", "\ud83dé"))) == ["a\ufffd", "\ufffdé", "\ufffdé"]


def test_a_huge_asset_is_passed_over(read, monkeypatch):
    monkeypatch.setattr(json_stream, "_BLOCK_BYTES", 101)
    monkeypatch.setattr(json_stream, "_MAX_STRING_CHARS", 1000)
    traffic = read(entry("https://game.example/game.js", content={"text": 'a"\\' * 3000}), websocket("hi"))
    assert (traffic.http[0].response_body, texts(traffic)) == (b"", ["hi"])
    assert traffic.left_out == ["Left out the body of 1 HTTP message larger than 16 MB."]


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (websocket("secret!", opcode=2), "entry 2 has binary data that is not base64"),
        (websocket("secret", time=-1), "entry 2 has a WebSocket message with no `time`"),
        (websocket("secret", type="out"), "no valid `type`"),
        (websocket(5), "not a JSON string"),
        (
            entry("https://game.example/", startedDateTime="01/02/2024"),
            "no `startedDateTime` in ISO 8601 form",
        ),
        (entry(None), "no valid `url`"),
        ("secret", "no valid `url`"),
        (entry("https://secret/", time=float("nan")), "it is not valid JSON"),
    ],
)
def test_a_fault_is_named_without_the_files_content(read, bad, words):
    with pytest.raises(InputError, match=words) as caught:
        read(websocket("hi"), bad)
    assert "secret" not in caught.value.problems[0].message


def test_another_encoding_is_not_guessed(read):
    with pytest.raises(InputError, match="it is not UTF-8 text"):
        read(websocket("你好"), encoding="gbk", ensure_ascii=False)

"""Join an Engine.IO session's HTTP long polling and its WebSocket into one conversation."""

import binascii
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from heapq import merge
from urllib.parse import parse_qs, urlsplit

from robots.recording.traffic import Chunk, Chunks, Conversation, HttpExchange, Traffic
from robots.wire.keys import find
from robots.wire.serializers import PARSE_FAULTS, read_json

_SEPARATOR = b"\x1e"
_CLOSE = b"1"
_OWN_PARAMETERS = {"EIO", "transport", "sid", "t", "b64", "j"}


class _Joined(Chunks):
    """Two runs of chunks as one, without a copy."""

    def __init__(self, *parts: Chunks) -> None:
        self._parts = parts

    @property
    def size(self) -> int:
        return sum(part.size for part in self._parts)

    def __len__(self) -> int:
        return sum(map(len, self._parts))

    def __iter__(self) -> Iterator[Chunk]:
        return iter(merge(*self._parts, key=lambda chunk: chunk.time))


def engine_version(url: str) -> str:
    """Empty unless the URL is Engine.IO's."""
    return _parameter(url, "EIO") if "transport=" in url else ""


def own_query(url: str) -> str:
    """The part of the query that the game gave, spelled as it was sent."""
    pairs = urlsplit(url).query.split("&")
    return "&".join(pair for pair in pairs if pair and pair.partition("=")[0] not in _OWN_PARAMETERS)


def join_sessions(traffic: Traffic) -> tuple[list[Conversation], list[HttpExchange]]:
    """All conversations, and the HTTP requests that are not long polling."""
    polls: dict[tuple[str, str], list[HttpExchange]] = {}
    http = []
    for exchange in traffic.http:
        if not engine_version(exchange.url):
            http.append(exchange)
        elif exchange.status == 200 and exchange.method in ("GET", "POST"):
            sid = _parameter(exchange.url, "sid") or _opened_sid(exchange.response_body)
            polls.setdefault((urlsplit(exchange.url).netloc, sid), []).append(exchange)
    conversations = []
    for conversation in traffic.conversations:
        sid = _parameter(conversation.url, "sid") if engine_version(conversation.url) else ""
        exchanges = polls.pop((urlsplit(conversation.url).netloc, sid), None) if sid else None
        if exchanges:
            conversations.append(_session(exchanges, conversation))
        else:
            conversations.append(replace(conversation, has_start=False) if sid else conversation)
    return conversations + [_session(exchanges, None) for exchanges in polls.values()], http


def _parameter(url: str, name: str) -> str:
    return parse_qs(urlsplit(url).query).get(name, [""])[0]


def _opened_sid(body: bytes) -> str:
    with suppress(*PARSE_FAULTS):
        return str(find(read_json(body.partition(_SEPARATOR)[0][1:]), ["sid"]))
    return ""


def _session(exchanges: list[HttpExchange], upgraded: Conversation | None) -> Conversation:
    first = min(exchanges, key=lambda each: each.time)
    chunks, closed_by = Chunks(), None
    for time, is_sent, body in sorted(map(_payload, exchanges), key=lambda each: each[0]):
        for packet in filter(None, body.split(_SEPARATOR)):
            if packet[:1] == b"b":
                with suppress(binascii.Error):
                    chunks.append(time, is_sent, b64decode(packet[1:]))
            else:
                chunks.append(time, is_sent, packet, True)
            if packet == _CLOSE:
                closed_by = closed_by or ("client" if is_sent else "server")
    has_start = not _parameter(first.url, "sid")
    if upgraded:
        joined = _Joined(chunks, upgraded.chunks)
        return replace(upgraded, opened=first.time, chunks=joined, has_start=has_start)
    return Conversation(
        "ws" + first.url.removeprefix("http"),
        first.client,
        first.time,
        chunks,
        max(each.answered for each in exchanges),
        closed_by,
        has_start,
        first.request_headers,
        first.response_headers,
    )


def _payload(exchange: HttpExchange) -> tuple[float, bool, bytes]:
    if exchange.method == "POST":
        return exchange.time, True, exchange.request_body
    return exchange.answered, False, exchange.response_body

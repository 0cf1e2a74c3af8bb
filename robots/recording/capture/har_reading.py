"""Reads a HAR file, with the `_webSocketMessages` that Chrome began and other tools follow."""

import base64
import math
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import urlencode, urlsplit

from robots.files.problems import InputError, Location
from robots.recording.capture.collector import Collector, Damaged, Loss
from robots.recording.capture.json_stream import CLIPPED, Event, JsonStream
from robots.recording.capture.limits import MAX_MESSAGE_BYTES
from robots.recording.traffic import Conversation, Headers, HttpExchange, header

_WEBSOCKET_SCHEMES = {"ws": "ws", "wss": "wss", "http": "ws", "https": "wss"}
_TEXT, _BINARY, _CLOSE = 1, 2, 8
# In the year 5138 as seconds. Playwright writes milliseconds.
_LEAST_MILLISECONDS = 1e11
_PAIR_BYTES = 180


@dataclass
class _Half:
    """A request or a response."""

    values: dict[str, Any] = field(default_factory=dict)
    headers: Headers = field(default_factory=list)
    content: dict[str, Any] = field(default_factory=dict)
    form: Headers = field(default_factory=list)


@dataclass
class _Entry:
    """Its keys come in any order, so it is judged at its end."""

    request: _Half = field(default_factory=_Half)
    response: _Half = field(default_factory=_Half)
    started: Any = None
    duration_ms: Any = None
    websocket: Conversation | None = None


def read_har(file: BinaryIO, path: Path, client: str, collector: Collector) -> None:
    json, has_entries = JsonStream(file), False
    for key, log in json.members(json.first()):
        if key != "log":
            json.skip(log)
            continue
        for name, value in json.members(log):
            if name != "entries":
                json.skip(value)
                continue
            has_entries = True
            for number, start in enumerate(json.items(value), 1):
                collector.check_room()
                _EntryReader(json, client, collector, number).read(start)
    if not has_entries:
        raise InputError.at(Location(path), "is JSON, but not a HAR file: it has no `log` with `entries`.")


class _EntryReader:
    def __init__(self, json: JsonStream, client: str, collector: Collector, number: int) -> None:
        self._json, self._client, self._collector, self._number = json, client, collector, number
        self._entry = _Entry()
        self._reserved = 0

    def read(self, start: Event) -> None:
        json, entry, is_whole = self._json, self._entry, False
        try:
            for key, event in json.members(start):
                if key == "request":
                    self._read_half(event, entry.request)
                elif key == "response":
                    self._read_half(event, entry.response)
                elif key == "startedDateTime":
                    entry.started = json.scalar(event)
                elif key == "time":
                    entry.duration_ms = json.scalar(event)
                elif key == "_webSocketMessages":
                    self._read_messages(event)
                else:
                    json.skip(event)
            is_whole = True
        finally:
            self._collector.release(self._reserved)
            # A file that is cut short most often ends inside its one long WebSocket.
            if is_whole or (entry.websocket and entry.request.values.get("url")):
                self._keep(is_whole)

    def _read_half(self, start: Event, half: _Half) -> None:
        json = self._json
        for key, event in json.members(start):
            if key in ("method", "url", "status"):
                half.values[key] = json.scalar(event)
            elif key == "headers":
                # HTTP/2 has the parts of the first line among its headers.
                half.headers = [pair for pair in self._read_pairs(event) if not pair[0].startswith(":")]
            elif key in ("content", "postData"):
                for name, value in json.members(event):
                    if name == "params":
                        half.form = self._read_pairs(value)
                    elif name in ("text", "encoding", "size"):
                        half.content[name] = json.scalar(value)
                    else:
                        json.skip(value)
            else:
                json.skip(event)

    def _read_pairs(self, start: Event) -> Headers:
        pairs = []
        for item in self._json.items(start):
            found = self._json.scalars(item, ("name", "value"))
            name, value = str(found.get("name", "")), str(found.get("value", ""))
            # Firefox and Chrome join repeated headers, such as cookies, with line ends.
            values = value.split("\n") if name.lower() == "set-cookie" else [value]
            pairs += [(name, each) for each in values]
            self._reserved += (size := _PAIR_BYTES * len(values) + len(name) + len(value))
            self._collector.reserve(size)
            self._collector.check_room()
        return pairs

    def _read_messages(self, start: Event) -> None:
        json, collector = self._json, self._collector
        conversation = self._entry.websocket = Conversation("", self._client, math.inf)
        is_over = False
        for item in json.items(start):
            message = json.scalars(item, ("type", "time", "opcode", "data"))
            kind, opcode, data = message.get("type"), message.get("opcode", _TEXT), message.get("data", "")
            if kind not in ("send", "receive", "error") or not isinstance(opcode, int):
                raise self._damaged("a WebSocket message with no valid `type` or `opcode`")
            if is_over or kind == "error" or opcode not in (_TEXT, _BINARY, _CLOSE):
                continue
            if not (time := _number(message.get("time"))):
                raise self._damaged("a WebSocket message with no `time`")
            if time > _LEAST_MILLISECONDS:
                time /= 1000
            if opcode == _CLOSE:
                conversation.closed_by = conversation.closed_by or ("client" if kind == "send" else "server")
                conversation.ended = max(conversation.ended, time)
            elif (payload := self._bytes(data, is_base64=opcode == _BINARY)) is None:
                collector.leave_out(Loss.LARGE_MESSAGE)
                is_over = True
            else:
                if time < conversation.opened and not conversation.chunks:
                    conversation.opened = time
                collector.add_chunk(conversation, time, kind == "send", payload, opcode == _TEXT)
                collector.check_room()

    def _bytes(self, text: Any, is_base64: bool) -> bytes | None:
        """None if it is too large."""
        if not isinstance(text, str):
            raise self._damaged("a body or message that is not a JSON string")
        if text.endswith(CLIPPED):
            return None
        try:
            data = base64.b64decode("".join(text.split()), validate=True) if is_base64 else text.encode()
        except ValueError:
            raise self._damaged("binary data that is not base64") from None
        return data if len(data) <= MAX_MESSAGE_BYTES else None

    def _keep(self, is_whole: bool) -> None:
        entry = self._entry
        url, status = entry.request.values.get("url"), entry.response.values.get("status")
        try:
            scheme = urlsplit(url).scheme if isinstance(url, str) else ""
        except ValueError:
            scheme = ""
        if not scheme:
            raise self._damaged("no valid `url`")
        # Such as `data:` and `blob:`, which reach no server.
        if scheme not in _WEBSOCKET_SCHEMES:
            return
        url = str(url)[len(scheme) :].partition("#")[0]
        if (conversation := entry.websocket) and conversation.chunks:
            conversation.url = _WEBSOCKET_SCHEMES[scheme] + url
            if is_whole or entry.started:
                conversation.opened = min(conversation.opened, self._started())
            conversation.request_headers = entry.request.headers
            conversation.response_headers = entry.response.headers
            self._collector.add_conversation(conversation)
        elif not is_whole:
            return
        elif scheme in ("ws", "wss") or status == 101:
            self._collector.leave_out(Loss.NO_MESSAGES)
        elif isinstance(status, str):
            raise self._damaged("a `status` that is not a number")
        elif not _number(status):
            self._collector.leave_out(Loss.UNANSWERED)
        else:
            self._keep_exchange(scheme + url, int(_number(status)))

    def _keep_exchange(self, url: str, status: int) -> None:
        request, response, started = self._entry.request, self._entry.response, self._started()
        if not isinstance(method := request.values.get("method"), str):
            raise self._damaged("no `method`")
        is_form = "urlencoded" in header(request.headers, "content-type")
        if not response.content.get("text") and _number(response.content.get("size")):
            self._collector.leave_out(Loss.UNSAVED_BODY)
        exchange = HttpExchange(
            url=url,
            client=self._client,
            time=started,
            answered=started + _number(self._entry.duration_ms) / 1000,
            method=method,
            request_headers=request.headers,
            request_body=self._body(request) or (urlencode(request.form).encode() if is_form else b""),
            status=status,
            response_headers=response.headers,
            response_body=self._body(response),
        )
        self._collector.add_exchange(exchange)

    def _body(self, half: _Half) -> bytes:
        body = self._bytes(half.content.get("text") or "", half.content.get("encoding") == "base64")
        if body is None:
            self._collector.leave_out(Loss.LARGE_BODY)
        return body or b""

    def _started(self) -> float:
        try:
            started = datetime.fromisoformat(self._entry.started)
        except (TypeError, ValueError):
            raise self._damaged("no `startedDateTime` in ISO 8601 form") from None
        return started.replace(tzinfo=started.tzinfo or UTC).timestamp()

    def _damaged(self, what: str) -> Damaged:
        return Damaged(f"entry {self._number} has {what}. Export it again.")


def _number(value: Any) -> float:
    """0 for all but a number above 0. HAR files have -1 for what is not known."""
    return float(value) if isinstance(value, Decimal | int) and 0 < value < 10**18 else 0

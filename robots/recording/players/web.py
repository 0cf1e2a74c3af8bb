"""HTTP requests, and the opening of a WebSocket, as steps whose parts can be explained like a body's."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from robots.recording.dialogue import Dialogue
from robots.recording.players.bodies import is_distinctive, leaves
from robots.recording.traffic import Headers, HttpExchange, header

MAX_EXCHANGES = 20_000
# A login is no larger, and a page's assets are not worth parsing.
_MAX_BODY_BYTES = 1 << 20
_MESSAGES_SEARCHED, _VALUES_SEARCHED = 20, 500
# A request that shares no value with any connection belongs to one that opens this soon after it.
_SOON_S = 5.0
_ASSET = re.compile(r"(?i)html|css|script|image/|font|audio/|video/|wasm")
# Headers that a browser or an HTTP library adds by itself. Robots keep their own cookies.
_AUTOMATIC = re.compile(
    r"(?i):.*|sec-.*|accept.*|content-.*|if-.*|proxy-.*|x-forwarded-.*|host|connection|upgrade.*|cookie|origin"
    r"|referer|user-agent|cache-control|pragma|priority|te|dnt|keep-alive|transfer-encoding|expect"
)
_ID_IN_PATH = re.compile(r"\d+|(?=.*\d).{8,}")


@dataclass(eq=False)
class WebRequest:
    exchange: HttpExchange
    name: str
    # With the keys `host`, `path`, `query`, `headers`, and `json` or `form`.
    parts: dict[str, Any]
    reply: Any
    response: dict[str, Any]


def opening_parts(dialogue: Dialogue, cookies_given: set[str]) -> dict[str, Any]:
    """Cookies that no recorded response set are a part of it, since a robot would not have them."""
    conversation = dialogue.conversation
    parts = _parts(conversation.url, conversation.request_headers)
    cookies = [each.strip() for each in header(conversation.request_headers, "cookie").split(";")]
    if others := [each for each in cookies if each and each.partition("=")[0] not in cookies_given]:
        parts["headers"]["Cookie"] = "; ".join(others)
    del parts["host"]
    return parts if dialogue.auth is None else {**parts, "auth": dialogue.auth}


def cookies_set(requests: Iterable[WebRequest]) -> set[str]:
    return {
        value.partition("=")[0]
        for request in requests
        for name, value in request.exchange.response_headers
        if name.lower() == "set-cookie"
    }


def assign_requests(
    exchanges: list[HttpExchange], dialogues: list[Dialogue], left_out: list[str]
) -> dict[Dialogue, list[WebRequest]]:
    """Give each request to the player who made it, by the ids and tokens that it shares with a connection."""
    requests = [found for each in exchanges[:MAX_EXCHANGES] if (found := _request(each))]
    assigned: dict[Dialogue, list[WebRequest]] = defaultdict(list)
    if requests:
        game_hosts = {urlsplit(dialogue.conversation.url).hostname for dialogue in dialogues}
        owners: dict[str, set[Dialogue]] = defaultdict(set)
        for dialogue in dialogues:
            for mark in _marks_of_dialogue(dialogue):
                owners[mark].add(dialogue)
        # Another host may be a third party's, which must get no load. A login gives what the game is sent.
        given = {mark for dialogue in dialogues for mark in _marks_of_dialogue(dialogue, only_sent=True)}
        hosts = game_hosts | {_host(each) for each in requests if _gives(each) & given}
        waiting = [each for each in requests if _host(each) in hosts]
        # A ticket may lead back to a login, and that to a registration.
        for _ in range(3):
            tried = [(each, _owner(each, owners, len(dialogues))) for each in waiting]
            waiting = [each for each, owner in tried if owner is None]
            for each, owner in tried:
                if owner is not None:
                    assigned[owner].append(each)
                    for mark in _marks_of_request(each):
                        owners[mark].add(owner)
        for each in waiting:
            if owner := _only_one_near(each.exchange, dialogues):
                assigned[owner].append(each)
    if count := len(exchanges) - sum(map(len, assigned.values())):
        left_out.append(
            f"{count:,} of {len(exchanges):,} HTTP requests were left out: pages, assets, redirects, "
            "other hosts, bodies other than JSON or a form, and requests of no recorded player."
        )
    return assigned


def _request(exchange: HttpExchange) -> WebRequest | None:
    kind = header(exchange.response_headers, "content-type")
    is_asset = exchange.method == "GET" and _ASSET.search(kind)
    if is_asset or exchange.method not in ("GET", "POST", "PUT", "PATCH", "DELETE"):
        return None
    if exchange.status < 200 or 300 <= exchange.status < 400 or len(exchange.request_body) > _MAX_BODY_BYTES:
        return None
    parts = _parts(exchange.url, exchange.request_headers)
    if exchange.request_body:
        text = exchange.request_body.decode(errors="replace")
        try:
            parts["json"] = json.loads(text)
        except (ValueError, RecursionError):
            if "x-www-form-urlencoded" not in header(exchange.request_headers, "content-type"):
                return None
            parts["form"] = dict(parse_qsl(text, keep_blank_values=True))
    reply: Any = exchange.response_body[:_MAX_BODY_BYTES].decode(errors="replace")
    if "json" in kind:
        with suppress(ValueError, RecursionError):
            reply = json.loads(reply)
    named = "/".join("*" if _ID_IN_PATH.fullmatch(each) else each for each in parts["path"])
    response = {"headers": {name.lower(): value for name, value in exchange.response_headers}}
    response["cookies"] = {
        value.partition("=")[0]: value.partition("=")[2].partition(";")[0]
        for name, value in exchange.response_headers
        if name.lower() == "set-cookie"
    }
    return WebRequest(exchange, f"{exchange.method} /{named}", parts, reply, response)


def _parts(url: str, headers: Headers) -> dict[str, Any]:
    split = urlsplit(url)
    return {
        "host": f"{split.scheme}://{split.netloc.rpartition('@')[2]}",
        "path": split.path.split("/")[1:],
        "query": dict(parse_qsl(split.query, keep_blank_values=True)),
        "headers": {name.title(): value for name, value in headers if not _AUTOMATIC.fullmatch(name)},
    }


def _host(request: WebRequest) -> str | None:
    return urlsplit(request.exchange.url).hostname


def _marks(*values: Any) -> set[str]:
    found = (value for _, value in islice(leaves(list(values)), _VALUES_SEARCHED))
    pieces = (piece for value in found for piece in re.split(r"[\s;=]+", str(value)[:4096]))
    return {each for each in pieces if is_distinctive(each) or (each.isdecimal() and len(each) > 4)}


def _marks_of_dialogue(dialogue: Dialogue, only_sent: bool = False) -> set[str]:
    marks = _marks(opening_parts(dialogue, set()))
    for heard in islice(dialogue.read(), _MESSAGES_SEARCHED):
        if heard.is_sent or not only_sent:
            marks |= _marks(heard.body)
    return marks


def _gives(request: WebRequest) -> set[str]:
    """What the response tells, and the request did not."""
    return _marks(request.response["cookies"], request.reply) - _marks(request.parts)


def _marks_of_request(request: WebRequest) -> set[str]:
    cookie = header(request.exchange.request_headers, "cookie")
    parts = {key: part for key, part in request.parts.items() if key != "host"}
    given = [value for name, value in request.response["headers"].items() if name.startswith(("x-", "auth"))]
    return _marks(cookie, request.response["cookies"], given, parts) | _marks(request.reply)


def _owner(request: WebRequest, owners: dict[str, set[Dialogue]], players: int) -> Dialogue | None:
    """A value that many players share, such as a version, points to none of them."""
    votes = Counter[Dialogue]()
    for mark in _marks_of_request(request):
        if 0 < len(sharing := owners.get(mark, ())) <= max(1, players // 3):
            votes.update(dict.fromkeys(sharing, len(mark) // len(sharing)))
    time = request.exchange.time
    return max(votes, key=lambda each: (votes[each], -_distance_s(time, each)), default=None)


def _distance_s(time: float, dialogue: Dialogue) -> float:
    return max(dialogue.conversation.opened - time, time - dialogue.conversation.ended, 0)


def _only_one_near(exchange: HttpExchange, dialogues: list[Dialogue]) -> Dialogue | None:
    near = [
        each
        for each in dialogues
        if each.conversation.client == exchange.client and _distance_s(exchange.time, each) <= _SOON_S
    ]
    return near[0] if len(near) == 1 else None

"""Short ways to write recorded traffic, and to see what was understood."""

import json

from robots.recording.protocol.understanding import understand
from robots.recording.traffic import Conversation, Traffic

# The requests of a small game, each with the contents of its request and of its reply.
GAME = [
    ("login", {"user": "ann"}, {"gold": 5}),
    ("buy", {"item": 3, "count": 2}, {"bag": [3, 3]}),
    ("chat", {"text": "hello there"}, {"heard_by": 4}),
]


def rounds(count=12):
    """A number from 1, a name, a request and a reply."""
    return [(at + 1, *GAME[at % len(GAME)]) for at in range(count)]


def as_json(document):
    return json.dumps(document).encode()


def with_length(body):
    return len(body).to_bytes(4) + body


def conversation(url, pieces, opened=0.0, client="player", **more):
    """Each piece is whether the client sent it, and its bytes or text."""
    made = Conversation(url, client, opened, **more)
    for at, (is_sent, data) in enumerate(pieces):
        is_text = isinstance(data, str)
        made.chunks.append(opened + at / 100, is_sent, data.encode() if is_text else data, is_text)
    return made


def lobby(count=12, user="ann", **extra):
    """Documents as the embedded game has them, with a push after each purchase."""
    for seq, name, request, reply in rounds(count):
        yield True, {"op": name, "seq": seq, **request, **({"user": user} if name == "login" else {})}
        yield False, {"op": name, "seq": seq, **reply, **extra}
        if name == "buy":
            yield False, {"op": "gold", "left": seq}


def over_tcp(documents, url="tcp://game:7000", pack=as_json, **more):
    return conversation(url, [(is_sent, with_length(pack(each))) for is_sent, each in documents], **more)


def over_websocket(documents, **more):
    pieces = [(is_sent, each if isinstance(each, str) else json.dumps(each)) for is_sent, each in documents]
    return conversation("ws://game:7000/play", pieces, **more)


def understood(*conversations, **options):
    return understand(Traffic(list(conversations)), **options)


def heard(result, at=0):
    return [(each.is_sent, each.name, each.body, each.seq) for each in result.dialogues[at].read()]

"""Seeded random protocols and their traffic, written without `robots.wire` so that they can judge it."""

import json
import random
import re
import string
from dataclasses import dataclass, field

import msgpack

from robots.recording.traffic import Conversation, Traffic

WIDE = ["u16", "u16", "u24", "u32", "u32", "u64"]
WORDS = ["item", "gold", "count", "hero", "level", "slot", "room", "rank", "code", "status", "name", "list"]
USUAL_KEYS = {
    "name": ["op", "type", "cmd", "route"],
    "seq": ["seq", "id", "rid"],
    "error": ["err", "error", "code"],
    "payload": ["data", "d", "payload"],
}


@dataclass
class Field:
    role: str
    type: str
    counts: str = "body"
    value: int = 0


@dataclass
class Said:
    is_sent: bool
    name: object
    content: dict
    seq: int = 0
    error: int = 0
    body: bytes = b""
    frame: bytes = b""


@dataclass
class Game:
    scheme: str
    body: str
    headers: dict
    keys: dict
    always_has_error_key: bool
    sessions: list = field(default_factory=list)
    traffic: Traffic = field(default_factory=Traffic)


def pack(kind, value):
    if kind.endswith("varint"):
        value = value * 2 if kind == "svarint" else value
        groups = [value >> shift & 0x7F for shift in range(0, max(value.bit_length(), 1), 7)]
        return bytes([group | 0x80 for group in groups[:-1]] + groups[-1:])
    return value.to_bytes(int(re.search(r"\d+", kind)[0]) // 8, "little" if kind.endswith("le") else "big")


def frame(fields, body, **values):
    parts = [b"" if f.role == "length" else pack(f.type, values.get(f.role, f.value)) for f in fields]
    for at, each in enumerate(fields):
        if each.role == "length":
            size = len(body) + sum(map(len, {"body": [], "rest": parts[at:], "all": parts}[each.counts]))
            own = (
                next(n for n in range(1, 9) if len(pack(each.type, size + n)) == n)
                if each.counts == "all"
                else 0
            )
            parts[at] = pack(each.type, size + own)
    return b"".join(parts) + body


def _word(chance):
    return "".join(chance.choices(string.ascii_lowercase, k=chance.randint(4, 7)))


def _header(chance, roles, order, is_small):
    def kind(role):
        narrow = ["u8", "varint"] if role != "length" or is_small else ["varint"]
        narrow += ["svarint"] * (chance.random() < 0.1 and role in ("length", "seq"))
        name = chance.choice([*(WIDE if role in ("length", "seq") else WIDE[:-1]), *narrow])
        own_order = chance.choice(["be", "le"]) if chance.random() < 0.05 else order
        return name + own_order if name in WIDE else name

    fields = [Field(role, kind(role), chance.choice(["body", "rest", "all"])) for role in roles]
    if chance.random() < 0.25:
        fields.append(Field("flags", chance.choice(["u8", "u16" + order]), value=chance.choice([0, 0, 1, 2])))
    if chance.random() < 0.5:
        chance.shuffle(fields)
    if fields and chance.random() < 0.25:
        fields.insert(0, Field("magic", "u16" + order, value=chance.randrange(0x100, 0x10000)))
    return fields


def make_game(seed):
    chance = random.Random(seed)
    scheme, order = chance.choice(["tcp", "tcp", "tcp", "ws", "udp"]), chance.choice(["be", "le"])
    places = {
        "name": chance.choice(["header", "body"]),
        "seq": chance.choice(["header", "body", None]),
        "error": chance.choice(["header", "body", None]),
        "payload": chance.choice(["body", None, None]),
    }
    roles = ["length"] * (scheme == "tcp" or chance.random() < 0.3)
    roles += [{"name": "id"}.get(role, role) for role, place in places.items() if place == "header"]
    is_small = chance.random() < 0.5
    received = _header(chance, roles, order, is_small)
    sent = chance.choice(
        [received, [each for each in received if each.role != "error"]] * 2
        + [_header(chance, [role for role in roles if role != "error"], order, is_small)]
    )
    is_usual = chance.random() < 0.5
    keys = {
        role: chance.choice(USUAL_KEYS[role]) if is_usual else _word(chance)
        for role, place in places.items()
        if place == "body"
    }
    game = Game(
        scheme, chance.choice(["json", "msgpack"]), {True: sent, False: received}, keys, chance.random() < 0.5
    )
    _play(game, chance, places, is_small)
    return game


def _play(game, chance, places, is_small):
    types = {each.role: [] for header in game.headers.values() for each in header}
    for each in (*game.headers[True], *game.headers[False]):
        types[each.role].append(each.type)
    is_numbered = places["name"] == "header" or chance.random() < 0.2
    low, high = (
        (1, 250) if "u8" in types.get("id", ()) else chance.choice([(1, 30), (100, 999), (1000, 9000)])
    )
    names = chance.sample(range(low, high), 12) if is_numbered else [_word(chance) for _ in range(12)]
    words = [word for word in WORDS if word not in game.keys.values()]

    def maker():
        shape = {
            word: chance.choice([int, int, str, list]) for word in chance.sample(words, chance.randint(0, 3))
        }
        longest = 8 if is_small else chance.choice([8, 300, 2000])
        values = {
            int: lambda: chance.randrange(chance.choice([3, 1000])),
            str: lambda: "x" * chance.randrange(longest) + _word(chance),
            list: lambda: [chance.randrange(99) for _ in range(chance.randrange(5))],
        }
        return lambda: {word: values[kind]() for word, kind in shape.items()}

    kinds = [(name, maker(), maker()) for name in names[: chance.randint(2, 8)]]
    pushes = [(name, maker()) for name in names[8 : 8 + chance.randint(0, 3)]]
    one_way = (names[11], maker()) if chance.random() < 0.3 else None
    rounds, refused_share = chance.choice([3, 10, 30, 30, 60, 150]), chance.choice([0, 0.1, 0.2])
    for number in range(chance.randint(1, 3)):
        session = []
        for seq in range(1, rounds + 1):
            name, request, reply = chance.choice(kinds)
            seq = seq if places["seq"] else 0
            error = chance.choice([1, 7, 104]) if places["error"] and chance.random() < refused_share else 0
            session.append(Said(True, name, request(), seq))
            for push, content in pushes:
                if chance.random() < 0.1:
                    session.insert(len(session) - chance.randint(0, 1), Said(False, push, content()))
            session.append(Said(False, name, {} if error else reply(), seq, error))
            if one_way and chance.random() < 0.3:
                session.append(Said(True, one_way[0], one_way[1]()))
        game.sessions.append(session)
        game.traffic.conversations.append(_record(game, session, number, chance))


def document(game, said):
    keys = game.keys
    whole = {keys["name"]: said.name} if "name" in keys else {}
    if "seq" in keys and said.seq:
        whole[keys["seq"]] = said.seq
    if "error" in keys and not said.is_sent and (said.error or game.always_has_error_key):
        whole[keys["error"]] = said.error
    return whole | ({keys["payload"]: said.content} if "payload" in keys else said.content)


def _record(game, session, number, chance):
    conversation = Conversation(f"{game.scheme}://game:7000", f"player{number}", 10.0 * number)
    for turn, said in enumerate(session):
        whole = document(game, said)
        body = json.dumps(whole).encode() if game.body == "json" else msgpack.packb(whole)
        name = said.name if isinstance(said.name, int) else 0
        data = frame(game.headers[said.is_sent], body, id=name, seq=said.seq, error=said.error)
        said.body, said.frame = body, data
        is_text = game.scheme == "ws" and data == body and game.body == "json"
        while data:
            size = (
                chance.choice([len(data), chance.randint(1, len(data))])
                if game.scheme == "tcp"
                else len(data)
            )
            conversation.chunks.append(10.0 * number + turn / 100, said.is_sent, data[:size], is_text)
            data = data[size:]
    return conversation

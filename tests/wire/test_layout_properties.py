"""Random layouts, against a packer that shares no code with `robots.wire`."""

import struct
from random import Random

import pytest

from robots.wire.layout_spec import FLOAT_NAMES, INTEGER_NAMES
from robots.wire.message import Unreadable, plain
from tests.wire.helpers import feed, header, protocol

SEEDS = range(25)
LAYOUTS_PER_SEED = 8


def bounds(name):
    bits = 64 if name.endswith("varint") else int("".join(filter(str.isdigit, name)))
    return (0, 2**bits - 1) if name[0] in "uv" else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def pack_integer(name, value):
    low, high = bounds(name)
    if "varint" not in name:
        return value.to_bytes(
            (high - low).bit_length() // 8, "little" if "le" in name else "big", signed=low < 0
        )
    if name == "svarint":
        value = 2 * value if value >= 0 else -2 * value - 1
    elif value < 0:
        value += high - low + 1
    groups = [value >> shift & 127 for shift in range(0, max(value.bit_length(), 1), 7)]
    return bytes([group | 128 for group in groups[:-1]] + groups[-1:])


class Maker:
    """Each method gives a declaration, and a function that draws a value with its bytes."""

    def __init__(self, random):
        self.random = random

    def integer(self):
        name = self.random.choice(INTEGER_NAMES)
        low, high = bounds(name)
        scale = self.random.choice([None, None, 4]) if high < 2**32 else None

        def draw():
            value = self.random.choice([low, high, 0, 1, self.random.randint(low, high)])
            return value / scale if scale else value, pack_integer(name, value)

        return {"type": name, "scale": scale}, draw

    def number(self):
        name = self.random.choice(FLOAT_NAMES)
        code = ("<" if "le" in name else ">") + {"f16": "e", "f32": "f", "f64": "d"}[name[:3]]
        return {"type": name}, lambda: (value := self.random.randint(-500, 500) / 4, struct.pack(code, value))

    def boolean(self):
        return {"type": "bool"}, lambda: (value := self.random.random() < 0.5, bytes([value]))

    def text(self):
        encoding = self.random.choice([None, "utf-8", "utf-16-le", "utf-16-be", "gbk"])
        length = self.random.choice([self.random.choice(INTEGER_NAMES), 12, "zero"])

        def draw():
            # In UTF-16, "aĀ" or "Āa" has two zero bytes side by side.
            value = "".join(
                self.random.choices("a剑" if encoding == "gbk" else "aĀ剑", k=self.random.randrange(4))
            )
            data = value.encode(encoding or "utf-8")
            if length == 12:
                data = data.ljust(12, b"\0")
            value = value if encoding else data
            if length == "zero":
                return value, data + "\0".encode(encoding or "utf-8")
            return value, data if length == 12 else pack_integer(length, len(data)) + data

        return {"type": "string" if encoding else "bytes", "length": length, "encoding": encoding}, draw

    def value(self, depth):
        if depth and self.random.random() < 0.25:
            fields, draw = self.record(depth - 1)
            return {"of": fields}, draw
        return self.random.choice([self.integer, self.integer, self.number, self.boolean, self.text])()

    def member(self, name, depth):
        """One or two fields, and a function that draws some keys of a record."""
        spec, draw = self.value(depth)
        spec = {"field": name, **spec}
        form = self.random.choice(["plain"] * 4 + ["list", "list", "counted", "optional", "constant", "pad"])
        count = self.random.choice([2, self.random.choice(INTEGER_NAMES)])
        constant = draw()

        def draw_keys():
            if form in ("list", "counted"):
                items = [draw() for _ in range(2 if count == 2 else self.random.randrange(4))]
                values, data = [item[0] for item in items], b"".join(item[1] for item in items)
                if form == "counted":
                    return {f"{name}_n": len(items), name: values}, bytes([len(items)]) + data
                return {name: values}, data if count == 2 else pack_integer(count, len(items)) + data
            value, data = draw()
            if form == "optional":
                flags = self.random.randrange(4)
                there = flags & 2
                return {f"{name}_n": flags, name: value if there else None}, bytes([flags]) + data * bool(
                    there
                )
            return {name: value}, {"constant": constant[1], "pad": bytes(3)}.get(form, b"") + data

        before = {"field": f"{name}_n", "type": "u8"}
        return {
            "plain": [spec],
            "list": [{**spec, "count": count}],
            "counted": [before, {**spec, "count": before["field"]}],
            "optional": [before, {**spec, "when": {"field": before["field"], "mask": 2}}],
            "constant": [{**spec, "field": None, "value": constant[0]}, spec],
            "pad": [{"pad": 3}, spec],
        }[form], draw_keys

    def record(self, depth):
        members = [self.member(f"f{at}", depth) for at in range(self.random.randint(1, 3))]

        def draw():
            drawn = [draw_keys() for _, draw_keys in members]
            return {key: value for keys, _ in drawn for key, value in keys.items()}, b"".join(
                d for _, d in drawn
            )

        return [field for fields, _ in members for field in fields], draw


def cases(seed):
    random = Random(seed)
    for _ in range(LAYOUTS_PER_SEED):
        fields, draw = Maker(random).record(2)
        seq = random.choice(["u16le", "u16be", "varint"])
        declared = protocol(
            header=header("id u8", f"seq {seq}"), body="struct", messages={"m": 7}, layouts={"m": fields}
        )
        yield declared, b"\7" + pack_integer(seq, 300), *draw(), random


@pytest.mark.parametrize("seed", SEEDS)
def test_a_message_is_packed_as_declared_and_comes_back(seed):
    for declared, head, value, data, _ in cases(seed):
        assert declared.check_message("m", value) == []
        assert declared.open("udp://game").encode("m", value, 300) == head + data
        for lazy in (False, True):
            (message,) = feed(declared.open("udp://game", lazy=lazy), head + data)
            assert (message.name, message.seq, plain(message.body)) == ("m", 300, value)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_body_of_any_other_length_is_a_named_error(seed):
    for declared, head, _, data, _ in cases(seed):
        wire = declared.open("udp://game", lazy=True)
        for end in range(len(data)):
            (message,) = feed(wire, head + data[:end])
            assert (type(message), message.name, message.seq) == (Unreadable, "m", 300)
            assert message.reason.startswith('field "')
            assert int(message.reason.partition(" at byte ")[2].split()[0]) <= end
        for extra in (b"\0", b"\xff\1"):
            (message,) = feed(wire, head + data + extra)
            assert f"too many: its layout ends at byte {len(data)}," in message.reason


@pytest.mark.parametrize("seed", SEEDS)
def test_garbage_is_a_message_or_a_named_error(seed):
    for declared, head, _, data, random in cases(seed):
        wire = declared.open("udp://game", lazy=True)
        for _ in range(15):
            damaged = bytes(random.choice([byte] * 6 + [255, 128, random.randrange(256)]) for byte in data)
            (message,) = feed(wire, head + random.choice([damaged, random.randbytes(len(data))]))
            assert (
                '"m"' in message.reason if type(message) is Unreadable else type(plain(message.body)) is dict
            )


@pytest.mark.parametrize("seed", SEEDS)
def test_a_wrong_value_is_refused_by_name_at_load_and_when_sent(seed):
    for declared, _, value, _, random in cases(seed):
        key = random.choice([key for key in value if value[key] is not None])
        wrong = {**value, key: random.choice([{"nonsense": 1}, 10**400, [[[]]]])}
        assert any(f'"{key}' in mistake for mistake in declared.check_message("m", wrong))
        with pytest.raises(ValueError, match=f'field "{key}.* of "m"'):
            declared.open("udp://game").encode("m", wrong, 1)

"""A codec and a transform that do little, so that the cost is mostly that of reaching them."""

import json
import zlib
from collections.abc import Iterator
from typing import Any

from robots import Codec, Frame, Message, Transform, WireError, codec, transform


@codec
class PlainJson(Codec):
    max_seq = 2**31 - 1

    def encode(self, name: str, body: Any, seq: int) -> bytes:
        return json.dumps({"op": name, "seq": seq, **body}).encode()

    def decode(self, frame: Frame) -> Iterator[Message]:
        body = json.loads(frame.text)
        yield Message(body.pop("op"), body, seq=body.pop("seq"))


@transform
class Checksum(Transform):
    def encode(self, frame: Frame) -> None:
        frame.header["crc"] = zlib.crc32(frame.body)

    def decode(self, frame: Frame) -> None:
        if frame.header["crc"] != zlib.crc32(frame.body):
            raise WireError("the checksum is wrong")

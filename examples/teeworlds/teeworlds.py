"""Teeworlds 0.7. The transport does tokens and resends; the codec packs a body's values in their order."""

from twnet_parser.huffman import decompress
from twnet_parser.packer import Unpacker, pack_int, pack_str

from robots import Closed, Codec, Message, Transport, codec, transport

CONTROL, COMPRESSED, VITAL = 0x04, 0x10, 0x40
CONNECT, ACCEPT, CLOSE, TOKEN = 1, 2, 4, 5
IDS = {"info": 3, "ready": 37, "enter_game": 39, "input": 41, "say": 48, "start_info": 54}
NAMES = {5: "map_change", 6: "chat", 11: "con_ready", 16: "ready_to_enter", 21: "input_timing"}
SNAP_PART, SNAP_EMPTY, SNAP_WHOLE = 13, 15, 17


@transport
class Chunks(Transport):
    ready, token, step, sent, ack = False, b"\xff" * 4, TOKEN, 0, 0

    def opened(self, now):
        self.own_token, self.unacked = self.robot.random.randbytes(4), []
        self.on_timer(now)

    def packet(self, flags, chunks, data):
        self.send_datagram(bytes([flags | self.ack >> 8, self.ack & 255, chunks]) + self.token + data)

    def on_timer(self, now):
        if not self.ready:  # The server ignores a request that is not padded.
            self.packet(CONTROL, 0, bytes([self.step]) + self.own_token + bytes(508))
        for _, chunk in self.unacked:
            self.packet(0, 1, chunk)
        self.set_timer(now + 0.5)

    def send(self, frame, name, now):
        head = bytes([len(frame) >> 6, len(frame) & 63])
        if name != "input":
            self.sent = (self.sent + 1) % 1024
            head = bytes([VITAL | head[0], self.sent >> 8 << 6 | head[1], self.sent & 255])
            self.unacked.append((self.sent, head + frame))
        self.packet(0, 1, head + frame)

    def receive(self, datagram, now):
        acked, data = (datagram[0] & 3) << 8 | datagram[1], datagram[7:]
        self.unacked = [(seq, chunk) for seq, chunk in self.unacked if (acked - seq) % 1024 >= 512]
        if datagram[0] & CONTROL:
            if data[0] == CLOSE:
                raise Closed(reason=data[1:-1].decode(errors="replace"))
            if data[0] == TOKEN and not self.ready:
                self.token, self.step = data[1:5], CONNECT
                self.on_timer(now)
            self.ready |= data[0] == ACCEPT
        chunks = Unpacker(decompress(data) if datagram[0] & COMPRESSED else data)
        for _ in range(datagram[2]):
            first, second = chunks.get_raw(2)
            seq = second >> 6 << 8 | chunks.get_uint8() if first & VITAL else None
            frame = chunks.get_raw((first & 63) << 6 | second & 63)
            if seq in (None, (self.ack + 1) % 1024):
                self.ack = self.ack if seq is None else seq
                yield frame

    def closing(self, now):
        self.packet(CONTROL, 0, bytes([CLOSE]))


@codec
class Teeworlds(Codec):
    def encode(self, name, body, seq):
        values = [IDS[name], *(body.values() if isinstance(body, dict) else body or ())]
        return b"".join(pack_str(each) if isinstance(each, str) else pack_int(each) for each in values)

    def decode(self, frame):
        fields = Unpacker(frame.body)
        kind = fields.get_int()
        if kind in (SNAP_PART, SNAP_EMPTY, SNAP_WHOLE):
            tick, _, parts, part = (fields.get_optional_int() for _ in range(4))
            if kind != SNAP_PART or part == parts - 1:
                yield Message("snapshot", {"tick": tick})
        elif NAMES.get(kind) == "chat":
            yield Message("chat", {"text": frame.body[4:-1].decode(errors="replace")})
        else:
            yield Message(NAMES.get(kind, "other"), {})

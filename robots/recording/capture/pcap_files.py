"""The frames in a pcap or pcapng file.

dpkt decodes the files' headers. Its two readers are not used: they take every packet for one of the first
interface, do not tell when a file is cut short, and read as much as a damaged length says.
"""

import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from dpkt import UnpackError, pcap, pcapng

from robots.files.disk import MEGABYTE
from robots.recording.capture.collector import Collector, CutShort, Damaged, Loss

# Time, link type, interface, and the bytes that were saved.
Frame = tuple[float, int, int, bytes]

_PCAPNG_START = pcapng.PCAPNG_BT_SHB.to_bytes(4)
_BYTE_ORDERS = {pcapng.BYTE_ORDER_MAGIC.to_bytes(4): ">", pcapng.BYTE_ORDER_MAGIC_LE.to_bytes(4): "<"}
# Wireshark's own limit on a block.
_MAX_RECORD_BYTES = 16 * MEGABYTE
_MIN_BLOCK_BYTES = 12
_MAX_INTERFACES = 65536
# After a block's type and length: the interface, both halves of the time, and the saved length.
_PACKET_FIELDS = {
    order: {
        pcapng.PCAPNG_BT_EPB: struct.Struct(f"{order}8xIIII4x"),
        pcapng.PCAPNG_BT_PB: struct.Struct(f"{order}8xH2xIII4x"),
    }
    for order in "<>"
}


class _Interface(NamedTuple):
    link_type: int
    ticks_per_s: int
    offset_s: int


def is_pcap(start: bytes) -> bool:
    return start.startswith(_PCAPNG_START) or int.from_bytes(start[:4]) in pcap.MAGIC_TO_PKT_HDR


def read_frames(file: BinaryIO, collector: Collector) -> Iterator[Frame]:
    """Raises CutShort or Damaged."""
    is_pcapng = file.read(4) == _PCAPNG_START
    file.seek(0)
    return _pcapng_frames(file, collector) if is_pcapng else _pcap_frames(file)


def _read_exactly(file: BinaryIO, size: int) -> bytes:
    if len(data := file.read(size)) < size:
        raise CutShort
    return data


def _pcap_frames(file: BinaryIO) -> Iterator[Frame]:
    start = _read_exactly(file, pcap.FileHdr.__hdr_len__)
    magic = pcap.FileHdr(start).magic
    fields = struct.Struct(pcap.MAGIC_TO_PKT_HDR[magic].__hdr_fmt__)
    header = (pcap.LEFileHdr if fields.format.startswith("<") else pcap.FileHdr)(start)
    if header.v_major != pcap.PCAP_VERSION_MAJOR:
        raise Damaged(f"its pcap version is {header.v_major}, and only {pcap.PCAP_VERSION_MAJOR} is known.")
    ticks_per_s = 1e9 if header.magic == pcap.TCPDUMP_MAGIC_NANO else 1e6
    # The upper bits tell of a frame checksum.
    link_type = header.linktype & 0xFFFF
    while record := file.read(fields.size):
        if len(record) < fields.size:
            raise CutShort
        seconds, ticks, saved, sent = fields.unpack(record)[:4]
        if not 0 < saved <= _MAX_RECORD_BYTES or sent > _MAX_RECORD_BYTES:
            raise _broken(file, record)
        yield seconds + ticks / ticks_per_s, link_type, 0, _read_exactly(file, saved)


def _broken(file: BinaryIO, record: bytes) -> Exception:
    at = file.tell() - len(record)
    # A machine that lost power leaves zeros where the last writes should be.
    return Damaged.at(at) if (record + file.read(MEGABYTE)).strip(b"\0") else CutShort()


def _pcapng_frames(file: BinaryIO, collector: Collector) -> Iterator[Frame]:
    order = ""
    interfaces: list[_Interface] = []
    while block := file.read(_MIN_BLOCK_BYTES):
        if len(block) < _MIN_BLOCK_BYTES:
            raise CutShort
        # Files that were joined have several sections, each with its own byte order and interfaces.
        if block.startswith(_PCAPNG_START):
            if not (order := _BYTE_ORDERS.get(block[8:], "")):
                raise _broken(file, block)
            interfaces = []
        kind, size = struct.unpack_from(order + "II", block)
        if not _MIN_BLOCK_BYTES <= size <= _MAX_RECORD_BYTES:
            raise _broken(file, block)
        block += _read_exactly(file, size - _MIN_BLOCK_BYTES)
        if block[-4:] != block[4:8]:
            raise _broken(file, block)
        try:
            if fields := _PACKET_FIELDS[order].get(kind):
                number, high, low, saved = fields.unpack_from(block)
                link_type, ticks_per_s, offset_s = interfaces[number]
                if fields.size + saved > size:
                    raise _broken(file, block)
                time = offset_s + (high << 32 | low) / ticks_per_s
                yield time, link_type, number, block[fields.size : fields.size + saved]
            elif kind == pcapng.PCAPNG_BT_IDB and len(interfaces) < _MAX_INTERFACES:
                interfaces.append(_interface(block, order))
            elif kind == pcapng.PCAPNG_BT_SPB:
                collector.leave_out(Loss.NO_TIME)
            elif kind == pcapng.PCAPNG_BT_SHB:
                _check_version(*struct.unpack_from(order + "12xH", block))
        except (struct.error, UnpackError, LookupError, UnicodeDecodeError):
            raise _broken(file, block) from None


def _check_version(major: int) -> None:
    if major != pcapng.PCAPNG_VERSION_MAJOR:
        raise Damaged(f"its pcapng version is {major}, and only {pcapng.PCAPNG_VERSION_MAJOR} is known.")


def _interface(block: bytes, order: str) -> _Interface:
    # dpkt takes quadratic time over options, of which real interfaces have a few.
    if len(block) > 128 * 1024:
        raise UnpackError
    kind = pcapng.InterfaceDescriptionBlockLE if order == "<" else pcapng.InterfaceDescriptionBlock
    described = kind(block)
    options = {option.code: option.data for option in described.opts}
    resolution = options.get(pcapng.PCAPNG_OPT_IF_TSRESOL, b"\x06")[0]
    (offset_s,) = struct.unpack(order + "q", options.get(pcapng.PCAPNG_OPT_IF_TSOFFSET, bytes(8)))
    return _Interface(described.linktype, (2 if resolution & 0x80 else 10) ** (resolution & 0x7F), offset_s)

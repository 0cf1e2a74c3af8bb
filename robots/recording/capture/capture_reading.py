"""Reads the file that `sparring record` wrote."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from robots.files.problems import InputError, Location
from robots.recording.capture import capture_format as form
from robots.recording.capture.collector import Collector, CutShort, Damaged, Loss
from robots.recording.capture.server import Server, parse_server
from robots.recording.capture.tcp_stream import TcpStream
from robots.recording.capture.udp_stream import UdpStream

_MAX_LINE_BYTES = 1024
_CONNECTION_BYTES = 1000


@dataclass(slots=True)
class _Connection:
    stream: TcpStream | UdpStream
    last_seen: float
    closed_by: str | None = None


def read_capture(file: BinaryIO, path: Path, collector: Collector) -> None:
    server = _read_header(file, path)
    stream_kind = UdpStream if server.is_udp else TcpStream
    connections: dict[int, _Connection] = {}
    try:
        for kind, number, time, data in _records(file):
            collector.check_room()
            if kind == form.OPENED:
                client = Server(server.scheme, data.decode("ascii", "replace"), 0)
                connections[number] = _Connection(stream_kind(collector, server, client, time), time)
                collector.reserve(_CONNECTION_BYTES)
                continue
            if (connection := connections.get(number)) is None:
                continue
            if kind in (form.SENT, form.RECEIVED):
                connection.last_seen = time
                connection.stream.feed(time, kind == form.SENT, data)
            elif kind != form.UNREACHED and connection.closed_by is None:
                connection.last_seen = time
                connection.closed_by = "client" if kind == form.CLIENT_CLOSED else "server"
            else:
                del connections[number]
                collector.release(_CONNECTION_BYTES)
                if kind == form.UNREACHED:
                    connection.stream.discard()
                    collector.leave_out(Loss.UNREACHED)
                else:
                    connection.stream.end(connection.last_seen, connection.closed_by)
    finally:
        for connection in connections.values():
            connection.stream.end(connection.last_seen, connection.closed_by)


def _read_header(file: BinaryIO, path: Path) -> Server:
    first, second = file.readline(_MAX_LINE_BYTES), file.readline(_MAX_LINE_BYTES)
    version = first.removeprefix(form.MAGIC).removesuffix(b"\n")
    if version.isdigit() and int(version) > form.VERSION:
        message = f"is a capture of format {int(version)}, and this Sparring reads up to {form.VERSION}."
        raise InputError.at(Location(path), f"{message} Upgrade Sparring.")
    if not second.endswith(b"\n") and not file.read(1):
        raise CutShort
    if not version.isdigit():
        raise Damaged("its first line has no version. Was it copied as text?")
    try:
        return parse_server(second.decode("ascii", "replace").strip(), Location(path))
    except InputError:
        raise Damaged("its second line is not the server's URL.") from None


def _records(file: BinaryIO) -> Iterator[tuple[int, int, float, bytes]]:
    skip = form.CHECKSUM.size
    header_bytes, at = skip + form.FIELDS.size, file.tell()
    while header := file.read(header_bytes):
        if len(header) < header_bytes:
            raise CutShort
        kind, number, time, size = form.FIELDS.unpack_from(header, skip)
        if size > form.MAX_RECORD_BYTES:
            raise Damaged.at(at)
        if len(data := file.read(size)) < size:
            raise CutShort
        if form.CHECKSUM.unpack_from(header)[0] != zlib.crc32(data, zlib.crc32(header[skip:])):
            # A machine that lost power leaves zeros where the last writes should be.
            is_zeros = (data or header).endswith(b"\0") and not file.read(form.MAX_RECORD_BYTES).strip(b"\0")
            raise CutShort if is_zeros else Damaged.at(at)
        at += header_bytes + size
        yield kind, number, time, data

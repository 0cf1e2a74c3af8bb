"""The file that `sparring record` writes.

A line with the format's name and version, and a line with the server's URL. Then records, each a CRC-32 of
the rest, a `FIELDS` header and its data.
"""

import os
import struct
import zlib
from pathlib import Path

from robots.files.disk import writing
from robots.files.problems import InputError, Location
from robots.recording.capture.server import Server
from robots.system.private_files import create_private

MAGIC = b"sparring capture "
VERSION = 1

CHECKSUM = struct.Struct("<I")
# Kind, connection, Unix time, bytes of data.
FIELDS = struct.Struct("<BIdI")
MAX_RECORD_BYTES = 1024 * 1024

# The data of OPENED is the client's IP address. UNREACHED means that the server got none of the bytes.
OPENED, SENT, RECEIVED, CLIENT_CLOSED, SERVER_CLOSED, UNREACHED = range(1, 7)


class CaptureWriter:
    """Keeps no buffer, so a killed process loses nothing."""

    def __init__(self, path: Path, server: Server) -> None:
        """Raises InputError, and then leaves no file."""
        self.size = 0
        with writing(path):
            try:
                self._descriptor = create_private(path)
            except FileExistsError:
                message = "already exists, and a capture is never overwritten. Give another name to --out."
                raise InputError.at(Location(path), message) from None
            try:
                self._write(b"%s%d\n%s\n" % (MAGIC, VERSION, server.url.encode()))
            except OSError:
                self.close()
                path.unlink()
                raise

    def add(self, kind: int, connection: int, time: float, data: bytes = b"") -> None:
        """Raises OSError."""
        record = FIELDS.pack(kind, connection, time, len(data)) + data
        self._write(CHECKSUM.pack(zlib.crc32(record)) + record)

    def _write(self, data: bytes) -> None:
        while data:
            written = os.write(self._descriptor, data)
            self.size += written
            data = data[written:]

    def close(self) -> None:
        os.close(self._descriptor)

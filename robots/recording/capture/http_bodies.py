"""Takes the content encodings off an HTTP body."""

import zlib

import brotli

from robots.recording.capture.collector import Collector, Loss
from robots.recording.capture.limits import MAX_MESSAGE_BYTES
from robots.recording.traffic import Headers

_ENCODINGS = frozenset(("gzip", "x-gzip", "deflate", "br"))
# Real bodies have one.
_MAX_ENCODINGS = 3
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


def plain_body(body: bytes, headers: Headers, collector: Collector) -> bytes:
    """Empty, and counted as left out, if it is too large or cannot be unpacked."""
    listed = ",".join(value for name, value in headers if name.lower() == "content-encoding")
    encodings = [name for name in listed.lower().replace(",", " ").split() if name != "identity"]
    if body and (len(encodings) > _MAX_ENCODINGS or not _ENCODINGS.issuperset(encodings)):
        collector.leave_out(Loss.PACKED_BODY)
        return b""
    try:
        while body and encodings and len(body) <= MAX_MESSAGE_BYTES:
            body = _unpack(body, encodings.pop())
    except (ValueError, zlib.error, brotli.error):
        collector.inflated_in_vain()
        collector.leave_out(Loss.PACKED_BODY)
        return b""
    if len(body) > MAX_MESSAGE_BYTES:
        collector.inflated_in_vain()
        collector.leave_out(Loss.LARGE_BODY)
        return b""
    return body


def _unpack(body: bytes, encoding: str) -> bytes:
    """Stops a little past the limit."""
    plain: bytes
    if encoding == "br":
        decompressor = brotli.Decompressor()
        plain = decompressor.process(body, output_buffer_limit=MAX_MESSAGE_BYTES + 1)
        is_whole = decompressor.is_finished()
    else:
        # Some servers send "deflate" without zlib's header, which is a multiple of 31.
        is_bare = encoding == "deflate" and (body[0] & 0x0F != zlib.DEFLATED or int.from_bytes(body[:2]) % 31)
        inflater = zlib.decompressobj(-zlib.MAX_WBITS if is_bare else _GZIP_OR_ZLIB)
        plain = inflater.decompress(body, MAX_MESSAGE_BYTES + 1)
        is_whole = inflater.eof
    if not is_whole and len(plain) <= MAX_MESSAGE_BYTES:
        raise ValueError
    return plain

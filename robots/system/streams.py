"""Standard output and error that outlive their reader."""

import errno
import io
import sys
from typing import Any

_READER_LEFT = errno.EINVAL if sys.platform == "win32" else errno.EPIPE


class _Pipe(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno != _READER_LEFT:
                raise
            return len(data)


def outlive_readers() -> None:
    """Drop output once a reader such as `head` has left. Typer and rich would exit with 1: `fail`."""
    for name, stream in (("stdout", sys.__stdout__), ("stderr", sys.__stderr__)):
        if stream is None or stream is not getattr(sys, name) or stream.isatty():
            continue
        stream.flush()
        lasting = io.TextIOWrapper(
            io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False)),
            encoding=stream.encoding,
            errors=stream.errors,
            line_buffering=stream.line_buffering or stream.write_through,
        )
        setattr(sys, name, lasting)

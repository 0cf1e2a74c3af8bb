"""Pipes: standard output and error that outlive their reader, and a pipe for bursts."""

import errno
import io
import os
import sys
from contextlib import suppress
from typing import Any

_READER_LEFT = errno.EINVAL if sys.platform == "win32" else errno.EPIPE
# The most that Linux gives an ordinary user.
_WIDE_PIPE_BYTES = 1024 * 1024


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


def wide_pipe() -> tuple[int, int]:
    """The ends to read and to write, of a pipe that holds a burst while its reader is busy."""
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        reader, writer = _winapi.CreatePipe(None, _WIDE_PIPE_BYTES)
        return msvcrt.open_osfhandle(reader, os.O_RDONLY), msvcrt.open_osfhandle(writer, os.O_WRONLY)
    reader, writer = os.pipe()
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, _WIDE_PIPE_BYTES)
    return reader, writer

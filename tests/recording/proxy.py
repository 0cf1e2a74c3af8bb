"""Runs the real `sparring record` process."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import pytest

from tests.support import SPARRING, Finished

_IS_WINDOWS = sys.platform == "win32"


@dataclass
class Proxy:
    process: subprocess.Popen
    url: str

    @property
    def address(self):
        return "127.0.0.1", urlsplit(self.url).port

    def stop(self, number=signal.CTRL_BREAK_EVENT if _IS_WINDOWS else signal.SIGTERM):
        if _IS_WINDOWS and "WINEPREFIX" in os.environ:
            pytest.skip("Ctrl-Break needs a Windows console")
        self.process.send_signal(number)
        return self.wait()

    def wait(self):
        self.process.wait(timeout=30)
        return Finished(self.process.returncode, self.process.stdout.read(), self.process.stderr.read())


@contextmanager
def running_proxy(url, out, *arguments, **options):
    """Yields a `Proxy`, for a test that ends it itself. `options` go to `subprocess.Popen`."""
    command = [*SPARRING, "record", url, "--port", "0", "--out", str(out), *map(str, arguments)]
    flags = subprocess.CREATE_NEW_PROCESS_GROUP if _IS_WINDOWS else 0
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, creationflags=flags, **pipes, **options) as process:
        try:
            line = process.stdout.readline()
            assert line.startswith("listening on "), line or process.stderr.read()
            yield Proxy(process, line.split()[2])
        finally:
            process.kill()


@contextmanager
def recording(url, out, *arguments):
    """Records the server at `url` into the file `out`, and yields the URL to give a client."""
    with running_proxy(url, out, *arguments) as proxy:
        yield proxy.url
        finished = proxy.stop()
        assert finished.code == 0 and "Traceback" not in finished.stderr, finished.output

"""Run the `sparring` command as a user would, in a process of its own."""

import json
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from robots.system.ports import free_ports

ROOT = Path(__file__).parent.parent
SPARRING = [sys.executable, "-m", "robots"]


@dataclass
class Finished:
    code: int
    stdout: str
    stderr: str
    out: Path | None = None

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def summary(self):
        file = self.out / "summary.json"
        assert file.exists(), f"no summary after exit {self.code}:\n{self.output}"
        return json.loads(file.read_text(encoding="utf-8"))


def sparring(*arguments, out=None, timeout=150, **options):
    """Run a command to its end. `out` becomes `--out`; `options` (cwd, env) go to `subprocess.run`."""
    command = [*SPARRING, *map(str, arguments), *(["--out", str(out)] if out else [])]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=timeout, **options)
    return Finished(done.returncode, done.stdout, done.stderr, out)


def free_port():
    return free_ports(1)[0]


def wait_until(condition, timeout=60):
    """Poll `condition` and return its first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {timeout} s: {condition}"
        time.sleep(0.02)
    return value

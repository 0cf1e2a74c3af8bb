"""examples/teeworlds against Debian's server."""

import json
import os
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.support import ROOT, SPARRING, sparring

EXAMPLE = ROOT / "examples" / "teeworlds"
needs_server = pytest.mark.skipif(
    not (Path("/usr/games/teeworlds-server").exists() or os.environ.get("CI")),
    reason="needs teeworlds-server",
)


def test_the_plugin_is_short_and_uses_only_the_public_api():
    source = (EXAMPLE / "teeworlds.py").read_text(encoding="utf-8")
    assert len(source.splitlines()) <= 80
    assert "robots." not in source


@pytest.mark.external
@needs_server
def test_16_robots_get_a_snapshot_every_40_ms(tmp_path):
    done = sparring("run", EXAMPLE, "--run-time", "5s", out=tmp_path / "out")
    assert (done.code, done.summary["errors"]) == (0, []), done.output
    snapshot = done.summary["pushes"]["snapshot"]
    assert snapshot["gap"]["p50_ms"] == pytest.approx(40, abs=3)
    assert snapshot["count"] > 16 * 25 * 2 and snapshot["lost"] < 0.05 * snapshot["count"]


@pytest.mark.external
@needs_server
def test_the_run_fails_when_the_server_freezes_half_way(tmp_path):
    settings = ["--set", "target.timeout=1s", "--set", "target.launch.stop_timeout=0s"]
    command = [*SPARRING, "run", EXAMPLE, "--run-time", "6s", "--out", tmp_path / "out", *settings]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
        assert any("16 players" in line for line in run.stderr)
        children = psutil.Process(run.pid).children(recursive=True)
        (server,) = (each for each in children if each.name().startswith("teeworlds"))
        with pytest.raises(subprocess.TimeoutExpired):
            run.wait(2)
        server.suspend()
        run.communicate(timeout=60)
    summary = json.loads((tmp_path / "out" / "summary.json").read_text(encoding="utf-8"))
    assert (run.returncode, summary["verdict"]) == (1, "fail")
    assert any("snapshot" in reason for reason in summary["reasons"]), summary["reasons"]

"""docs/guides/real-time.md, followed from top to bottom; and its last scenario against a known server."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, sparring
from tests.wire.test_by_hand_page import edit

PAGE = (ROOT / "docs/guides/real-time.md").read_text(encoding="utf-8")
*STEPS, (_, SCENARIO), (_, ROWS) = re.findall(r"```(\w+)\n(.*?)```", PAGE, re.S)


@pytest.mark.slow
def test_the_guide_leads_to_a_passing_run(tmp_path):
    for language, text in STEPS:
        if language == "yaml":
            edit(tmp_path / "arena", text)
        else:
            # The unchanged project is run by the tests of `init`.
            done = sparring(*shlex.split(text.splitlines()[0])[1:], cwd=tmp_path)
            assert done.code == 0, done.output
    assert re.search(r"held +push:plaza.snapshot: delay.p95", done.stdout)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="the server is C, for Linux")
def test_a_server_that_drops_a_tenth_and_holds_the_rest_is_reported_so(tmp_path):
    subprocess.run(
        ["cc", ROOT / "benchmarks/generator/datagram_server.c", "-o", tmp_path / "server"], check=True
    )
    (tmp_path / "scenario.yaml").write_text(SCENARIO)
    (tmp_path / "paths.yaml").write_text(ROWS)
    command = [tmp_path / "server", "-a", "-l", "0.1", "-d", "30000"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        url = f"udp://127.0.0.1:{int(server.stdout.readline())}"
        flags = ["--host", url, "-u", "40", "-r", "40", "-t", "4s", "--processes", "2", "--out", "out"]
        done = sparring("run", ".", *flags, cwd=tmp_path)
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    snapshot = summary["pushes"]["snapshot"]
    assert summary["errors"] == [], done.output
    assert snapshot["count"] > 1500
    # Four standard errors.
    assert snapshot["loss"] == pytest.approx(0.1, abs=0.03)
    assert snapshot["delay"]["p50_ms"] >= 29.8
    assert summary["traffic"]["messages"]["snapshot"]["received_bytes"] == 76 * snapshot["count"]

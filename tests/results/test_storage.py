import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from robots.files import InputError
from robots.metrics.folder import claim_folder, load_run
from robots.metrics.timeline import MAX_WINDOWS
from robots.verdict.judge import result_of
from tests.results.runs import Play
from tests.support import ROOT, sparring

STORED = Path(__file__).parent
PRELUDE = "import os, pathlib, resource, sys; from tests.results.runs import Play\n"


def in_a_process(code, folder):
    program = f"{PRELUDE}folder = pathlib.Path(sys.argv[1])\n{code}"
    return subprocess.run([sys.executable, "-c", program, folder], cwd=ROOT, capture_output=True, text=True)


def test_a_killed_run_is_rebuilt_and_marked_incomplete(tmp_path):
    assert in_a_process("Play(folder).steady(12, 20); os.kill(os.getpid(), 9)", tmp_path).returncode == -9
    done = sparring("report", tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (done.code, summary["verdict"], summary["complete"]) == (3, "invalid", False)
    assert summary["requests"]["buy"]["count"] == 240
    assert "incomplete" in done.stdout.splitlines()[0]
    assert "incomplete" in (tmp_path / "report.html").read_text()


def test_a_long_run_is_never_more_than_ten_seconds_ahead_of_its_file(tmp_path):
    Play(tmp_path).tick(length_s=10_000).steady(37)
    assert load_run(tmp_path).duration_s > 10_027


FILL_THE_DISK = """
play = Play(folder).steady(3)
resource.setrlimit(resource.RLIMIT_FSIZE, (100, -1))
play.steady(3)
print(play.journal.progress().split("warning: ")[1])
"""


def test_a_full_disk_is_named_and_loses_nothing_already_saved(tmp_path):
    done = in_a_process(
        FILL_THE_DISK + "result = play.finish(); print(result.verdict, result.reasons)", tmp_path
    )
    during, after = done.stdout.splitlines()
    assert during == "results cannot be written here: File too large."
    assert after.startswith("invalid") and during in after
    assert load_run(tmp_path).totals.pooled().count == 60
    assert [file.name for file in tmp_path.iterdir()] == ["run.json"]


def test_a_run_outlives_a_disk_that_was_full_for_a_while(tmp_path):
    in_a_process(
        FILL_THE_DISK + "resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1)); play.finish()", tmp_path
    )
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["verdict"], summary["total"]["count"]) == ("pass", 120)
    assert "File too large" in summary["warnings"][0]


def test_a_folder_is_never_given_to_two_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folders = {claim_folder(None, "../shop rush") for _ in range(3)}
    assert len(folders) == 3 and {folder.parent for folder in folders} == {Path("runs")}
    with pytest.raises(InputError, match="already holds a run"):
        claim_folder(folders.pop(), "shop")
    Path("file").touch()
    with pytest.raises(InputError, match="cannot be written"):
        claim_folder(Path("file"), "shop")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"format": 3, "plan": 5}', "has format 3, and this release reads up to 2"),
        (b'{"format": 2, "plan": 5}', "is damaged"),
        (b'{"format": 1, "plan": 5}', "is damaged"),
        (b'{"format": 1, "pl', "is damaged"),
        (b"\xff\xfe", "is damaged"),
        (b'{"x":' + b"[" * 100_000, "is damaged"),
        (b"", "ended before it recorded anything"),
    ],
    ids=range(7),
)
def test_a_newer_or_damaged_run_is_refused_clearly(tmp_path, content, message):
    (tmp_path / "run.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_run(tmp_path)


def includes(actual, expected):
    """Later releases may add keys, at any depth."""
    if isinstance(expected, dict):
        return all(key in actual and includes(actual[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(map(includes, actual, expected))
    return actual == expected


@pytest.mark.parametrize(("name", "code"), [("format_1", 1), ("format_1_sends", 0), ("format_2", 1)])
def test_a_stored_run_opens_and_reads_as_it_did(tmp_path, name, code):
    """Each folder was written by a release of its format. Never regenerate one."""
    shutil.copy(STORED / name / "run.json", tmp_path)
    done = sparring("report", tmp_path)
    then, now = (json.loads((folder / "summary.json").read_bytes()) for folder in (STORED / name, tmp_path))
    assert done.code == code
    assert includes(now, then)


def test_a_format_1_baseline_is_compared_without_its_one_way_sends():
    baseline = load_run(STORED / "format_1_sends")
    looks, moves = (baseline.totals.requests[name].count for name in ("look", "move"))
    play = (
        Play(users=baseline.plan.users, load=baseline.plan.load)
        .requests(5, 0.3, "login")
        .requests(looks, 0.3, "look")
    )
    for _ in range(moves):
        play.recorder.sent("move")
        play.recorder.push("move")
    comparison = play.tick(length_s=baseline.duration_s).finish(baseline).judgement.comparison
    assert (comparison.verdict, comparison.left_out) == ("pass", [])
    assert [change.status for change in comparison.changes if change.metric == "throughput"] == ["same"]


def test_a_format_1_run_that_was_killed_still_tells_of_its_server(tmp_path):
    stored = json.loads((STORED / "format_1" / "run.json").read_bytes())
    stored |= {
        "finished": False,
        "judgement": None,
        "server_exit": {"at_s": 50, "how": "exited", "log_tail": "bye"},
    }
    stored["stalls"]["longest"] = [{"at_s": 3, "length_s": 4}]
    (tmp_path / "run.json").write_text(json.dumps(stored))
    reasons = result_of(load_run(tmp_path)).reasons
    assert reasons[0] == "At 50s the server exited. Its log ends: bye"
    assert "Stall: from about 3s the server answered nobody for 4s." in reasons


@pytest.mark.timeout(900)
@pytest.mark.long
@pytest.mark.parametrize("hours", [8, 72])
def test_memory_is_flat_over_hours_and_100_000_error_texts(hours):
    command = [sys.executable, ROOT / "benchmarks/journal.py", "--hours", str(hours)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_timeline_keeps_every_request_in_a_bounded_number_of_windows():
    windows = Play().steady(2000, count=1).journal.run.timeline.windows
    assert MAX_WINDOWS / 2 <= len(windows) <= MAX_WINDOWS
    assert sum(window.requests for window in windows) == sum(window.length_s for window in windows) == 2000

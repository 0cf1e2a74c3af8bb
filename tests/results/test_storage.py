import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from robots.files import InputError
from robots.metrics.folder import claim_folder, load_run
from robots.metrics.timeline import MAX_WINDOWS
from tests.results.runs import Play
from tests.support import ROOT, sparring

FORMAT_1 = Path(__file__).parent / "format_1"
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
        (b'{"format": 2, "plan": 5}', "has format 2, and this release reads up to 1"),
        (b'{"format": 1, "plan": 5}', "is damaged"),
        (b'{"format": 1, "pl', "is damaged"),
        (b"\xff\xfe", "is damaged"),
        (b'{"x":' + b"[" * 100_000, "is damaged"),
        (b"", "ended before it recorded anything"),
    ],
    ids=range(6),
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


def test_a_format_1_run_folder_opens_and_reads_as_it_did(tmp_path):
    """The folder was written by release 0.1.0. Never regenerate it."""
    shutil.copy(FORMAT_1 / "run.json", tmp_path)
    done = sparring("report", tmp_path)
    then, now = (json.loads((folder / "summary.json").read_bytes()) for folder in (FORMAT_1, tmp_path))
    assert (done.code, then["verdict"]) == (1, "fail")
    assert includes(now, then)


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_memory_is_flat_over_72_hours_and_100_000_error_texts():
    done = subprocess.run([sys.executable, ROOT / "benchmarks/journal.py"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_timeline_keeps_every_request_in_a_bounded_number_of_windows():
    windows = Play().steady(2000, count=1).journal.run.timeline.windows
    assert MAX_WINDOWS / 2 <= len(windows) <= MAX_WINDOWS
    assert sum(window.requests for window in windows) == sum(window.length_s for window in windows) == 2000

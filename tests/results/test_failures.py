"""Errors' numbers, the bounds on their histories, and stored runs in `trace --from`."""

import json
import re
import shlex
from pathlib import Path

import msgspec
import pytest

from robots.files import InputError
from robots.metrics.folder import load_run
from robots.metrics.recorder import Recorder
from robots.metrics.robot_history import MAX_FIRST_HISTORIES, MAX_FURTHER_HISTORIES, Label, RobotHistory
from robots.reports import failures, tables
from robots.runs.replay import StoredError
from robots.system.secrets import learn
from tests.results.runs import Play
from tests.support import sparring

STORED = Path(__file__).parent


def fail(recorder, name, robot, line="sent buy", written=None):
    def history():
        (written if written is not None else []).append(name)
        return RobotHistory((Label("sent", "sent buy"),), (0,), (5,), {0: line})

    details = {"robot": robot, "at_s": 1.0, "round": 0, "recent": [line], "history": history}
    recorder.failure("game_error", name, "no", robot=robot, example=lambda: details)


def report(play, recorder):
    play.journal.add(recorder.drain())
    play.journal.histories(recorder.examples.take_histories(float("inf")))


def test_thousands_of_errors_on_several_workers_keep_a_bounded_number_of_histories():
    play, written = Play(), []
    for worker in range(3):
        recorder = Recorder()
        for number in range(2000):
            for robot in range(4):
                fail(recorder, f"call{number}", worker * 4 + robot, written=written)
        report(play, recorder)
    run, most = play.journal.run, MAX_FIRST_HISTORIES + MAX_FURTHER_HISTORIES
    assert (len(written), len(run.histories)) == (3 * most, most)
    firsts = [group.examples[0] for group in run.totals.errors.values()]
    assert all(example.history in run.histories for example in firsts[:MAX_FIRST_HISTORIES])


def test_a_storm_is_written_a_few_at_a_time_with_first_robots_first():
    recorder, written = Recorder(), []
    for name, robot in [("a", 0), ("a", 0), ("a", 1), ("b", 0), ("c", 0)]:
        fail(recorder, name, robot, written=written)
    assert written == []
    assert [len(recorder.examples.take_histories(3)) for _ in range(3)] == [3, 1, 0]
    assert written == ["a", "b", "c", "a"]


def test_a_secret_that_is_learned_after_the_error_is_masked_in_every_file(tmp_path):
    play = Play(tmp_path)
    fail(play.recorder, "buy", 0, line='push hello ["Later4711secret"]')
    report(play, play.recorder)
    play.tick()
    learn("Later4711secret")
    play.finish()
    assert [file.name for file in tmp_path.iterdir() if b"Later4711" in file.read_bytes()] == []


def test_errors_have_the_same_numbers_everywhere(tmp_path):
    play = Play(tmp_path)
    for name, message, count in [
        ("buy", "poor", 5),
        ("sell", "bound", 3),
        ("buy", "gone", 2),
        ("buy", "shut", 2),
    ]:
        play.failures(count, name=name, message=message, example=dict)
    play.tick().finish()
    run, expected = load_run(tmp_path), {1: "poor", 2: "bound", 3: "gone", 4: "shut"}
    errors = json.loads((tmp_path / "summary.json").read_text())["errors"]
    page = re.findall(r"<summary>(\d)\. .*?</b> (\w+)", (tmp_path / "report.html").read_text())
    assert {each["number"]: each["message"] for error in errors for each in error["details"]} == expected
    assert {int(number): text for number, text in page} == expected
    assert {int(row[0]): row[4] for row in tables.errors(run).rows} == expected
    assert {n: StoredError.of(tmp_path, run, n, None).group.message for n in expected} == expected
    with pytest.raises(InputError, match="the run has 4 errors"):
        StoredError.of(tmp_path, run, 5, None)


def test_a_command_is_quoted_for_the_shell():
    command = failures.replay_command(Path("-a b"), 2, None, "$(x).yaml", "ws://h/?a=1&b", ["n=it's"])
    assert shlex.split(command)[2:] == [
        *("$(x).yaml", "--from", "./-a b", "--error", "2", "--host", "ws://h/?a=1&b", "--set", "n=it's")
    ]


def test_a_history_that_does_not_add_up_is_a_damaged_run():
    with pytest.raises(msgspec.DecodeError, match="do not match"):
        msgspec.json.decode(b'{"labels": [], "order": [0], "ages_ms": [1]}', type=RobotHistory)


@pytest.mark.parametrize("name", ["format_1", "format_2"])
def test_a_run_without_histories_gives_what_it_has(name):
    done, group = (
        sparring("trace", "--from", STORED / name),
        load_run(STORED / name).totals.commonest_errors()[0],
    )
    assert done.code == 0 and group.message in done.stdout
    assert all(line in done.stdout for example in group.examples[:1] for line in example.recent)
    assert ("kept no histories" if group.examples else "No robot's example") in done.stdout

import subprocess
import sys
from typing import Annotated, Literal

import pytest
from pydantic import Field

from robots.files import (
    Document,
    Duration,
    InputError,
    Location,
    Problems,
    Spec,
    parse_duration,
    parse_span,
    parse_yaml,
    validate,
    write_atomic,
)
from robots.files.problems import MAX_PROBLEMS


class Heal(Spec):
    do: Literal["heal"]
    amount: int = Field(gt=0)


class Stun(Spec):
    do: Literal["stun"]
    time: Duration = 1


class Skill(Spec):
    side: Literal["enemy", "friend"] = "enemy"
    cost: int | list[int] = 0
    then: "str | Skill | None" = None
    effects: tuple[Annotated[Heal | Stun, Field(discriminator="do")], ...] = Field((), min_length=1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{sied: enemy}", 'unknown key "sied" in a. Did you mean "side"?'),
        ("{zzz: 1}", 'unknown key "zzz" in a. The keys are: side, cost, then, effects.'),
        ("{side: Enemy}", 'a.side should be enemy or friend, not "Enemy". Did you mean "enemy"?'),
        ("{cost: x}", 'a.cost should be a whole number or a list, not "x".'),
        ("{cost: [1, x]}", 'a.cost[1] should be a whole number, not "x".'),
        ("{then: {cots: 1}}", 'unknown key "cots" in a.then. Did you mean "cost"?'),
        ("{effects: [{do: heel}]}", 'unknown do "heel". Did you mean "heal"?'),
        ("{effects: [{}]}", 'a.effects[0] needs "do".'),
        ("{effects: [{do: heal}]}", 'a.effects[0] needs "amount".'),
        (
            "{effects: [{do: heal, amuont: 1}]}",
            'unknown key "amuont" in a.effects[0]. Did you mean "amount"?',
        ),
        ("{effects: [{do: heal, amount: 0}]}", "a.effects[0].amount should be greater than 0, not 0."),
        (
            "{effects: [{do: stun, amount: 1}]}",
            'unknown key "amount" in a.effects[0]. The keys are: do, time.',
        ),
        ("[]", "a should be a mapping (side, cost, then, effects), not a list."),
    ],
)
def test_one_mistake_gives_one_message(text, message):
    problems, here = Problems(), Location("skills.yaml", 3)
    document = Document("scenario.yaml", {}).with_value(("a",), parse_yaml(text, here), here)
    assert validate(dict[str, Skill], document, problems) is None
    assert list(map(str, problems.errors)) == [f"skills.yaml:3: {message}"]


@pytest.mark.parametrize(
    ("written", "seconds"),
    [(2, 2), ("2", 2), ("500ms", 0.5), ("1m30s", 90), ("1h 30m", 5400), ("1.5 S", 1.5), ("3 days", 259_200)],
)
def test_durations(written, seconds):
    assert parse_duration(written) == seconds


@pytest.mark.parametrize("written", ["", "5x", "-1s", -1, True, None, "1,5s", "1m30", float("nan"), 10**400])
def test_what_is_not_a_duration(written):
    with pytest.raises(ValueError, match="is not"):
        parse_duration(written)


@pytest.mark.parametrize(
    ("written", "span"),
    [
        ("1s..3s", (1, 3)),
        ("100..500ms", (0.1, 0.5)),
        ("0.5 .. 2", (0.5, 2)),
        (["1s", 2], (1, 2)),
        (0, (0, 0)),
    ],
)
def test_spans(written, span):
    assert parse_span(written) == span


def test_a_span_cannot_run_backwards():
    with pytest.raises(ValueError, match="backwards"):
        parse_span("3s..1s")


def test_a_flood_of_mistakes_ends_the_search():
    problems = Problems()
    with pytest.raises(InputError, match="stopped looking") as caught, problems.collecting():
        for line in range(10 * MAX_PROBLEMS):
            problems.add(Location("a.csv", line), "wrong.")
    assert len(caught.value.problems) == MAX_PROBLEMS + 1


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing_behind(tmp_path):
    path = tmp_path / "a.json"
    write_atomic(path, "old")
    with pytest.raises(UnicodeEncodeError):
        write_atomic(path, "\ud800")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.json", "old")]


def test_reporting_a_problem_imports_no_heavy_library():
    code = "import sys, robots.files.problems; print({'pydantic', 'yaml', 'locust'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"

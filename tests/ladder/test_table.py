import json

import pytest

from robots.ladder import Ladder, LadderError

ROWS = [{"level": 2.0, "multiplier": 1}, {"level": 1, "multiplier": 0.8}]
TABLE = {"format": 1, "target": 0.6, "spacing": 0.3, "levels": ROWS}


def test_a_table_that_its_tune_found_unfit_loads_with_a_warning(tmp_path):
    findings = [
        {"kind": "imprecise", "message": "Play more.", "is_warning": True},
        {"kind": "cliff", "message": "It jumps.", "is_warning": False},
    ]
    path = tmp_path / "levels.json"
    path.write_text(json.dumps(TABLE | {"findings": findings}))
    with pytest.warns(UserWarning, match="levels.json is not fit for use: .*It jumps") as caught:
        assert Ladder.from_file(path).levels == 2
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_table_gives_the_ladder(tmp_path, encoding):
    path = tmp_path / "levels.json"
    path.write_text(json.dumps(TABLE | {"content_hash": "abc", "note": "ours"}), encoding)
    ladder = Ladder.from_file(path, rule="fixed")
    assert ladder == Ladder(2, 0.6, 0.3, rule="fixed", values=(0.8, 1), content_hash="abc")
    assert ladder.multiplier(1) == 0.8
    with pytest.raises(LadderError):
        ladder.multiplier(0)


@pytest.mark.parametrize(
    "change, message",
    [
        ({"format": 3}, "Upgrade Sparring"),
        ({"target": "65%"}, "target should be a number"),
        ({"levels": []}, "should be a list"),
        ({"levels": [ROWS[1], ROWS[1]]}, "level 2 is missing"),
        ({"levels": [ROWS[1], {"level": 2, "multiplier": 0.7}]}, "level 2 has a lower multiplier"),
        ({"levels": [{"level": 1, "multiplier": float("inf")}]}, "multiplier of level 1"),
        ({"levels": [{"level": 1, "multiplier": 0}]}, "above 0"),
    ],
)
def test_a_bad_table_is_refused_by_name(tmp_path, change, message):
    path = tmp_path / "levels.json"
    path.write_text(json.dumps(TABLE | change))
    with pytest.raises(LadderError, match=f"levels.json: .*{message}"):
        Ladder.from_file(path)


def test_a_missing_table_is_refused(tmp_path):
    with pytest.raises(LadderError, match="cannot be read"):
        Ladder.from_file(tmp_path / "levels.json")


@pytest.mark.parametrize(
    "second_row, change, message",
    [
        ({"value": None}, {}, "value of level 2 should be"),
        ({"value": [1, 2]}, {}, "value of level 2 should be"),
        ({"value": {"depth": [1]}}, {}, "value of level 2 should be"),
        ({"difficulty": -0.1}, {}, "level 2 has a lower difficulty"),
        ({"difficulty": None}, {}, "difficulty of level 2 should be a number"),
        ({}, {"contexts": ["first"]}, "contexts should be names with logits"),
        ({}, {"contexts": {"first": "75%"}}, "context 'first' should be a number"),
        ({}, {"start_level": 3}, "start_level should be a whole number from 1 to 2"),
    ],
)
def test_a_bad_format_2_table_is_refused_by_name(tmp_path, second_row, change, message):
    rows = [{"level": 1, "value": 1, "difficulty": 0}, {"level": 2, "value": 2, "difficulty": 1} | second_row]
    path = tmp_path / "levels.json"
    path.write_text(json.dumps(TABLE | {"format": 2, "levels": rows} | change))
    with pytest.raises(LadderError, match=f"levels.json: .*{message}"):
        Ladder.from_file(path)


def test_only_a_number_is_a_multiplier():
    ladder = Ladder(2, values=(-3, "hard"))
    assert ladder.multiplier(1) == -3
    with pytest.raises(LadderError, match=r"'hard', which is no multiplier\. Use ladder\.value"):
        ladder.multiplier(2)


def test_changing_a_dictionary_does_not_change_the_ladder():
    knobs, contexts = {"depth": 1}, {"first": 0.4}
    ladder = Ladder(1, values=(knobs,), contexts=contexts)
    knobs["depth"] = ladder.value(1)["depth"] = contexts["first"] = 9
    assert (ladder.value(1), ladder.contexts) == ({"depth": 1}, {"first": 0.4})

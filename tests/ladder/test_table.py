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

"""Never edit the files in stored/: every later version has to open them. Format 1 is a release's output."""

import json
import pickle
from pathlib import Path

import pytest

from robots.ladder import Ladder, LadderError, Player

STORED = Path(__file__).with_name("stored")
PLAYER_2 = json.loads((STORED / "player_2.json").read_text())
RUSH = PLAYER_2["contexts"][1]


def test_a_format_1_player_opens_whole_and_goes_on_as_before():
    text = (STORED / "player_1.json").read_text()
    player = Player.from_json(text)
    assert json.loads(player.to_json()) == json.loads(text) | {"format": 2, "contexts": []}
    assert Ladder().level(player) == Ladder().level(player, "deck:rush") == 9
    # What the release that wrote the file makes of a win.
    assert Ladder().record(player, "win").position == 9.540450974389653


def test_a_format_2_player_opens_whole():
    player = Player.from_json(json.dumps(PLAYER_2))
    assert json.loads(player.to_json()) == PLAYER_2
    assert [Ladder().level(player, each) for each in (None, "deck:rush", "deck:new")] == [10, 7, 9]


def test_a_format_1_table_has_even_steps():
    multipliers = (0.907203, 0.921336, 0.937253, 0.956202, 0.978058)
    assert Ladder.from_file(STORED / "levels_1.json") == Ladder(5, values=multipliers)


def test_a_format_2_table_opens_whole():
    ladder = Ladder.from_file(STORED / "levels_2.json")
    same = Ladder(
        4,
        values=(0, -1.0, "hard", {"depth": 3, "mistakes": 0.1, "book": "deep"}),
        difficulties=(0, 0.6, 0.6, 2.7),
        contexts={"first": 0.37, "second": -0.37},
        start_level=2,
    )
    assert [type(ladder.value(level)) for level in (1, 2, 3, 4)] == [int, float, str, dict]
    assert ladder.new_player().position == 2
    assert len({ladder, same, pickle.loads(pickle.dumps(ladder))}) == 1
    assert Ladder.from_file(STORED / "levels_2.json", start_level=4).start_level == 4


@pytest.mark.parametrize(
    "contexts, message",
    [
        ({"rush": RUSH}, "should be a list"),
        ([RUSH | {"name": str(index)} for index in range(17)], "at most 16"),
        ([RUSH, RUSH], "its own name"),
        ([RUSH | {"name": "x" * 65}], "at most 64 bytes"),
        ([RUSH | {"coupling": 2}], "coupling should be"),
        ([RUSH | {"position": None}], "position should be"),
    ],
)
def test_a_damaged_context_is_refused(contexts, message):
    with pytest.raises(LadderError, match=message):
        Player.from_json(json.dumps(PLAYER_2 | {"contexts": contexts}))

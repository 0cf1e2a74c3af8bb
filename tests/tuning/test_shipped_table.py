import json
from itertools import pairwise

from robots.ladder import Ladder
from server_stub.lane.tuning import content_hash
from tests.support import ROOT

TABLE = ROOT / "server_stub" / "content" / "levels.json"


def test_the_table_was_tuned_on_the_present_content():
    advice = f"Run `sparring tune`, and copy its levels.json to {TABLE}."
    assert Ladder.from_file(TABLE).content_hash == content_hash(), advice


def test_it_is_a_full_and_sound_tune_with_room_for_every_profile():
    table = json.loads(TABLE.read_bytes())
    assert (len(table["levels"]), table["target"], table["findings"]) == (20, 0.65, [])
    assert table["battles"] >= 10_000
    assert all(higher - lower > 2 for lower, higher in pairwise([1, *table["settles_at"].values(), 20]))

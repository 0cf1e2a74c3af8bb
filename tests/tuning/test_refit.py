import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from robots.files import InputError
from robots.ladder import Ladder
from robots.tuning import GameFailure, Plan, refit, tune
from tests.tuning.games import Game, Rules, kinds, play, rms, watched

STORED = Path(__file__).with_name("stored")
PLAN = Plan(battles=2000)
REPLAYED = 40


def test_a_refit_plays_nothing_and_keeps_the_check(tmp_path):
    first = tune(play, PLAN, out=tmp_path)
    assert refit(tmp_path) == first
    tuned = refit(tmp_path, levels=8, spacing=0.4, target=0.5)
    assert (len(tuned.levels), tuned.battles) == (8, 2000)
    assert rms(play.errors(tuned)) < 0.2
    assert tuned.checks
    assert Ladder.from_file(tmp_path / "levels.json") == tuned.ladder()
    assert refit(tmp_path, target=0.6).plan.levels == 8


def test_a_refit_does_not_clear_a_failed_check(tmp_path):
    battles = []
    game = watched(lambda m, *rest: play(m * (1.6 if len(battles) > 1800 else 1), *rest), battles)
    tune(game, PLAN, out=tmp_path)
    for changes in ({"levels": 19}, {"range": (0.55, 1.9)}, {}):
        assert "check_failed" in kinds(refit(tmp_path, **changes))


def test_a_top_up_plays_only_new_battles_and_can_be_resumed(tmp_path):
    battles, fails_at = [], []

    def fragile(*battle):
        assert len(battles) not in fails_at
        return play(*battle)

    game, more = watched(fragile, battles), replace(PLAN, battles=3000, levels=12)
    tune(game, PLAN, out=tmp_path / "a")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    whole = tune(game, more, out=tmp_path / "a")
    assert (len(battles) - REPLAYED, len({seed for _, _, seed in battles}), whole.battles) == (3000,) * 3
    assert sum(check.games for check in whole.checks) == 100
    fails_at.append(len(battles) + 500)
    with pytest.raises(GameFailure):
        tune(game, more, out=tmp_path / "b")
    assert tune(game, more, out=tmp_path / "b").levels == whole.levels


def test_a_stopped_tune_is_refitted_as_unchecked_and_still_resumes(tmp_path):
    battles = []
    game = watched(lambda *battle: play(*battle) if len(battles) != 1200 else "crash", battles)
    with pytest.raises(GameFailure):
        tune(game, PLAN, out=tmp_path)
    tuned = refit(tmp_path, levels=10)
    assert (tuned.battles, len(tuned.levels), "unchecked" in kinds(tuned)) == (1199, 10, True)
    assert tune(game, PLAN, out=tmp_path).levels == tune(play, PLAN).levels


@pytest.mark.parametrize("setting, kind", [("levels", int), ("spacing", float)])
def test_the_advice_for_a_short_range_can_be_followed_with_the_same_battles(tmp_path, setting, kind):
    (finding,) = tune(play, Plan(range=(0.75, 1.2), battles=3000), out=tmp_path).findings
    advised = kind(re.search(rf"--{setting} ([\d.]*\d)", finding.message)[1])
    assert refit(tmp_path, **{setting: advised}).passed


def test_a_backwards_knob_keeps_its_battles_when_turned_round(tmp_path):
    battles = []
    game = watched(Game("backwards"), battles)
    assert "--range 2..0.5" in tune(game, PLAN, out=tmp_path).findings[0].message
    assert tune(game, replace(PLAN, range=(2, 0.5)), out=tmp_path).passed
    assert len(battles) == 2000 + REPLAYED


def test_settings_that_give_no_table_leave_the_folder_as_it_was(tmp_path):
    tune(play, PLAN, out=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert kinds(refit(tmp_path, spacing=2)) == ["cannot_span"]
    assert kinds(tune(play, replace(PLAN, spacing=2), out=tmp_path)) == ["cannot_span"]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    tune(play, replace(PLAN, spacing=5, battles=2200), out=tmp_path)
    assert {path.name for path in tmp_path.glob("levels.*")} == {"levels.json.old", "levels.csv.old"}


def test_a_wider_range_asks_for_the_battles_that_it_needs(tmp_path):
    tune(play, replace(PLAN, range=(0.8, 1.2), levels=6), out=tmp_path)
    wider = replace(PLAN, range=(0.3, 3))
    (finding,) = tune(play, wider, out=tmp_path).findings
    advised = int(re.search(r"--battles, such as (\d+)", finding.message)[1])
    assert tune(play, replace(wider, battles=advised), out=tmp_path).passed


def test_what_was_never_played_gets_no_figures_until_it_is(tmp_path):
    game = Rules({"a": -1, "b": 0, "c": 1, "god": 50}.get)
    plan = replace(PLAN, values=("a", "b", "c"), contexts=("x", "y"))
    tune(game, plan, out=tmp_path)
    added = {"values": ("a", "god", "b", "c"), "players": (*plan.players, "pro"), "contexts": ("x", "y", "z")}
    for key, names in added.items():
        with pytest.raises(InputError, match=f"No battle has been played with {key[:-1]}"):
            refit(tmp_path, **{key: names})
        with pytest.raises(InputError, match="more --battles, such as 3000"):
            tune(game, replace(plan, **{key: names}), out=tmp_path)
    tuned = tune(game, replace(plan, values=added["values"], battles=2200), out=tmp_path)
    assert tuned.levels[-1].value == "god"


def test_another_knob_or_another_tunes_folder_is_refused(tmp_path):
    tune(play, Plan(battles=300), out=tmp_path / "a")
    tune(play, Plan(battles=300, seed=1), out=tmp_path / "b")
    before = {path: path.read_bytes() for path in tmp_path.glob("*/*")}
    with pytest.raises(InputError, match=r"another tune, with values \[\]"):
        tune(play, Plan(values=(0.9, 1.1)), out=tmp_path / "a")
    with pytest.raises(InputError, match="holds another tune"):
        refit(tmp_path / "a", out=tmp_path / "b")
    assert {path: path.read_bytes() for path in tmp_path.glob("*/*")} == before


@pytest.mark.parametrize("name, battles", [("format_1", 400), ("format_2", 200)])
def test_a_stored_folder_is_refitted_and_topped_up(sparring, tmp_path, name, battles):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    stored = Path(name, "battles.jsonl").read_bytes()
    levels = Ladder.from_file(f"{name}/levels.json").levels
    tuned = refit(name)
    assert (tuned.battles, tuned.plan.levels, bool(tuned.checks)) == (battles, levels, True)
    code, output = sparring("tune", "game.py:play", "--refit", name, "--battles", 600, "--workers", 1)
    assert (code, f"Resumed: {battles} battles" in output) == (0, True), output
    assert Path(name, "battles.jsonl").read_bytes().startswith(stored)


def test_a_stopped_tune_of_format_1_is_found_by_the_same_command(sparring, tmp_path):
    shutil.copy(STORED / "game.py", tmp_path)
    folder = Path("runs", "tune-82152857")
    folder.mkdir(parents=True)
    lines = (STORED / "format_1" / "battles.jsonl").read_text().splitlines(keepends=True)
    (folder / "battles.jsonl").write_text("".join(lines[:251]))
    assert "Resumed: 250 battles" in sparring("tune", "game.py:play", "--battles", 400, "--workers", 1)[1]
    assert json.loads((folder / "levels.json").read_text())["battles"] == 400

"""`simulate` and `watch`, as a user runs them."""

import json
import shlex
import shutil

import pytest

from server_stub.atb.content import CONTENT_FOLDER
from tests.rules.pages import Page
from tests.watch.helpers import sparring_server


def test_the_commands_in_the_manual_work(tmp_path):
    lines = Page("game/atb.md").blocks("sh")[0].splitlines()
    simulated, watched = (sparring_server(*shlex.split(line)[1:], cwd=tmp_path) for line in lines)
    assert (simulated.returncode, watched.returncode) == (0, 0)
    assert "win rate by hero" in simulated.stdout
    assert "atb.before" in (tmp_path / "battle.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("mode", ["atb", "lane"])
def test_the_digest_follows_the_seed(mode):
    first, again, other = (
        json.loads(
            sparring_server("simulate", "--mode", mode, "--battles", 2, "--seed", seed, "--json").stdout
        )
        for seed in (5, 5, 6)
    )
    assert first["battles"] == 2
    assert first["digest"] == again["digest"] != other["digest"]


def edited_content(folder, file, old, new):
    shutil.copytree(CONTENT_FOLDER, folder, dirs_exist_ok=True)
    path = folder / file
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    return folder


def test_a_mistake_in_content_is_bad_input(tmp_path):
    done = sparring_server(
        "simulate", "--content", edited_content(tmp_path, "units.yaml", "[thorns]", "[thorn]")
    )
    assert done.returncode == 2
    assert 'units.yaml:6: knight.buffs[0]: there is no buff "thorn". Did you mean "thorns"?' in done.stderr


@pytest.mark.parametrize("command", ["simulate", "watch"])
def test_content_without_the_default_map_is_bad_input(tmp_path, command):
    shutil.copytree(CONTENT_FOLDER.with_name("lane"), tmp_path / "lane")
    maps = tmp_path / "lane" / "maps.yaml"
    maps.write_bytes(maps.read_bytes().replace(b"meadow", b"lawn"))
    done = sparring_server(command, "--mode", "lane", "--content", "lane", cwd=tmp_path)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "meadow" in done.stderr


def test_runaway_content_fails_the_simulation_and_names_its_cause(tmp_path):
    loop = "follow_ups: [{when: effect, buff: frost_burst}]"
    edited_content(tmp_path, "buffs.yaml", "follow_ups: [{when: effect, buff: stun, chance: 35%}]", loop)
    buffs = tmp_path / "buffs.yaml"
    buffs.write_bytes(buffs.read_bytes().replace(b"caster.attack * 130%", b"0"))
    done = sparring_server("simulate", "--battles", 10, "--content", tmp_path)
    assert done.returncode == 1
    assert "frost_burst > frost_burst" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("simulate --battles 0", "--battles"),
        ("simulate --content .", "attributes.yaml"),
        ("watch --stage crpyt", 'Did you mean "crypt"?'),
        ("watch --data bell\x07", r"bell\x07"),
        ("watch --replay 7", "--data"),
        ("watch --out taken/battle.html", "cannot be written"),
    ],
)
def test_bad_arguments_exit_with_2(tmp_path, arguments, message):
    (tmp_path / "taken").touch()
    done = sparring_server(*arguments.split(), cwd=tmp_path)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert message in done.stderr

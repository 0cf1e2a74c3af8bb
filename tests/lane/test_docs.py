import inspect
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from server_stub.bot import default_playbook
from server_stub.bot.moments import MOMENTS
from server_stub.bot.tactics import TACTICS
from server_stub.lane import default_content, start_battle
from server_stub.lane.content import CONTENT_FOLDER, VOCABULARY, load_content
from server_stub.lane.monsters import MONSTER_LEAVES
from server_stub.lane.simulation import demo_pushes
from server_stub.lane.specs import Releases
from server_stub.lane.states import STATES
from server_stub.rules.buff_types import BUFF_TYPES
from server_stub.rules.effects import EFFECTS

ROOT = Path(__file__).parents[2]
TEXT = "\n".join(
    (ROOT / "docs/game" / page).read_text(encoding="utf-8") for page in ("lane.md", "lane-bot.md")
)
MODULES = {"sparring": "robots", "sparring-server": "server_stub"}


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", TEXT, re.DOTALL)


def table(heading):
    """The other cells of each row, by the name in its first."""
    rows = re.search(rf"^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", TEXT, re.MULTILINE)[1].splitlines()
    cells = [[cell.strip() for cell in row.split("|")[1:-1]] for row in rows]
    return {name.strip("`"): rest for name, *rest in cells}


@pytest.mark.parametrize("code", blocks("python"), ids=["engine", "brain"])
def test_the_python_snippets_play_a_battle_to_its_end(code):
    names = {}
    exec(code, names)
    assert not names["battle"].result.void


@pytest.mark.slow
@pytest.mark.parametrize("line", "".join(blocks("sh")).splitlines())
def test_the_commands_run(line, tmp_path):
    program, *arguments = shlex.split(line.replace("server_stub/", f"{ROOT.as_posix()}/server_stub/"))
    assert subprocess.check_output([sys.executable, "-m", MODULES[program], *arguments], cwd=tmp_path)


def test_the_example_card_loads_and_plays(tmp_path):
    folder = shutil.copytree(CONTENT_FOLDER, tmp_path / "lane")
    for name, text in re.findall(r"# (\w+\.yaml)\n([^#]*)", "".join(blocks("yaml"))):
        with (folder / name).open("a") as file:
            file.write(text)
    content = load_content(folder)
    battle = start_battle({"seed": 1, "map": "crypt", "sides": [{"human": True}]}, content)
    battle.world.deploy(content.cards["golem"].unit, 0, (3.5, 14))
    events = [event for push in battle.advance(5) for event in push.body.get("events", ())]
    assert any(event.get("skill") == "quake" for event in events)


@pytest.mark.parametrize(
    ("heading", "names"),
    [
        ("State", STATES),
        ("Mode", [*Releases.model_fields, "buffs"]),
        ("Effect", VOCABULARY.effects.keys() - EFFECTS.keys()),
        ("Buff", VOCABULARY.buffs.keys() - BUFF_TYPES.keys()),
    ],
)
def test_a_table_lists_what_the_code_has(heading, names):
    assert set(table(heading)) == set(names)


def test_the_table_of_maps():
    assert list(table("Map")) == list(default_content().maps)


@pytest.mark.parametrize(
    ("heading", "leaves"), [("Leaf", MONSTER_LEAVES), ("Tactic", TACTICS), ("Moment", MOMENTS)]
)
def test_a_table_of_leaves_quotes_their_docstrings(heading, leaves):
    assert table(heading) == {name: [inspect.getdoc(leaf.function)] for name, leaf in leaves.items()}


def test_the_table_of_profiles():
    documented = {name: [float(cell) for cell in cells] for name, cells in table("Profile").items()}
    assert documented == {
        n: [p.reaction, p.mistakes, p.noise] for n, p in default_playbook().profiles.items()
    }


def test_events_have_the_documented_fields():
    documented = {kind: {"e", *re.findall(r"\w+", fields)} for kind, [fields] in table("Event").items()}
    pushes = demo_pushes(1, map_id="crypt")
    sent = {event["e"]: set(event) for push in pushes for event in push.body.get("events", ())}
    shared = documented.keys() & sent.keys()
    assert shared >= {"play", "spawn", "move", "shot", "say"}
    assert {kind: sent[kind] for kind in shared} == {kind: documented[kind] for kind in shared}

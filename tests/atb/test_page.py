import math
import re
from pathlib import Path

from server_stub.atb import battle, start_battle
from server_stub.atb.field import AtbSkill, AtbUnitSpec
from server_stub.atb.phases import ACTIVE_PHASES, Phase
from server_stub.atb.trees import PASSIVE_LEAVES, TACTIC_LEAVES
from server_stub.rules.selectors import TARGET_LEAVES
from server_stub.rules.skills import SkillSpec
from server_stub.rules.unit import UnitSpec
from tests.rules.pages import Page, own_keys, quoted

PAGE = Page("game/atb.md")


def test_reference_tables_match_the_code():
    phases = [(quoted(row[0])[0], row[1].strip() == "yes") for row in PAGE.rows("Phase")]
    assert phases == [(phase, phase in ACTIVE_PHASES) for phase in Phase]
    assert PAGE.names("Skill key") == own_keys(AtbSkill, SkillSpec)
    assert PAGE.names("Unit key") == own_keys(AtbUnitSpec, UnitSpec)
    leaves = {**PASSIVE_LEAVES, **TACTIC_LEAVES}
    assert PAGE.keys_by_name("Leaf") == {
        name: set(leaf.parameters) for name, leaf in leaves.items() if name not in TARGET_LEAVES
    }
    source = Path(battle.__file__).read_text(encoding="utf-8")
    assert PAGE.names("Code") == set(re.findall(r'raise Refused\("(\w+)"', source))


def test_pushes_have_the_keys_listed():
    pushes = start_battle({"seed": 1}).advance(math.inf)
    assert PAGE.keys_by_name("Push") == {push.name: set(push.body) for push in pushes}


def test_the_example_runs():
    (example,) = PAGE.blocks("python")
    names = {}
    exec(example, names)
    assert names["battle"].result.reason == "defeat"

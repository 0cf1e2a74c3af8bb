import math

import pytest

from robots.files import InputError
from server_stub.atb import load_content, start_battle
from server_stub.rules.attributes import BUILT_IN_ATTRIBUTES, AttributeSpec
from server_stub.rules.buff_types import BUFF_TYPES
from server_stub.rules.buffs import BuffSpec
from server_stub.rules.effects import EFFECTS, Effect
from server_stub.rules.selectors import TARGET_LEAVES, Selector
from server_stub.rules.skills import SkillSpec
from server_stub.rules.unit import UnitSpec
from server_stub.rules.world import EVENTS
from tests.rules.harness import write_content
from tests.rules.pages import Page, own_keys

PAGE = Page("game/combat.md")
FILES = dict(block.removeprefix("# ").split(".yaml\n", 1) for block in PAGE.blocks("yaml"))


@pytest.mark.parametrize(
    ("section", "kind"),
    [
        ("## Attributes", AttributeSpec),
        ("## Units", UnitSpec),
        ("## Skills", SkillSpec),
        ("## Selectors", Selector),
        ("## Buffs", BuffSpec),
    ],
)
def test_key_tables_are_complete(section, kind):
    assert PAGE.names("Key", section) == set(kind.model_fields) - {"id"}


def test_reference_tables_match_the_code():
    assert PAGE.keys_by_name("Effect") == {name: own_keys(kind, Effect) for name, kind in EFFECTS.items()}
    assert PAGE.keys_by_name("Type") == {name: own_keys(kind, BuffSpec) for name, kind in BUFF_TYPES.items()}
    assert PAGE.keys_by_name("Leaf") == {name: set(leaf.parameters) for name, leaf in TARGET_LEAVES.items()}
    assert PAGE.names("Event") == EVENTS
    assert PAGE.names("Built-in") == set(BUILT_IN_ATTRIBUTES)


def test_the_example_is_a_whole_game(tmp_path):
    pushes = start_battle({"seed": 1}, load_content(write_content(tmp_path, **FILES))).advance(math.inf)
    events = [event for push in pushes for event in push.body["events"]]
    taken = [event["amount"] for event in events if event["e"] == "damage" and event["unit"] == 1]
    assert taken[:5] == [48, 48, 48, 60, 48]


def test_the_example_message_is_the_real_one(tmp_path):
    files = FILES | {"skills": FILES["skills"].replace("frost_mark", "frost_makr")}
    with pytest.raises(InputError) as caught:
        load_content(write_content(tmp_path, **files))
    assert str(caught.value.problems[0]).endswith(PAGE.blocks("")[0].strip())

from typing import get_args

import pytest
from pydantic import BaseModel

from robots.files import InputError
from server_stub.bot import default_playbook
from server_stub.lane import default_content
from server_stub.lane.content import VOCABULARY, load_content
from server_stub.lane.ranges import RangeSelector
from server_stub.lane.specs import Releases
from server_stub.rules.buffs import BuffSpec
from server_stub.rules.effects import Effect
from tests.lane.harness import write_content


@pytest.fixture(scope="module")
def used_by_cards():
    """Every spec that can be reached from a card, following the ids of units, skills and buffs."""
    content = default_content()
    rules = content.rules
    tables = {"unit": rules.units, "buff": rules.buffs, "buffs": rules.buffs}
    tables |= dict.fromkeys(["spell", "skill", "sub_skills", *Releases.model_fields], rules.skills)
    found, waiting = {}, list(content.cards.values())
    while waiting:
        spec = waiting.pop()
        if found.setdefault(id(spec), spec) is spec:
            for key, value in spec:
                parts = value if isinstance(value, tuple) else [value]
                parts = [tables[key][part] if key in tables and type(part) is str else part for part in parts]
                waiting += [part for part in parts if isinstance(part, BaseModel) and id(part) not in found]
    return list(found.values())


def test_cards_use_all_16_skill_types_and_all_19_buff_types(used_by_cards):
    assert (len(VOCABULARY.effects), len(VOCABULARY.buffs)) == (16, 19)
    assert {spec.do for spec in used_by_cards if isinstance(spec, Effect)} == set(VOCABULARY.effects)
    assert {spec.type for spec in used_by_cards if isinstance(spec, BuffSpec)} == set(VOCABULARY.buffs)


def test_cards_use_every_range_and_release_mode(used_by_cards):
    ranges = get_args(get_args(RangeSelector.model_fields["range"].annotation)[0])
    assert {spec.range for spec in used_by_cards if isinstance(spec, RangeSelector)} >= set(ranges)
    modes = {mode for spec in used_by_cards if isinstance(spec, Releases) for mode in spec.model_fields_set}
    assert modes == set(Releases.model_fields)


def test_the_bot_knows_every_card_and_every_hero_skill():
    content, playbook = default_content(), default_playbook()
    assert list(playbook.opinions) == list(content.cards)
    assert set(playbook.moments) == {unit.skills.manual for unit in content.rules.units.values()} - {None}


# The two walls touch only at a corner, which nobody can pass.
WALLED_MAP = (
    "pit: {width: 8, length: 9, deploy_depth: 3, obstacles: [[0, 4, 4, 1], [4, 5, 4, 1]], sides: "
    "[[{unit: dummy, at: [1, 1], vital: true}], [{unit: dummy, at: [1, 8], vital: true}]]}"
)


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("cards", "ace: {cost: 1, unit: dumy}", 'Did you mean "dummy"'),
        ("cards", "ace: {cost: 1}", 'either "unit" or "spell"'),
        ("cards", "ace: {cost: 11, unit: dummy}", "10"),
        ("units", "ogre: {radius: 0.8}", "0.5"),
        ("units", "ogre: {skills: {birth: strke}}", 'Did you mean "strike"'),
        ("skills", "zap: {target: {range: rect, length: 2}}", 'needs "width"'),
        ("skills", "zap: {target: {radius: 2}}", "means nothing without a range"),
        ("skills", "zap: {target: {range: single, radius: 2, count: 2}}", "picks one unit"),
        ("skills", "zap: {target: {range: cone}}", "sector"),
        ("skills", "zap: {effects: [{do: field, lasts: 1, covers: {}, effects: [{do: purge}]}]}", "circle"),
        ("maps", "pit: {width: 9, length: 9, deploy_depth: 3, sides: [[], []]}", "exactly one unit"),
        ("maps", WALLED_MAP, "no way from one side's vital unit"),
        ("units", "ogre: {attributes: {speed: 3}}", "0 to 2.2"),
        ("monsters", "dumy: []", 'Did you mean "dummy"'),
        ("monsters", "dummy: [{name: x, trigger: start, action: {cast: arow}}]", 'Did you mean "arrow"'),
    ],
)
def test_a_mistake_is_reported_where_it_stands(tmp_path, file, text, message):
    with pytest.raises(InputError, match=f"{file}.yaml:1: .*{message}"):
        load_content(write_content(tmp_path, **{file: text}))

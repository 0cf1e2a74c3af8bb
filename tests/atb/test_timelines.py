import pytest

from robots.files import InputError
from server_stub.rules.battle import Refused, Result

TIMELINE = """
storm:
  duration_s: 3
  tracks:
    - {type: animation_value, name: hero, bind: caster, clips: [{start_s: 0, duration_s: 3, begin: {a: 1}}]}
    - {type: transform, name: aim, bind: targets, clips: [{start_s: 0, duration_s: 1}]}
    - type: effect
      name: effects
      clips:
        - {start_s: 0, duration_s: 1, effect: a, placement: position, vector: [1, 2, 3]}
        - {start_s: 0, duration_s: 1, effect: b, placement: offset, reference: aim}
        - {start_s: 0, duration_s: 1, effect: c, placement: child, reference: hero, socket: hand}
        - {start_s: 0, duration_s: 1, effect: d, placement: local_offset, reference: hero}
    - type: ui
      name: numbers
      clips:
        - {type: damage, start_s: 1, duration_s: 0.5}
        - {type: banner, start_s: 0, duration_s: 1}
        - {type: damage, start_s: 2, duration_s: 0.5}
"""


@pytest.fixture
def ultimate(match):
    def cast(second_hit=30, timelines=TIMELINE, humans=(0,)):
        game = match(
            "mage",
            "hare tortoise",
            humans=humans,
            units="mage: {kind: hero, attributes: {max_hp: 100, speed: 900}, skills: [storm]}",
            skills=f"""
            storm:
              name: Storm
              timeline: storm
              target: {{}}
              effects: [{{do: attack, amount: 20}}, {{do: attack, amount: {second_hit}}}]
            """,
            timelines=timelines,
        )
        game.act("storm")
        return game

    return cast


def test_builders_bind_the_caster_the_targets_and_each_figure(ultimate):
    hero, aim, effects, numbers = ultimate().last["timeline"]["tracks"]
    assert (hero["units"], aim["units"]) == ([1], [2, 3])
    assert [(clip["placement"], clip["units"]) for clip in effects["clips"]] == [
        ("position", []),
        ("offset", [2, 3]),
        ("child", [1]),
        ("local_offset", [1]),
    ]
    first, banner, second = numbers["clips"]
    assert banner["text"] == "Storm"
    figures = [[(figure["unit"], figure["amount"]) for figure in clip["figures"]] for clip in (first, second)]
    assert figures == [[(2, 20), (3, 20)], [(2, 30), (3, 30)]]


def test_damage_settles_when_the_timeline_ends(ultimate):
    game = ultimate()
    assert [event["e"] for event in game.last["events"]][:3] == ["cast", "timeline", "damage"]
    game.wait(2.9)
    assert (game.health(), game.pushes[-1].name) == ([100, 100, 100], "atb.after")
    game.wait(0.1)
    assert (game.health(), game.pushes[-1].name) == ([100, 50, 50], "atb.before")


def test_a_killing_ultimate_wins_only_when_it_has_played(ultimate):
    game = ultimate(second_hit=80)
    assert game.battle.result is None
    game.wait(3)
    assert game.battle.result == Result(0, "defeat")


def test_a_timeline_ends_early_once_every_player_skips(ultimate):
    game = ultimate(humans=(0, 1))
    game.send("atb.skip", 0, round=1)
    with pytest.raises(Refused):
        game.send("atb.skip", 0, round=1)
    assert game.health() == [100, 100, 100]
    game.send("atb.skip", 1, round=1)
    assert game.health() == [100, 50, 50]


def test_nobody_acts_during_a_timeline(ultimate):
    with pytest.raises(Refused, match="not_your_turn"):
        ultimate().send("atb.act", round=1, unit=1, skill="storm")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("duration_s: 3\n", "duration_s: 2\n", "runs past the end"),
        ("reference: aim", "reference: aims", 'Did you mean "aim"'),
        ("placement: position", "placement: child", r'yaml:9: .*needs a "reference"'),
        ("type: transform", "type: sound", r"yaml:5: .*sound"),
        ("name: aim", "name: hero", "same name"),
        ("storm:", "strom:", r'skills\.yaml:3: .*Did you mean "strom"'),
    ],
)
def test_a_faulty_timeline_is_refused_at_load(ultimate, old, new, message):
    with pytest.raises(InputError, match=message):
        ultimate(timelines=TIMELINE.replace(old, new))

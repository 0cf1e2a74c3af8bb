import pytest

from robots.files import InputError


def firings(agent, until):
    return [(now, name) for now in range(until + 1) for name in agent.tick(now)]


def test_timers(agent):
    boss = agent(
        "name: hello, trigger: start, action: succeed",
        "name: stomp, trigger: {every: 3s}, action: succeed",
        "name: rage, trigger: {after: 4s}, action: succeed",
    )
    assert firings(boss, 9) == [(0, "hello"), (3, "stomp"), (4, "rage"), (6, "stomp"), (9, "stomp")]


def test_a_late_tick_keeps_the_rhythm_without_a_burst(agent):
    boss = agent("name: stomp, trigger: {every: 3s}, action: succeed")
    assert [len(boss.tick(now)) for now in (10, 11, 12)] == [1, 0, 1]


def test_each_event_fires_with_its_own_payload(agent, guard):
    boss = agent("trigger: {event: hit}, action: echo")
    for event, payload in [("hit", 5), ("healed", 6), ("hit", 7)]:
        boss.notify(event, payload)
    assert firings(boss, 1) == [(0, "rule 1"), (0, "rule 1")]
    assert guard.diary == [(5, 0), (7, 0)]


def test_a_long_action_keeps_its_payload_and_is_not_started_twice(agent, guard):
    boss = agent("trigger: {event: hit}, action: [{wait: 2s}, echo]")
    for now in range(2):
        boss.notify("hit", f"blow {now}")
        boss.tick(now)
    boss.tick(2)
    assert guard.diary == [("blow 0", 2)]


def test_a_failed_condition_uses_up_nothing(agent, guard):
    boss = agent("trigger: tick, condition: {sees: hero}, action: succeed, times: 2, cooldown: 3s")
    assert boss.tick(0) == []
    guard.facts.add("hero")
    assert [now for now in range(1, 12) if boss.tick(now)] == [1, 4]


def test_becomes_fires_on_each_rising_edge(agent, guard):
    boss = agent("trigger: {becomes: {sees: hero}}, action: succeed")
    fired = []
    for now, seen in enumerate([0, 1, 1, 0, 1]):
        guard.facts = {"hero"} if seen else set()
        fired.append(len(boss.tick(now)))
    assert fired == [0, 1, 0, 0, 1]


def test_priority_goes_before_file_order(agent):
    boss = agent(
        "name: a, trigger: start, action: succeed", "name: b, trigger: start, action: fail, priority: 1"
    )
    assert boss.tick(0) == ["b", "a"]


def test_chance(agent):
    assert len(firings(agent("trigger: tick, action: succeed, chance: 25%"), 1999)) == pytest.approx(
        500, abs=78
    )


def test_a_new_phase_halts_the_old_and_starts_its_own_timers(agent, guard):
    boss = agent(
        "name: doze, phase: calm, trigger: start, action: sleep",
        "name: stir, phase: calm, trigger: {after: 3s}, next_phase: angry",
        "name: roar, trigger: {enter: angry}, action: succeed",
        "name: slam, phase: angry, trigger: {every: 2s}, action: succeed",
        "name: breathe, trigger: {every: 6s}, action: succeed",
    )
    assert boss.phase == "calm"
    assert firings(boss, 7) == [
        (0, "doze"),
        (3, "stir"),
        (4, "roar"),
        (5, "slam"),
        (6, "breathe"),
        (7, "slam"),
    ]
    assert guard.diary == ["wake"]


TURN = "name: turn, phase: calm, trigger: {after: 1s}, next_phase: angry"
FLINCH = "name: flinch, phase: calm, trigger: {event: hit}, action: echo"
COUNTER = "name: counter, phase: angry, trigger: {event: hit}, action: echo"


@pytest.mark.parametrize("rules", [(TURN, FLINCH, COUNTER), (FLINCH, TURN, COUNTER), (TURN, COUNTER, FLINCH)])
def test_an_event_on_the_tick_of_a_phase_change_is_answered_once(agent, guard, rules):
    boss = agent("name: wince, trigger: {event: hit}, action: succeed", *rules)
    fired = []
    for now in range(4):
        boss.notify("hit", now)
        fired += boss.tick(now)
    assert [payload for payload, _ in guard.diary] == [0, 1, 2, 3]
    assert fired.count("wince") == 4


def test_the_events_behind_the_one_that_ends_a_phase_go_to_the_next(agent, guard):
    boss = agent("phase: calm, trigger: {event: hit}, action: echo, next_phase: angry", FLINCH, COUNTER)
    for blow in "abc":
        boss.notify("hit", blow)
    firings(boss, 2)
    assert guard.diary == [("a", 0), ("b", 1), ("c", 1)]


def test_an_event_that_its_phase_has_no_rule_for_is_not_kept(agent, guard):
    boss = agent(TURN, COUNTER)
    boss.notify("hit")
    assert boss.tick(1) + boss.tick(2) == ["turn"]


def test_a_phase_that_a_general_rule_leads_to_is_not_the_first(agent):
    boss = agent("trigger: {event: hit}, next_phase: angry", "phase: angry, trigger: tick, action: succeed")
    assert (boss.phase, boss.tick(0)) == (None, [])


def test_phases_that_lead_to_each_other_take_a_tick_each(agent):
    boss = agent(
        "phase: a, trigger: {enter: a}, next_phase: b", "phase: b, trigger: {enter: b}, next_phase: a"
    )
    assert firings(boss, 2) == [(0, "rule 1"), (1, "rule 2"), (2, "rule 1")]


def test_halt_stops_unfinished_actions(agent, guard):
    boss = agent("trigger: start, action: [{walk: gate}, {say: late}]")
    boss.tick(0)
    boss.halt()
    boss.tick(1)
    assert guard.diary == ["to gate", "stop gate"]


@pytest.mark.parametrize(
    "rule, message",
    [
        ("trigger: {event: hti}, action: sleep", 'there is no event "hti"'),
        ("trigger: hit, action: sleep", "Did you mean {event: hit}?"),
        ("trigger: {evry: 1s}, action: sleep", 'Did you mean "every"?'),
        ("trigger: {every: 0}, action: sleep", "above 0"),
        ("trigger: [], action: sleep", "a trigger is one of"),
        ("trigger: tick", "needs an `action`"),
        ("trigger: tick, action: slep", 'Did you mean "sleep"?'),
        ("trigger: {enter: angyr}, next_phase: angry", 'Did you mean "angry"?'),
    ],
)
def test_a_mistake_is_found_at_load(agent, rule, message):
    with pytest.raises(InputError) as caught:
        agent(rule)
    assert "brain.yaml:2: " in str(caught.value)
    assert message in str(caught.value)

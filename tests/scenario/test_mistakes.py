import copy
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from robots.files import InputError
from tests.scenario.conftest import SCENARIO, TABLE

LOGIN = "    login: 1\n"
URL = "tcp://127.0.0.1:7000"
THINK = "op: think, param: [1s..3s]"
# What is changed, to what, and how the only message begins and ends.
MISTAKES = [
    ("name: shop\n", "nmae: shop\n", 'scenario.yaml:1: unknown key "nmae"', 'Did you mean "name"?'),
    ("name: shop\n", "format: 2\nnew: 1\n", "scenario.yaml:1: this is format 2", "Upgrade Sparring."),
    ("target:", "traget:", 'scenario.yaml:2: unknown key "traget"', '"target"?'),
    ("tables:", "tabels:", 'scenario.yaml:7: unknown key "tabels"', '"tables"?'),
    ("robots:", "robot:", 'scenario.yaml:8: unknown key "robot"', '"robots"?'),
    ("states:", "state:", 'scenario.yaml:11: unknown key "state"', '"states"?'),
    ("header:", "headr:", 'scenario.yaml:5: unknown key "headr"', '"header"?'),
    ("u32be", "u32", "scenario.yaml:5: target.protocol.header[0].type should be", "?"),
    ("weight: 3", "wieght: 3", 'scenario.yaml:12: unknown key "wieght"', '"weight"?'),
    ("weight: 3", "weight: -3", "scenario.yaml:12: robots.shopper.states.browse.weight", "not -3."),
    ("path: 10", "pth: 10", 'scenario.yaml:12: unknown key "pth"', '"path"?'),
    ("path: 10", "path: 100", 'scenario.yaml:12: state "browse" starts at row "100"', '"10"?'),
    (", path: 10", "", 'scenario.yaml:12: state "browse" has no path', '"browse".'),
    ("path: 10", "path: 10, when: {at_lest: [1, 2]}", "scenario.yaml:12: when:", '"at_least"?'),
    ("next: browse", "next: brwose", 'scenario.yaml:13: state "buy" goes to "brwose"', '"browse"?'),
    (
        "next: browse",
        "next: {browse: 0}",
        "scenario.yaml:13:",
        "all weights are 0, so nothing can be chosen.",
    ),
    (LOGIN, LOGIN + "    start: by\n", 'scenario.yaml:11: start is "by"', '"buy"?'),
    (LOGIN, LOGIN + "    weight: 0\n", "scenario.yaml:8: all weights", "can start."),
    (LOGIN, LOGIN + "    interval: 2 secnds\n", "scenario.yaml:11: robots.shopper.interval", "1s..3s."),
    (LOGIN, LOGIN + LOGIN, 'scenario.yaml:11: duplicate key "login"', "line 10."),
    (LOGIN, "    login: sign_in\n", 'scenario.yaml:10: login: "sign_in" is no row', "parameters."),
    ("[shop.yaml]", "[shop.yaml, shop.yaml]", "scenario.yaml:7:", "is listed twice."),
    ("[shop.yaml]", "[shpo.yaml]", "scenario.yaml:7: there is no table", '"shop.yaml"?'),
    ("  shop.buy: [", "  shop.by: [", 'scenario.yaml:16: the threshold on "shop.by"', '"shop.buy"?'),
    ("  shop.buy: [", "  timer:shop.buy: [", "scenario.yaml:16: the threshold on", '"shop.buy"?'),
    ("p95 < 50ms", "fast", 'scenario.yaml:16: "fast" is not a threshold', "."),
    (URL, "http://127.0.0.1:7000", "scenario.yaml:3:", "kcp:// or enet://."),
    (URL, "tcp://127.0.0.1", "scenario.yaml:3:", "needs a port, as in tcp://127.0.0.1:7000."),
    (URL, "tcp://127.0.0.1:70000", "scenario.yaml:3:", "0-65535)."),
    (URL, "tcp://127.0.0.1:$port", "scenario.yaml:3:", "Write the port's number."),
    (URL, "tcp://$vars.host:1", "scenario.yaml:3:", "${like.this}."),
    ("users: 2", "users: $vars.many", "scenario.yaml:14: $vars.many is not in `vars`", "."),
    ("op: think", "op: thnik", 'shop.yaml:6: row "30": there is no op "thnik"', '"think"?'),
    ("op: think", "opp: think", 'shop.yaml:6: unknown key "opp"', '"op"?'),
    ("next: 22", "next: 222", 'shop.yaml:4: row "21" goes to "222", which does not exist.', '"22"?'),
    ("next: 22", "next: 22, on_error: 9", 'shop.yaml:4: row "21" goes to "9"', "exist."),
    ("[0, think", "[5, think", 'shop.yaml:3: row "20" goes to "5"', "exist."),
    ("- {id: 30", "- {id: 10.0, op: next}\n- {id: 30", 'shop.yaml:6: duplicate id "10"', "shop.yaml:2."),
    ("- {id: 30", "- {id: 0, op: next}\n- {id: 30", "shop.yaml:6: 0 ends a path", "id."),
    ("timeout: 2s", "timeuot: 2s", 'shop.yaml:5: row "22": op "expect" has no parameter', "."),
    ("[1s..3s]", "{1,2}", 'shop.yaml:6: "{1,2}" is a Lua table', "write [1, 2]"),
    ("$me.token", "$mee.token", 'shop.yaml:4: row "21": $mee.token is read', '"me"?'),
    (
        "$me.token",
        "$env.SHOP_UNSET",
        'shop.yaml:4: row "21": the environment variable SHOP_UNSET',
        "not set.",
    ),
    ("$me.token", "$account.token", 'shop.yaml:4: row "21": $account.token needs `accounts`', "."),
    (THINK, "op: state, param: [brows]", 'shop.yaml:6: row "30" goes to "brows"', '"browse"?'),
    (THINK, "op: barrier, param: [go]", 'shop.yaml:6: row "30" needs a party', "."),
    (THINK, "op: connect, param: [battle]", 'shop.yaml:6: row "30": there is no connection "battle"', "."),
]


@pytest.mark.parametrize(("old", "new", "start", "end"), MISTAKES, ids=[case[1].strip() for case in MISTAKES])
def test_one_mistake_gives_one_located_message(shop, old, new, start, end):
    shop.change(old, new)
    (message,) = shop.errors()
    assert message.startswith(start)
    assert message.endswith(end)


def test_mistakes_of_every_kind_come_at_once_and_in_order(shop):
    shop.change("name: shop\n", "nmae: shop\n")
    shop.change("u32be", "u33be")
    shop.change("weight: 3", "wieght: 3")
    shop.change("next: browse", "next: brwose")
    shop.change("  shop.buy: [", "  shop.by: [")
    shop.change("op: think", "op: thnik")
    shop.change("next: 22", "next: 222")
    shop.change("timeout: 2s", "timeuot: 2s")
    places = [message.partition(": ")[0] for message in shop.errors()]
    assert places == [
        *(f"scenario.yaml:{line}" for line in (1, 5, 12, 13, 16)),
        *(f"shop.yaml:{line}" for line in (4, 5, 6)),
    ]


def test_a_name_with_no_id_is_found_where_it_is_sent_awaited_or_kept(shop):
    shop.change(
        "type: u32be}]", "type: u32be}, {field: id, type: u8}]\n    messages: {login: 1, shop.buy: 2}"
    )
    shop.change("name: op, ", "")
    shop.add("pushes: {wallet: {keep: wallet}}")
    assert sorted(message.partition(": ")[0] for message in shop.errors()) == [
        "scenario.yaml:18",
        "shop.yaml:2",
        "shop.yaml:5",
    ]


def test_all_weights_0_is_a_mistake_only_when_a_robot_must_choose(shop):
    nothing = ["robots.shopper.states.browse.weight=0", "robots.shopper.states.buy.weight=0"]
    start = "robots.shopper.start=buy"
    assert "all weights" in shop.errors(*nothing)[0]
    assert "all weights" in shop.errors(*nothing, start)[0]
    assert shop.load(*nothing, start, "robots.shopper.states.browse.next=buy").warnings == ()
    assert shop.load(*nothing, start, "robots.shopper.home=browse").warnings == ()


def test_a_measure_named_like_a_message_is_a_warning(shop):
    shop.change("name: bag.changed,", "name: bag.changed, measure: shop.buy,")
    (warning,) = shop.warnings()
    assert warning.startswith(
        'shop.yaml:5: warning: row "22": "shop.buy" is also a call, so the two would be mixed'
    )
    shop.change("measure: shop.buy", "measure: delivery")
    assert shop.warnings() == []


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("where: {item: 7}", "where: {item: {at_mots: 7}}", 'the comparison "at_most"?'),
        ("think_byval, [30]", "not_empty, [me.heroes]", "Did you mean $me.heroes?"),
        ("think_byval, [30]", "not_equals, [me.ok, false]", "Did you mean $me.ok?"),
    ],
)
def test_a_condition_that_can_never_change_is_a_warning(shop, old, new, told):
    shop.change(old, new)
    (warning,) = shop.warnings()
    assert warning.endswith(told)


def test_vars_and_nested_fields_in_conditions_are_no_warning(shop):
    shop.add("vars: {mode: fast}")
    shop.change("think_byval, [30]", "equals, [$vars.mode, fast]")
    shop.change("where: {item: 7}", "where: {item: {level: 7, content: x}}")
    shop.change("browse: {weight: 3,", "browse: {when: {equals: [$vars.mode, fast]}, weight: 3,")
    assert shop.warnings() == []


def test_what_cannot_be_reached_is_a_warning(shop):
    shop.add("- {id: 40, op: next, next: 41}\n- {id: 41, op: next, next: 40}", "shop.yaml")
    shop.change("buy: {path", "buy: {weight: 0, path")
    assert [warning.partition(" is unreachable")[0] for warning in sorted(shop.warnings())] == [
        'scenario.yaml:13: warning: state "buy"',
        'shop.yaml:7: warning: row "40"',
        'shop.yaml:8: warning: row "41"',
    ]


def test_a_threshold_on_an_unreachable_request_is_a_mistake(shop):
    shop.change("[20, 30]", "10")
    assert "cannot be judged" in shop.errors()[0]


EVERY_KEY = """
vars: {pause: 1s}
accounts: {pattern: "bot-${robot.index}", count: 5}
pushes: {bag.changed: {merge: bag, from: items, key: id}}
plugins: []
connections:
  battle: {url: "tcp://127.0.0.1:7001", heartbeat: {send: ping, body: {a: 1}}, reconnect: 2, locate: 10}
"""
ODD_VALUES = [None, True, 0, -1, 1.5, 10**30, "", "x", "$x", "${", "$vars", "a\0b", ".", [], [[]], {}, {1: 2}]


def places_in(value):
    parts = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [place for key, part in parts for place in [(value, key), *places_in(part)]]


PROJECT = {"scenario.yaml": yaml.safe_load(SCENARIO + EVERY_KEY), "shop.yaml": yaml.safe_load(TABLE)}


def write_with(index, value):
    project = copy.deepcopy(PROJECT)
    parent, key = places_in(project)[index]
    parent[key] = value
    for name, data in project.items():
        Path(name).write_text(yaml.safe_dump(data))


@settings(derandomize=True, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(range(len(places_in(PROJECT)))), st.sampled_from(ODD_VALUES))
def test_any_value_anywhere_loads_or_is_refused_with_its_file(shop, index, value):
    write_with(index, value)
    try:
        assert shop.load().playbook.types
    except InputError as error:
        assert all(problem.location.file for problem in error.problems)

from pathlib import Path

import pytest

from robots.behaviour.definitions import PartyRule, PushRule, Reconnect
from robots.client.requests import Heartbeat
from robots.files import InputError
from robots.scenario import load_scenario

LAUNCHED = """url: ws://127.0.0.1:$port/game
  launch: [$python, server.py, $port]
  metrics: {url: "http://127.0.0.1:$port/metrics"}"""


def test_keys_become_definitions(shop):
    shop.change(
        "    login: 1\n",
        "    login: 1.0\n    interval: 100..500ms\n    session: 1m\n    rounds: 3\n    party: {size: 2}\n",
    )
    shop.change("  protocol:", "  heartbeat: {send: ping, every: 2s}\n  reconnect: false\n  protocol:")
    shop.add("pushes: {bag.changed: {merge: bag, from: items, key: id}}")
    scenario = shop.load()
    shopper, target = scenario.playbook.types["shopper"], scenario.playbook.endpoints["main"]
    assert (shopper.login, shopper.interval_s, shopper.session_s) == ("1", (0.1, 0.5), (60, 60))
    assert (shopper.rounds, shopper.party) == (3, PartyRule(2))
    buy = shopper.states["buy"]
    assert (buy.weight, buy.paths, buy.next, buy.max_steps) == (1, ("20", "30"), {"browse": 1}, 100)
    assert (target.heartbeat, target.reconnect) == (Heartbeat("ping", every_s=2), Reconnect(limit=0))
    assert scenario.playbook.push_rules == {"bag.changed": PushRule(merge="bag", source="items", key="id")}
    assert [(each.name, each.limit) for each in scenario.thresholds] == [("shop.buy", 0.05)]
    assert scenario.warnings == ()


def test_a_row_has_the_same_place_wherever_the_project_lies(shop):
    assert str(load_scenario(Path.cwd()).playbook.rows["21"].where) == "shop.yaml:4"


def test_another_connection_takes_the_targets_protocol_but_not_its_heartbeat(shop):
    shop.add('connections: {battle: {url: "tcp://${me.server}"}}')
    battle = shop.load("target.timeout=2s", "target.heartbeat.send=ping").playbook.endpoints["battle"]
    assert (battle.url, battle.timeout_s, battle.heartbeat) == ("tcp://${me.server}", 2, None)
    assert battle.protocol.spec.fields.name == "op"


def test_the_outline_labels_each_way_out_of_a_row(shop):
    shop.change("op: think, param: [1s..3s]", "op: branch, param: {21: 3, 10: 1}, on_error: 1")
    exits = {row.id: row.exits for row in shop.load().outline.rows}
    assert exits["20"] == {"21": "", "0": "if true"}
    assert exits["30"] == {"21": "weight 3", "10": "weight 1", "1": "on error"}


def test_set_changes_keys_and_vars(shop):
    shop.add("vars: {pause: 1s, pin: abc, crowd: {size: 1}}")
    shop.change("users: 2", "users: $vars.crowd.size")
    scenario = shop.load(
        "robots.shopper.interval=$vars.pause",
        "pause=2s",
        "pin=007",
        "crowd.size=9",
        "thresholds.shop.buy=p99 < 1s",
        "thresholds.shop.list=[count > 1]",
        "target.protocol.header.0.type=u16le",
    )
    assert scenario.playbook.types["shopper"].interval_s == (2, 2)
    assert (scenario.playbook.vars["pin"], scenario.load.users) == ("007", 9)
    assert [(each.name, each.metric) for each in scenario.thresholds] == [
        ("shop.buy", "p99"),
        ("shop.list", "count"),
    ]
    assert scenario.playbook.endpoints["main"].protocol.spec.header[0].type == "u16le"


@pytest.mark.parametrize(
    ("setting", "advice"),
    [
        ("puase=1", 'Did you mean "pause"?'),
        ("vars.puase=1", 'Did you mean "pause"?'),
        ("users=1", 'Did you mean "load.users"?'),
        ("load.user=1", 'Did you mean "users"?'),
        ("robots.shoper.weight=1", 'Did you mean "shopper"?'),
        ("load.users.many=1", 'load.users has no "many".'),
        ("load.users=many", 'should be a whole number, not "many".'),
        ("load.users", "such as load.users=100."),
    ],
)
def test_a_slip_in_set_is_a_mistake(shop, setting, advice):
    shop.add("vars: {pause: 1s}")
    (message,) = shop.errors(setting)
    assert message.startswith(f"--set {setting.partition('=')[0]}: ")
    assert message.endswith(advice)


def test_host_replaces_the_launch(shop):
    shop.change("url: tcp://127.0.0.1:7000", LAUNCHED)
    assert shop.load().launch.command == ("$python", "server.py", "$port")
    remote = shop.load(host="tcp://127.0.0.1:9")
    assert (remote.url, remote.launch, remote.metrics) == ("tcp://127.0.0.1:9", None, None)
    assert shop.load(host="127.0.0.1:9").url == "ws://127.0.0.1:9/game"
    assert shop.errors(host="ftp://127.0.0.1")[0].startswith("--host: ")
    assert "Write the port's number" in shop.errors(host="ws://127.0.0.1:$port")[0]


def test_a_missing_environment_variable_is_found_wherever_it_is_used(shop):
    shop.change("url: tcp://127.0.0.1:7000", LAUNCHED.replace("server.py", '"--key=${env.SHOP_A}"'))
    shop.change("  protocol:", "  websocket: {headers: {Key: $env.SHOP_B}}\n  protocol:")
    shop.add("vars: {token: $env.SHOP_C}")
    assert [message.split()[4] for message in shop.errors()] == ["SHOP_A", "SHOP_B", "SHOP_C"]


def test_a_secret_stays_out_of_messages_and_the_fingerprint(shop, monkeypatch):
    shop.add("vars: {token: $env.SHOP_TOKEN}")
    monkeypatch.setenv("SHOP_TOKEN", "hunter2")
    first = shop.load()
    assert first.playbook.vars == {"token": "hunter2"}
    monkeypatch.setenv("SHOP_TOKEN", "hunter3" * 20)
    assert shop.load().fingerprint == first.fingerprint
    (message,) = shop.errors("load.users=$vars.token")
    assert "hunter" not in message


def test_the_fingerprint_follows_what_robots_do(shop):
    before = shop.load().fingerprint
    shop.add("# A comment.")
    shop.change("{id: 10, op: call,", "{op: call, note: the list, id: 10.0,")
    assert shop.load("load.users=9", "thresholds.each=p95 < 1s", host="127.0.0.1:9").fingerprint == before
    assert shop.load("robots.shopper.interval=0").fingerprint != before
    shop.change("item: 7,", "item: 8,")
    assert shop.load().fingerprint != before


def test_the_starter_is_found_by_name(shop):
    assert load_scenario().path.name == "scenario.yaml"
    assert load_scenario().launch is not None
    assert load_scenario("starter:ladder").path.name == "ladder.yaml"
    with pytest.raises(InputError, match='Did you mean "ladder"'):
        load_scenario("starter:lader")

"""`target.gates` and `target.source_addresses`, as they are loaded."""

import pytest

from robots.behaviour.definitions import MAIN
from robots.target.server import Server
from tests.support import ROOT

URL = "url: tcp://127.0.0.1:7000"
TWO = "gates: {eu: {url: 'tcp://127.0.0.1:7001', weight: 3}, us: 'tcp://127.0.0.1:7002'}"


def gates(scenario):
    return [(gate.name, gate.url, gate.weight) for gate in scenario.playbook.endpoints[MAIN].gates]


def ranges(scenario):
    return [(str(first), str(last)) for first, last in scenario.playbook.endpoints[MAIN].sources.ranges]


def test_gates_have_names_and_weights_and_a_list_is_numbered(shop):
    shop.change(URL, TWO)
    assert gates(shop.load()) == [("eu", "tcp://127.0.0.1:7001", 3), ("us", "tcp://127.0.0.1:7002", 1)]
    assert gates(shop.load("target.gates.eu.weight=0")) == [("us", "tcp://127.0.0.1:7002", 1)]
    listed = shop.load("target.gates=['tcp://a:1', {url: 'tcp://b:2', weight: 2}]")
    assert gates(listed) == [("1", "tcp://a:1", 1), ("2", "tcp://b:2", 2)]


def test_the_command_line_replaces_the_files_choice(shop):
    assert len(gates(shop.load("target.gates=['tcp://a:1', 'tcp://b:2']"))) == 2
    shop.change(URL, "gates: ['ws://a/play?as=${robot.index}', 'ws://b/play']")
    for scenario in (shop.load(host="c:81"), shop.load("target.url=ws://c:81/play?as=${robot.index}")):
        assert (scenario.url, gates(scenario)) == ("ws://c:81/play?as=${robot.index}", [])


def test_neither_key_changes_the_fingerprint(shop):
    before = shop.load().fingerprint
    shop.change(URL, f"{TWO}\n  source_addresses: 10.0.0.1")
    assert shop.load().fingerprint == before


def test_a_launch_gives_each_gate_its_port(shop, tmp_path):
    shop.change(URL, "gates: ['tcp://127.0.0.1:$port', 'tcp://127.0.0.1:$b_port']\n  launch: [serve, $port]")
    assert list(Server(shop.load(), tmp_path).ports) == ["port", "b_port"]


@pytest.mark.parametrize(
    ("written", "told"),
    [
        ("timeout: 1s", 'target needs "url" or "gates".'),
        (f"{URL}\n  {TWO}", 'scenario.yaml:4: give the target a "url" or "gates", not both.'),
        ("gates: []", "at least one gate"),
        ("gates: {a: {url: 'tcp://a:1', weight: 0}}", "at least one gate"),
        ("gates: {a: {url: 'tcp://a:1', weight: -1}}", "weight"),
        ("gates: {a: {url: 'tcp://a:1', wieght: 1}}", 'Did you mean "weight"'),
        ("gates:\n    a: tcp://a:1\n    7: tcp://b", 'scenario.yaml:5: "tcp://b": the URL needs a port'),
        ("gates: ['tcp://a:$port']", "only `launch` gives"),
        ("gates: ['tcp://a:1']\n  tls: {verify: false}", "`tls` has no effect"),
        (f"gates: {['tcp://a:1'] * 65}", "at most 64 gates"),
        (
            f"{URL}\n  source_addresses: [game.example]",
            'scenario.yaml:4: source_addresses: "game.example" is not',
        ),
        (f"{URL}\n  source_addresses: 10.0.0.9-10.0.0.1", "from a lower address"),
        (f"{URL}\n  source_addresses: 10.0.0.9-fd00::1", "of the same family"),
        (f"{URL}\n  source_addresses: 0.0.0.0", "cannot be a source"),
        (f"{URL}\n  source_addresses: fe80::1", "cannot be a source"),
        (f"{URL}\n  source_addresses: fd00::/64", "at most 65,536 addresses"),
        (f"{URL}\n  source_addresses: $vars.none", "not in `vars`"),
    ],
)
def test_a_mistake_is_told_once(shop, written, told):
    shop.change(URL, written)
    (error,) = shop.errors()
    assert told in error


def test_source_addresses_are_single_ones_ranges_and_blocks(shop, monkeypatch):
    monkeypatch.setenv("OURS", "10.0.2.1, fd00::1 - fd00::3")
    shop.change(URL, f"{URL}\n  source_addresses: [10.0.0.5, 10.0.1.0/29, 10.0.3.0/31, $env.OURS]")
    assert ranges(shop.load()) == [
        ("10.0.0.5", "10.0.0.5"),
        ("10.0.1.1", "10.0.1.6"),
        ("10.0.3.0", "10.0.3.1"),
        ("10.0.2.1", "10.0.2.1"),
        ("fd00::1", "fd00::3"),
    ]
    # A master that plays no robots need not have the variable.
    monkeypatch.delenv("OURS")
    (warning,) = shop.warnings()
    assert "OURS is not set" in warning


def test_the_example_of_the_manual_loads(shop):
    page = (ROOT / "docs/reference/gates.md").read_text(encoding="utf-8")
    shop.change(f"target:\n  {URL}\n", page.split("```yaml\n")[1].split("```")[0])
    assert (len(gates(shop.load())), len(ranges(shop.load()))) == (2, 3)

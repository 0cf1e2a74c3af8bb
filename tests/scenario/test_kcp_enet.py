"""Mistakes in `kcp` and `enet`, and their page of the manual."""

import re
import sys

import pytest
import yaml
from pydantic import TypeAdapter

from robots.files import InputError
from robots.scenario import load_scenario
from robots.wire.enet_spec import EnetSpec
from robots.wire.kcp_spec import KcpSpec
from tests.behaviour.rig import write_scenario
from tests.support import ROOT

KCP, ENET = "kcp://127.0.0.1:1", "enet://127.0.0.1:1"
ROWS = "[{id: 1, op: call, param: [attack], next: 0}]"
PAGE = (ROOT / "docs/reference/kcp-enet.md").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    """Loading imports neither library, so these tests need none."""
    names = {"kcp", "enet"}
    monkeypatch.setattr("robots.wire.extras.find_spec", lambda name: name if name in names else None)
    monkeypatch.setattr("robots.wire.extras._can_import", lambda name: True)
    return names


def mistakes(folder, target, host=None, rows=ROWS, **keys):
    try:
        load_scenario(write_scenario(folder, 1, rows, target=target, **keys), host=host)
    except InputError as error:
        return str(error)
    return ""


@pytest.mark.parametrize(
    ("target", "reason"),
    [
        ({"kcp": {"mtu": 500}}, "`kcp` has no effect: the URL is not kcp://"),
        ({"url": KCP, "enet": {"channel": 1}}, "`enet` has no effect"),
        ({"url": "kcp://127.0.0.1"}, "needs a port"),
        ({"url": KCP, "kcp": {"nodelay": True}}, 'Did you mean "no_delay"'),
        ({"url": KCP, "kcp": {"interval": 10}}, "from 10ms to 5s"),
        ({"url": KCP, "kcp": {"interval": "1ms"}}, "from 10ms to 5s"),
        ({"url": KCP, "kcp": {"receive_window": 32}}, "128"),
        ({"url": KCP, "kcp": {"conv": 2**32}}, "not a whole number of 32 bits"),
        ({"url": KCP, "kcp": {"conv": True}}, "not a whole number of 32 bits"),
        ({"url": KCP, "kcp": {"conv": "$vars.word"}}, '"abc" is not a whole number'),
        ({"url": KCP, "kcp": {"conv": "$ticket.conv"}}, 'nothing saves or keeps "ticket"'),
        ({"url": KCP, "kcp": {"after_handshake": True}}, "needs a `handshake`"),
        ({"url": KCP, "kcp": {"stream": True}, "protocol": {"fields": {"name": "op"}}}, "a length field"),
        ({"url": ENET, "enet": {"messages": {"atack": "unreliable"}}}, 'nothing sends "atack".*"attack"'),
        ({"url": ENET, "enet": {"messages": {"attack": "unrelaible"}}}, 'Did you mean "unreliable"'),
        ({"url": ENET, "enet": {"channels": 2, "messages": {"attack": {"channel": 2}}}}, "channels: 3"),
        ({"url": ENET, "enet": {"dead_after": "30s"}}, "from 1s to 5s"),
        ({"url": ENET, "enet": {"connect_data": "key"}}, "not a whole number"),
    ],
)
def test_a_mistake_is_found_at_load_with_its_line(tmp_path, target, reason):
    assert re.search(rf"scenario.yaml:\d+.*{reason}", mistakes(tmp_path, target, vars={"word": "abc"}))


def test_an_id_that_only_the_handshake_gives_needs_after_handshake(tmp_path):
    rows = ROWS.replace("[{", "[{id: hi, op: call, param: {name: hi, keep: hi}, next: 0}, {", 1)
    target = {"url": KCP, "handshake": "hi", "kcp": {"conv": "$hi.conv"}}
    assert "after_handshake: true" in mistakes(tmp_path, target, rows=rows)
    target["kcp"]["after_handshake"] = True
    assert mistakes(tmp_path, target, rows=rows) == ""


def test_streams_and_heartbeats_are_senders_too(tmp_path):
    keys = {"heartbeat": {"send": "ping"}, "enet": {"messages": {"ping": "unreliable", "move": "unreliable"}}}
    assert (
        mistakes(tmp_path, {"url": ENET, **keys}, robot={"streams": [{"send": "move", "every": "1s"}]}) == ""
    )


def test_host_may_name_another_scheme(tmp_path, installed):
    installed.clear()
    assert mistakes(tmp_path, {"url": KCP, "kcp": {"mtu": 500}}, host="tcp://127.0.0.1:1") == ""


@pytest.mark.parametrize("scheme", ["kcp", "enet"])
def test_a_missing_extra_gives_the_install_command(tmp_path, installed, scheme):
    installed.remove(scheme)
    url, command = f"{scheme}://127.0.0.1:1", f'pip install "sparring[{scheme}]"'
    assert command in mistakes(tmp_path, {"url": url})
    assert command in mistakes(tmp_path, {}, host=url)
    assert command in mistakes(tmp_path, {"url": "${vars.how}://127.0.0.1:1"}, vars={"how": scheme})
    rows = "[{id: 1, op: call, param: {name: match, keep: ticket}, next: 2}, "
    rows += "{id: 2, op: connect, param: [b], next: 0}]"
    assert command in mistakes(tmp_path, {}, rows=rows, connections={"b": {"url": "$ticket.url", scheme: {}}})


def test_loading_imports_neither_library(tmp_path, monkeypatch):
    """`kcp` imports `ssl`, which Locust must patch first."""
    monkeypatch.setitem(sys.modules, "kcp", None)
    monkeypatch.setitem(sys.modules, "enet", None)
    assert mistakes(tmp_path, {"url": KCP}) == mistakes(tmp_path, {"url": ENET}) == ""


@pytest.mark.parametrize(("heading", "model"), [("KCP", KcpSpec), ("ENet", EnetSpec)])
def test_the_table_of_keys_is_its_model(heading, model):
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n#")[0]
    rows = [
        line.strip("| ").split(" | ")
        for line in re.sub(r"\| \|", "|  |", section).splitlines()
        if line[:3] == "| `"
    ]
    assert [(key, meaning) for key, _, meaning in rows] == [
        (f"`{name}`", field.description) for name, field in model.model_fields.items()
    ]
    for (_, default, _), field in zip(rows, model.model_fields.values(), strict=True):
        if default:
            written = TypeAdapter(field.rebuild_annotation()).validate_python(
                yaml.safe_load(default.strip("`"))
            )
            assert written == field.default
        else:
            assert not field.get_default(call_default_factory=True)

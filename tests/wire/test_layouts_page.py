"""The page on packed bodies: its tables match the code, and its Minecraft example plays on a socket."""

import re
import struct

import jsonschema
import pytest
import yaml

from robots.scenario.schema import scenario_schema
from robots.wire.layout_spec import TYPE_NAMES, Condition, LayoutField
from tests.support import ROOT, sparring
from tests.wire.helpers import protocol
from tests.wire.servers import tcp_server

PAGE = (ROOT / "docs/reference/layouts.md").read_text(encoding="utf-8")
*TARGETS, ROWS = re.findall(r"```yaml\n(.*?)```", PAGE, re.S)


def names_in_table(after):
    table = re.search(r"^\|---.*\n((?:\|.*\n)+)", PAGE[PAGE.index(after) :], re.M)[1]
    return {name for row in table.splitlines() for name in re.findall(r"`(\w+)", row.split("|")[1])}


def scenario(target, port=1):
    return {
        "name": "page",
        "target": {"url": f"tcp://127.0.0.1:{port}", **yaml.safe_load(target)},
        "tables": ["rows.yaml"],
        "robots": {"player": {"login": 1, "rounds": 2, "interval": 0, "states": {"walk": {"path": 10}}}},
        "load": {"users": 2},
    }


def test_the_tables_match_the_code():
    assert names_in_table("## Keys of a field") == set(LayoutField.model_fields)
    assert names_in_table("Key of `when`") == set(Condition.model_fields)
    assert {name for name in TYPE_NAMES if name[-2:] not in ("le", "be")} <= names_in_table("## Types")
    assert names_in_table("## Types") <= set(TYPE_NAMES)


def test_each_snippet_loads_and_fits_the_schema_for_editors():
    validator = jsonschema.Draft202012Validator(scenario_schema())
    for target in TARGETS:
        assert protocol(**yaml.safe_load(target)["protocol"]).warnings == ()
        validator.validate(scenario(target))
        assert not validator.is_valid(scenario(target.replace("count:", "cont:")))


def minecraft(heard, read, write):
    """Every length and id here is under 128, so each varint is one byte."""

    def take():
        heard.append(read(read(1)[0]))

    def frames(*packets):
        write(b"".join(bytes([len(packet)]) + packet for packet in packets))

    take()
    take()
    frames(b"\x02" + bytes(16) + b"\x03bot\0\0")
    take()
    frames(b"\x07registry", b"\x0e\x01\x02mc\x04core\x011")
    take()
    # One id means a keep-alive before `finish`, and something else right after it.
    frames(b"\x04" + struct.pack(">q", -5), b"\x03", b"\x04?")
    take()
    take()
    teleport = b"\x40" + struct.pack(">dddffB", 1, 64, -3.5, 0, 0, 0) + b"\xf9\xff\xff\xff\x0f"
    frames(b"\x26" + struct.pack(">q", 6), teleport)
    while True:
        take()


@pytest.mark.slow
def test_robots_log_in_to_minecraft_and_move_with_no_code(tmp_path):
    clients = []

    def talk(read, write):
        clients.append(heard := [])
        minecraft(heard, read, write)

    with tcp_server(talk) as port:
        (tmp_path / "rows.yaml").write_text(ROWS)
        (tmp_path / "scenario.yaml").write_text(yaml.safe_dump(scenario(TARGETS[-1], port), sort_keys=False))
        finished = sparring("run", tmp_path, out=tmp_path / "out")
    assert finished.code == 0, finished.output
    move = b"\x1a" + struct.pack(">ddd?", 8.5, 64, -3.5, True)
    assert sorted(filter(None, clients)) == [
        [
            b"\x00\xff\x05\x09localhost\x63\xdd\x02",
            b"\x00\x04bot%d" % index + bytes(16),
            b"\x03",
            b"\x07\x01\x02mc\x04core\x011",
            b"\x04" + struct.pack(">q", -5),
            b"\x03",
            b"\x18" + struct.pack(">q", 6),
            b"\x00\xf9\xff\xff\xff\x0f",
            move,
            move,
        ]
        for index in (0, 1)
    ]

import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest

from robots.cli import COMMANDS, main
from robots.files import load_yaml
from robots.scenario import load_scenario
from robots.scenario.schema import scenario_schema
from tests.server.harness import running_server
from tests.support import ROOT, sparring


@pytest.fixture
def cli(shop, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as caught:
            main(arguments)
        return caught.value.code, *capsys.readouterr()

    return run


def test_check_passes_with_warnings_and_fails_with_mistakes(cli, shop):
    shop.add("- {id: 40, op: next}", "shop.yaml")
    code, out, err = cli("check", "scenario.yaml")
    assert (code, out) == (0, "shop: OK. 1 robot type, 2 states, 7 rows, 1 threshold, 1 warning.\n")
    assert err.startswith("shop.yaml:7: warning: ")
    shop.change("- {id: 40, op: next}", "")
    shop.change("op: think", 'op: "th\\eink"')
    assert cli("check", ".") == (
        2,
        "",
        'shop.yaml:6: row "30": there is no op "th\\x1bink". Did you mean "think"?\n',
    )


def test_a_fault_of_our_own_exits_with_4(cli, monkeypatch):
    monkeypatch.setattr("robots.scenario.load_scenario", lambda *_, **__: 1 / 0)
    code, _, err = cli("check")
    assert code == 4
    assert "ZeroDivisionError" in err


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(cli, command):
    code, out, _ = cli(command, "--help")
    assert code == 0
    assert out.startswith(f"Usage: sparring {command} ")


def test_version_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-Ximporttime", "-m", "robots", "--version"], capture_output=True, text=True
    )
    assert done.stdout.startswith("sparring 0.")
    assert not {"pydantic", "locust", "numpy"} & set(done.stderr.split())


def test_a_name_that_the_terminal_cannot_show_is_escaped(shop):
    shop.change("name: shop\n", "name: 商店\n")
    done = sparring("check", "scenario.yaml", env={**os.environ, "PYTHONIOENCODING": "cp1252"})
    assert (done.code, done.stdout.partition(":")[0]) == (0, "\\u5546\\u5e97")


@pytest.mark.parametrize("command", ["check {}", "graph {}", "audit {}", "report {}", "compare {0} {0}"])
def test_a_path_that_the_system_refuses_is_bad_input(cli, command):
    code, _, err = cli(*command.format("x" * 300).split())
    assert (code, "cannot be read" in err) == (2, True), err


def test_graph_draws_a_scenario(cli):
    code, out, _ = cli("graph", "scenario.yaml")
    assert code == 0
    assert out.startswith("flowchart")
    assert all(word in out for word in ("shopper", "browse", "call shop.buy", "if true"))
    assert cli("graph", "scenario.yaml", "--out", "shop.svg")[0] == 0
    assert "call shop.buy" in "".join(ElementTree.parse("shop.svg").getroot().itertext())
    assert cli("graph", "scenario.yaml", "--out", "no/such/folder.md")[0] == 2
    assert cli("graph", "scenario.yaml", "--out", ".")[0] == 2


def test_graph_draws_a_behaviour_tree(cli, shop):
    shop.write("trees.yaml", "trees: {guard: {selector: [flee, patrol]}}")
    code, out, _ = cli("graph", "trees.yaml")
    assert (code, out.count("-->")) == (0, 3)
    assert all(word in out for word in ("guard", "selector", "flee", "patrol"))


@pytest.mark.parametrize("template", ["embedded", "protobuf", "websocket", "realtime"])
def test_a_new_project_passes_check_and_its_schemas(cli, template):
    assert cli("init", "new/game", "--template", template)[0] == 0
    code, _, err = cli("check", "new/game")
    assert (code, err) == (0, "")
    for name in ("scenario.yaml", "paths.yaml"):
        file = Path("new/game", name)
        schema = file.with_name(file.read_text().splitlines()[0].partition("$schema=")[2])
        jsonschema.validate(load_yaml(file).data, json.loads(schema.read_text()))


def test_the_schema_takes_every_shipped_scenario_and_refuses_a_slip():
    validator = jsonschema.Draft202012Validator(scenario_schema())
    files = [*ROOT.glob("paths/*.yaml"), *ROOT.glob("examples/*/scenario.yaml")]
    for file in files:
        validator.validate(load_yaml(file).data)
    assert not validator.is_valid({**load_yaml(load_scenario().path).data, "load": {"user": 1}})


def test_init_never_overwrites(cli):
    before = {file: file.read_bytes() for file in Path().iterdir()}
    code, _, err = cli("init")
    assert code == 2
    assert err.startswith("scenario.yaml: exists already")
    assert {file: file.read_bytes() for file in Path().iterdir()} == before


def test_the_embedded_project_runs_and_passes(cli):
    cli("init", "game")
    done = sparring("run", "game/scenario.yaml", "-t", "3s", "--seed", 1, out=Path("out"))
    assert (done.code, done.summary["errors"]) == (0, []), done.output
    assert {"login", "bag.list", "hero.upgrade"} <= done.summary["requests"].keys()


def test_the_websocket_project_plays_the_embedded_server(cli):
    cli("init", "game", "--template", "websocket")
    with running_server() as server:
        done = sparring(
            "run", "game", "--host", f"127.0.0.1:{server.port}", "-t", "3s", "--seed", 1, out=Path("out")
        )
    assert (done.code, done.summary["errors"]) == (0, []), done.output
    assert {"login", "bag.list", "hero.list"} <= done.summary["requests"].keys()


def test_an_extra_that_cannot_be_imported_gives_the_install_command(tmp_path):
    (tmp_path / "kcp.py").write_text("raise ImportError('built for another Python')")
    flags = ["starter:realtime", "--set", "transport=kcp"]
    done = sparring("check", *flags, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert (done.code, 'pip install "sparring[kcp]"' in done.output) == (2, True)

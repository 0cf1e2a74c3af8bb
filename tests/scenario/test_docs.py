import re
import shlex

import pytest
import yaml
from pydantic import TypeAdapter

from robots.cli import main
from robots.scenario import gate_spec, realtime_spec, spec
from tests.support import ROOT

PAGE = (ROOT / "docs/reference/scenario.md").read_text(encoding="utf-8")
SCENARIO, *SNIPPETS = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)
TABLE = SNIPPETS.pop(0)
ACCOUNTS, SHEET = re.findall(r"```csv\n(.*?)```", PAGE, re.DOTALL)
MODELS = {
    "Top-level keys": spec.ScenarioSpec,
    "`target` and `connections`": spec.TargetSpec,
    "`gates`": gate_spec.GateSpec,
    "`heartbeat`": spec.HeartbeatSpec,
    "`reconnect`": spec.ReconnectSpec,
    "`robots`": spec.RobotSpec,
    "`states`": spec.StateSpec,
    "`streams`": realtime_spec.StreamSpec,
    "`sequence`": realtime_spec.SequenceSpec,
    "`party`": spec.PartySpec,
    "`pushes`": spec.PushSpec,
    "`accounts`": spec.AccountsSpec,
    "Path tables": spec.RowSpec,
}


def table_under(heading):
    section = PAGE.split(f"## {heading}\n")[1].split("\n#")[0]
    rows = [line.strip("|").split("|") for line in section.splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in row] for row in rows[2:]]


@pytest.fixture
def shop(shop, monkeypatch):
    monkeypatch.setenv("BOT_PASSWORD", "hunter2")
    for name, text in {
        "scenario.yaml": SCENARIO,
        "shop.yaml": TABLE,
        "shop.csv": SHEET,
        "accounts.csv": ACCOUNTS,
    }.items():
        shop.write(name, text)
    return shop


@pytest.mark.parametrize("heading", MODELS)
def test_each_table_of_keys_is_its_model(heading):
    fields = {field.alias or name: field for name, field in MODELS[heading].model_fields.items()}
    rows = table_under(heading)
    assert [(key, meaning) for key, _, meaning in rows] == [
        (f"`{key}`", fields[key].description) for key in fields
    ]
    for (_, default, _), field in zip(rows, fields.values(), strict=True):
        assert (default == "required") == field.is_required()
        if default.startswith("`"):
            adapter = TypeAdapter(field.rebuild_annotation())
            assert adapter.validate_python(yaml.safe_load(default.strip("`"))) == field.default


def test_the_example_is_sound_as_yaml_and_as_a_sheet(shop):
    assert shop.warnings() == []
    assert shop.load("tables=shop.csv").fingerprint == shop.load().fingerprint


@pytest.mark.parametrize("snippet", SNIPPETS)
def test_each_snippet_fits_the_example(shop, snippet):
    shop.write("scenario.yaml", yaml.safe_dump(yaml.safe_load(SCENARIO) | yaml.safe_load(snippet)))
    assert [warning for warning in shop.warnings() if "accounts for 50 robots" not in warning] == []


COMMANDS = [row[0].strip("`") for row in table_under("Commands")]
COMMANDS += [
    f"sparring check scenario.yaml {row[0].strip('`')}" for row in table_under("Changes for one run")
]


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_works(shop, command):
    with pytest.raises(SystemExit) as caught:
        main(shlex.split(command)[1:])
    assert caught.value.code == 0


def test_the_messages_are_real(shop):
    shop.change("weight: 3", "wieght: 3")
    shop.change("next: 22", "next: 222")
    assert "```text\n{}\n```".format("\n".join(shop.errors())) in PAGE

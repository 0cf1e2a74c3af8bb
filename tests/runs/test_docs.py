"""The pages on load, plain Locust and workers against the code."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
import typer
import yaml

from robots.cli import build_app
from robots.scenario import load_scenario
from robots.scenario.arrivals_spec import ArrivalsSpec
from robots.scenario.load_spec import CapacitySpec, LaunchSpec, LoadSpec, MetricsSpec, Storm
from tests.ai.manual import page
from tests.runs.helpers import write_scenario
from tests.support import ROOT, SPARRING

LOAD, ARRIVALS, DISTRIBUTED = (page(f"reference/{name}.md") for name in ("load", "arrivals", "distributed"))
GUIDES = "".join(page(f"guides/{name}.md") for name in ("load", "launch-day", "locust", "distributed"))
PROGRAMS = {"sparring": SPARRING, "locust": [sys.executable, "-m", "locust"]}


def blocks(language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", GUIDES + LOAD + DISTRIBUTED, re.S | re.M)
    return [text for tag, text in found if tag == language]


def key_table(heading):
    """The keys and defaults of the first table of keys after a heading."""
    table = re.search(r"\| Key.*?\n\n", (LOAD + ARRIVALS).partition(f"# {heading}\n")[2], re.S)[0]
    return dict(re.findall(r"^\| `(\w+)` \| ?(.*?) ?\|", table, re.M))


@pytest.mark.parametrize(
    ("heading", "spec", "required"),
    [
        ("`load`", LoadSpec, {}),
        ("`load.arrivals`", ArrivalsSpec, {"rate": 1}),
        ("Reconnect storms", Storm, {"at": 1}),
        ("Capacity", CapacitySpec, {}),
        ("Launching the server", LaunchSpec, {"command": ["server"]}),
        ("`target.metrics`", MetricsSpec, {"url": "http://server/metrics"}),
    ],
)
def test_tables_list_every_key_with_its_default(heading, spec, required):
    table = key_table(heading)
    assert set(table) == set(spec.model_fields)
    # The default duration depends on the robots, so the schedule supplies it.
    stated = {key: default for key, default in table.items() if default and key != "duration"}
    assert spec(**required, **stated).model_dump() == spec(**required).model_dump()


def test_the_flag_tables_list_every_flag_of_run():
    command = typer.main.get_command(build_app("run")).commands["run"]
    flags = {flag for option in command.params for flag in option.opts if flag.startswith("--")}
    assert set(re.findall(r"^\| `(--[\w-]+)", LOAD + DISTRIBUTED, re.M)) == flags


@pytest.mark.parametrize("snippet", blocks("yaml"), ids=lambda text: text.split(":")[0])
def test_yaml_snippets_load(tmp_path, snippet):
    load_scenario(write_scenario(tmp_path, **yaml.safe_load(snippet)))


@pytest.mark.parametrize("line", blocks(""), ids=["master", "worker"])
def test_commands_for_other_machines_parse(line):
    _, name, *arguments = shlex.split(line)
    command = typer.main.get_command(build_app(name)).commands[name]
    assert command.make_context(name, [*arguments]).params["master" if "--master" in arguments else "worker"]


@pytest.mark.slow
@pytest.mark.parametrize("line", blocks("sh"), ids=str.strip)
def test_commands_pass(tmp_path, line):
    shutil.copy(ROOT / "locustfile.py", tmp_path)
    program, *arguments = shlex.split(line)
    done = subprocess.run([*PROGRAMS[program], *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "PASS" in done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("source", blocks("python"), ids=["plain", "mixed"])
def test_locustfiles_offer_robots(tmp_path, source):
    (tmp_path / "locustfile.py").write_text(source)
    listed = subprocess.run([*PROGRAMS["locust"], "--list"], cwd=tmp_path, capture_output=True, text=True)
    assert "RobotUser" in listed.stdout, listed.stderr

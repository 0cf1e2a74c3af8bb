import csv
import os
import re
import shlex
import subprocess
import sys
import typing
from pathlib import Path

import pytest
import yaml

from robots.metrics.plan import Check
from robots.reports.summary import summary
from robots.scenario.load_spec import MetricsSpec
from robots.verdict.soak_spec import SoakSpec
from robots.verdict.thresholds import parse_threshold
from tests.results.runs import Play
from tests.support import ROOT, sparring

RESULTS, SOAK = (
    "".join((ROOT / "docs" / kind / name).read_text(encoding="utf-8") for kind in ("guides", "reference"))
    for name in ("results.md", "soak.md")
)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def first_column(page, heading):
    """The names in code spans in the first column of the table under a heading."""
    section = page.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return {name for cell in re.findall(r"^\|(.*?)\|", section, re.M) for name in re.findall("`(.*?)`", cell)}


def test_the_reference_tables_match_the_code(tmp_path):
    result = Play(tmp_path).steady(1).finish()
    assert first_column(RESULTS, "summary.json") == set(summary(result))
    assert first_column(RESULTS, "The run folder") == {file.name for file in tmp_path.iterdir()} | {
        "server.log"
    }
    assert first_column(SOAK, "Settings") == set(SoakSpec.model_fields)
    assert first_column(SOAK, "Checks") == set(typing.get_args(Check))


def test_the_yaml_snippets_load():
    thresholds, soak = (yaml.safe_load(blocks(page, "yaml")[0]) for page in (RESULTS, SOAK))
    scopes = {
        parse_threshold(key, text).scope for key, texts in thresholds["thresholds"].items() for text in texts
    }
    assert scopes == {"all", "each", "request", "timer", "counter", "rate"}
    assert SoakSpec(**soak["soak"]).limits(3600).memory.amount == 50 * 2**20
    assert MetricsSpec(**soak["target"]["metrics"]).sessions == "game_sessions"


def test_the_commands_on_the_results_page_run(tmp_path):
    for day in ("monday", "tuesday"):
        Play(tmp_path / "runs" / day).steady(2).finish()
    commands = "".join(blocks(RESULTS, "sh")).splitlines()
    assert [sparring(*shlex.split(command)[1:], cwd=tmp_path).code for command in commands] == [0, 0, 0]


def test_the_first_soak_is_the_one_that_the_readme_shows_and_its_test_plays():
    assert blocks(SOAK, "sh")[0] in blocks((ROOT / "README.md").read_text(encoding="utf-8"), "sh")


@pytest.mark.long
def test_the_nightly_script_holds_each_night_to_the_last_that_passed(tmp_path):
    command = blocks(SOAK, "sh")[1].strip()
    workflow = yaml.safe_load((ROOT / "examples/nightly/nightly.yml").read_text())
    assert command in [step.get("run") for step in workflow["jobs"]["soak"]["steps"]]
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def night(*more):
        # Five seconds are too few for the leak checks, which the starter requires.
        arguments = [*shlex.split(command), "-t", "5s", "--set", "soak.require=[]", "--seed", "1", *more]
        return subprocess.run(arguments, cwd=tmp_path, env=env, capture_output=True, text=True)

    first, second = night(), night("--set", "fault=latency_drift=2400")
    assert (first.returncode, second.returncode) == (0, 1), first.stdout + second.stdout
    assert re.search("Regression in all requests: .*p50", second.stdout)
    rows = list(csv.DictReader((tmp_path / "nights/trend.csv").read_text().splitlines()))
    assert [row["verdict"] for row in rows] == ["pass", "fail"]
    assert (tmp_path / "nights/baseline").read_text().strip() == rows[0]["run"]
    (tmp_path / "nights" / rows[0]["run"]).rename(tmp_path / "pruned")
    third = night()
    assert (third.returncode, "is gone" in third.stderr) == (0, True), third.stdout + third.stderr


def test_the_thresholds_on_their_reference_page_can_be_read():
    page = (ROOT / "docs/reference/thresholds.md").read_text(encoding="utf-8")
    written = [yaml.safe_load(block)["thresholds"] for block in blocks(page, "yaml")]
    limits = [parse_threshold(key, text) for each in written for key, texts in each.items() for text in texts]
    assert {limit.scope for limit in limits} == {"push", "traffic"}

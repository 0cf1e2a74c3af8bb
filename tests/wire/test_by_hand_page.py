"""docs/guides/by-hand.md, followed from top to bottom as a reader would."""

import json
import re
import shlex

import pytest
import yaml

from tests.server.harness import running_server
from tests.support import ROOT, sparring

PAGE = (ROOT / "docs/guides/by-hand.md").read_text(encoding="utf-8")


def edit(project, snippet):
    """A list is the path table; a mapping replaces those keys of the scenario."""
    content = yaml.safe_load(snippet)
    if isinstance(content, list):
        (project / "paths.yaml").write_text(snippet)
    else:
        scenario = project / "scenario.yaml"
        scenario.write_text(yaml.safe_dump({**yaml.safe_load(scenario.read_text()), **content}))


@pytest.mark.slow
def test_the_guide_leads_to_a_passing_run(tmp_path):
    (_, stand_in), *blocks = re.findall(r"```(\w+)\n(.*?)```", PAGE, re.S)
    assert stand_in == "sparring-server serve --port 7000\n"
    with running_server() as server:
        for language, text in blocks:
            if language == "yaml":
                edit(tmp_path / "my-game", text.replace(":7000", f":{server.port}"))
            elif language == "sh":
                for command in text.splitlines():
                    done = sparring(*shlex.split(command)[1:], cwd=tmp_path)
                    assert done.code == 0, done.output
            else:
                mistake = "target.protocol.header=[{field: length, type: u32le}]"
                traced = sparring("trace", "my-game", "--set", mistake, cwd=tmp_path)
                for line in text.splitlines():
                    assert line.removesuffix("...") in traced.stdout
    summary = json.loads((tmp_path / "first-run" / "summary.json").read_text())
    assert (summary["verdict"], summary["requests"]["login"]["count"]) == ("pass", 10)
    assert {"report.html", "junit.xml"} <= {path.name for path in (tmp_path / "first-run").iterdir()}

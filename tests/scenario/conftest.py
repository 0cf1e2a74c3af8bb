from pathlib import Path
from textwrap import dedent

import pytest

from robots.files import InputError
from robots.scenario import load_scenario

SCENARIO = """\
name: shop
target:
  url: tcp://127.0.0.1:7000
  protocol:
    header: [{field: length, type: u32be}]
    fields: {name: op, seq: seq, error: err}
tables: [shop.yaml]
robots:
  shopper:
    login: 1
    states:
      browse: {weight: 3, path: 10}
      buy: {path: [20, 30], next: browse}
load: {users: 2}
thresholds:
  shop.buy: [p95 < 50ms]
"""
TABLE = """\
- {id: 1, op: call, param: {name: login, body: {account: "bot-${robot.index}"}, keep: me}, next: 0}
- {id: 10, op: call, param: [shop.list], next: 0}
- {id: 20, op: check, param: [0, think_byval, [30]], next: 21}
- {id: 21, op: call, param: {name: shop.buy, body: {item: 7, token: $me.token}}, next: 22}
- {id: 22, op: expect, param: {name: bag.changed, where: {item: 7}, timeout: 2s}, next: 0}
- {id: 30, op: think, param: [1s..3s], next: 21}
"""


class Shop:
    """A small valid project in the working folder, for a test to change."""

    scenario = Path("scenario.yaml")

    def __init__(self):
        self.write("scenario.yaml", SCENARIO)
        self.write("shop.yaml", TABLE)

    def write(self, name, text):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(dedent(text), encoding="utf-8")

    def add(self, text, name="scenario.yaml"):
        self.write(name, Path(name).read_text(encoding="utf-8") + dedent(text) + "\n")

    def change(self, old, new):
        (file,) = (name for name in ("scenario.yaml", "shop.yaml") if old in Path(name).read_text("utf-8"))
        self.write(file, Path(file).read_text("utf-8").replace(old, new, 1))

    def load(self, *settings, host=None):
        return load_scenario(self.scenario, settings=settings, host=host)

    def errors(self, *settings, host=None):
        with pytest.raises(InputError) as caught:
            self.load(*settings, host=host)
        return [str(problem) for problem in caught.value.problems if not problem.is_warning]

    def warnings(self):
        return list(map(str, self.load().warnings))


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Shop()

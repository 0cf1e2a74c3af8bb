from random import Random
from textwrap import dedent

import pytest

from robots.ai import load_rules, load_trees
from tests.ai.guard import Guard, leaves


@pytest.fixture
def write(tmp_path):
    def write(text):
        path = tmp_path / "brain.yaml"
        path.write_text(dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write


@pytest.fixture
def guard():
    return Guard()


@pytest.fixture
def tree(write):
    return lambda node: load_trees(write(f"trees:\n  main: {node}"), leaves)["main"]


@pytest.fixture
def mind(tree, guard):
    return lambda node: tree(node).start(guard, Random(1))


@pytest.fixture
def agent(write, guard):
    def agent(*rules):
        text = "rules:\n" + "".join(f"  - {{{rule}}}\n" for rule in rules)
        return load_rules(write(text), leaves, events=("hit", "healed")).start(guard, Random(1))

    return agent

from pathlib import Path
from types import SimpleNamespace

import pytest

from robots import on_push, op
from robots.behaviour import Plugins, bind_row, row_id
from robots.files import Location


@op
def shop(robot, item: int, note: str | None = None):
    pass


def bind(name, param):
    plugins = Plugins.from_modules([SimpleNamespace(shop=shop)])
    return bind_row("1", name, param, "0", None, Location("rows.yaml", 1), plugins, Path())


@pytest.mark.parametrize(
    ("name", "param", "words"),
    [
        ("cal", ["x"], 'Did you mean "call"?'),
        ("call", {"name": "x", "bdy": {}}, 'Did you mean "body"?'),
        ("call", None, "missing a required argument: 'name'"),
        ("call", {"name": "x", "timeout": "soon"}, "soon"),
        ("call", {"name": "x", "timeout": 0}, "longer than 0"),
        ("call", {"name": "x", "keep": "robot"}, "reserved"),
        ("call", {"name": "x", "save": "$x"}, "cannot name a value"),
        ("call", {"name": "x", "body": {"a": "${1 + 1}"}}, "Nothing is calculated"),
        ("call", {"name": "x", "body": {"a": "$robot.indx"}}, 'Did you mean "index"?'),
        ("check", [0, "think_byval", [130]], "from 0 to 100"),
        ("check", [0, "at_leest", [1, 2]], 'Did you mean "at_least"?'),
        ("check", [0, "equals", [1]], "missing a required argument"),
        ("check", [0, ">=", [1, 2]], 'Did you mean "at_least"?'),
        ("expect", {"name": "x", "where": {"a": {"atleast": 3}}}, 'Did you mean "at_least"?'),
        ("call", ["shop.list，x"], "plain commas"),
        ("call", {"name:x": None}, "space after the colon"),
        ("branch", {1: 0, 2: 0}, "all weights are 0"),
        ("branch", {1: -1}, "from 0 up"),
        ("think", ["fast"], "fast"),
        ("expect", {"name": "x", "since": "ever"}, "since is one of"),
        ("pick", {"from": [1]}, "save or keep"),
        ("http", ["example.test/login"], "must start with"),
        ("shop", ["seven"], '"item" must be a whole number'),
        ("shop", [1, "a", 3], "too many"),
    ],
)
def test_a_mistake_is_found_at_load(name, param, words):
    with pytest.raises(ValueError) as caught:
        bind(name, param)
    assert words in str(caught.value)


@pytest.mark.parametrize("name", ["shop", "path_shop", " Shop "])
def test_spellings_of_an_op(name):
    assert bind(name, {"item": "$picked.id", "note": None}).op == "shop"


@pytest.mark.parametrize(
    ("given", "id"), [(10, "10"), (10.0, "10"), (" 10.0", "10"), (1.5, "1.5"), ("购买", "购买")]
)
def test_spellings_of_an_id(given, id):
    assert row_id(given) == id


def test_a_function_that_would_never_run_is_refused():
    @op
    async def later(robot):
        pass

    @on_push("x")
    def deaf(robot):
        pass

    for function, words in ((later, "never run"), (deaf, r"\(robot, body\)")):
        with pytest.raises(ValueError, match=words):
            Plugins.from_modules([SimpleNamespace(function=function)])


@pytest.mark.parametrize(
    ("body", "doubts"),
    [
        ({"item:7": None}, 1),
        ({"text": "hi $me.token"}, 1),
        ({"text": "$$me.token, ${me.id}, $5.00", "a": None}, 0),
    ],
)
def test_a_likely_slip_is_doubted(body, doubts):
    assert len(bind("call", {"name": "x", "body": body}).facts.doubts) == doubts

"""The pages on ops and plug-ins against the code."""

import inspect
import re

from robots import Robot
from robots.behaviour.compile.conditions import BUILT_IN_NAMES
from robots.behaviour.ops import BUILT_IN
from tests.support import ROOT

PAGES = ("reference/ops.md", "reference/plugins.md", "guides/plugins.md")
TEXT = "\n".join((ROOT / "docs" / name).read_text(encoding="utf-8") for name in PAGES)


def table(heading):
    lines = TEXT[TEXT.index(f"| {heading} |") :].split("\n\n")[0].splitlines()[2:]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def names(heading):
    return {name for row in table(heading) for name in re.findall(r"`(\w+)`", row[0])}


def test_every_op_is_listed_with_its_parameters_in_order():
    listed = {row[0].strip("`"): row[1] for row in table("Op")}
    assert listed == {
        name: ", ".join(parameter.rstrip("_") for parameter in list(inspect.signature(build).parameters)[1:])
        for name, build in BUILT_IN.items()
    }


def test_every_condition_and_robot_member_is_listed():
    assert names("Condition") == set(BUILT_IN_NAMES)
    assert names("A `Robot` has") == {name for name in dir(Robot) if not name.startswith("_")} - {"runtime"}


def test_the_examples_play(play, server):
    items = [{"id": 7, "price": 50}, {"id": 8, "price": 500}]
    server.on["shop.list"] = lambda client, request: client.reply(request, items=items)
    server.on["shop.buy"] = lambda client, request: (
        client.push("bag.changed", item=request["item"]),
        client.reply(request),
    )
    rows, python = (re.search(rf"```{kind}\n(.*?)```", TEXT, re.S)[1] for kind in ("yaml", "python"))
    states = {"bargain": {}, "browse": {"path": 9, "when": {"owns": [7]}}}
    game = play(rows + "- {id: 9, op: buy_cheapest}", python=python, robot={"rounds": 20, "states": states})
    assert game.errors == {}
    assert game.totals.states["bot"].keys() == {"bargain", "browse"}
    assert {message["item"] for message in server.received if message["op"] == "shop.buy"} == {7}

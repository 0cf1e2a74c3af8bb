"""The tables of docs/game/game.md, against the code."""

import inspect
import json
import re

import msgspec
import yaml

from server_stub.cli import serve
from server_stub.lobby import LOBBY_ROUTES
from server_stub.net.handlers import ROUTES
from server_stub.service.faults import FAULTS
from tests.server.harness import frame
from tests.support import ROOT

PAGE = (ROOT / "docs/game/game.md").read_text(encoding="utf-8")
FOLDERS = ("lobby", "net", "service", "store")
SOURCE = "".join(file.read_text() for name in FOLDERS for file in (ROOT / "server_stub" / name).glob("*.py"))


def table(heading):
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    rows = [line for line in section.splitlines() if line.startswith("| `")]
    return [[cell.strip() for cell in row.strip("|").split("|")] for row in rows]


def names(cell):
    return re.findall(r"`([^`]+)`", cell)


def first_column(heading):
    return {name for row in table(heading) for name in names(row[0])}


def test_flags():
    defaults = {name: each.default for name, each in inspect.signature(serve.command).parameters.items()}
    assert {names(flag)[0]: default for flag, default, _ in table("Flags")} == {
        f"--{name.replace('_', '-')}": "" if value is None or value is False else str(value)
        for name, value in defaults.items()
    }


def test_requests():
    assert {names(request)[0]: names(fields) for request, fields, _ in table("Requests")} == {
        name: [
            field.name + ("" if field.required else "?") for field in msgspec.structs.fields(route.request)
        ]
        for name, route in (ROUTES | LOBBY_ROUTES).items()
    }


def test_error_codes():
    raised = set(re.findall(r'(?:Refused\(\s*|look_up\(.*, |"err": )"(\w+)"', SOURCE))
    assert raised <= first_column("Error codes")
    assert all(f'"{code}"' in SOURCE for code in first_column("Error codes"))


def test_kick_reasons():
    assert first_column("Bad clients") == set(re.findall(r'(?:BadClient\(|kick\(|kicks\[)"(\w+)"', SOURCE))


def test_metrics():
    documented = {name.removesuffix("_total") for name in first_column("Metrics")}
    assert documented == set(re.findall(r'"(game_\w+)"', SOURCE))


def test_faults():
    assert {names(name)[0]: (float(rate), unit) for name, rate, unit, _ in table("Faults")} == {
        name: (fault.default, fault.unit) for name, fault in FAULTS.items()
    }


def test_starter_scenarios():
    assert {names(name)[0]: names(values) for name, _, values in table("Starter scenarios")} == {
        file.stem: list(yaml.safe_load(file.read_text())["vars"]) for file in (ROOT / "paths").glob("*.yaml")
    }


def test_the_exchange_on_the_wire(server):
    request, *answers = map(json.loads, PAGE.split("```json\n")[1].split("```")[0].splitlines())
    client = server.login()
    client.socket.sendall(frame(request))
    assert [client.read(), client.read()] == answers

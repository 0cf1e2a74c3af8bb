import csv
import json
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from robots.ladder import Ladder
from robots.system.children import is_running
from tests.support import ROOT, SPARRING, wait_until

EXAMPLES = ROOT / "examples" / "tuning"
DUEL = f"{EXAMPLES / 'duel.py'}:play"
SMALL = ("--battles", 300, "--workers", 1, "--out", "out")


def program(body):
    """A command whose `body` runs for each `request`."""
    Path("game.py").write_text(
        f"import json, os, sys, time\nfor line in sys.stdin:\n    request = json.loads(line)\n    {body}\n"
    )
    return shlex.join([sys.executable, "game.py"])


def test_the_worker_count_changes_no_byte_of_the_table(sparring):
    for workers in (1, 3):
        code, output = sparring("tune", DUEL, "--battles", 1000, "--workers", workers, "--out", workers)
        assert code == 0, output
    assert Path("1/levels.json").read_bytes() == Path("3/levels.json").read_bytes()
    assert "close games: 201 of 1,000 battles" in output
    with Path("1/levels.csv").open() as sheet:
        multipliers = tuple(float(row["multiplier"]) for row in csv.DictReader(sheet))
    assert multipliers == Ladder.from_file("1/levels.json").values


def test_presets_and_contexts_reach_a_python_game_and_a_refit_needs_no_game(sparring):
    Path("game.py").write_text(
        "from random import Random\n"
        "def play(preset, player, seed, context):\n"
        "    odds = {'easy': 6, '=hard': 0.6}[preset] * {'first': 2, 'second': 0.5}[context]\n"
        "    return 'win' if Random(seed).random() < odds / (1 + odds) else 'loss'\n"
    )
    knob = ("--values", "easy, =hard", "--contexts", "first,second", "--players", "all")
    code, output = sparring("tune", "game.py:play", *knob, *SMALL)
    assert (code, '"first" is' in output, "2 of the 2 levels are distinct" in output) == (0, True, True)
    assert "2,'=hard," in Path("out/levels.csv").read_text()
    assert sparring("tune", "game.py:play", "--refit", "out", "--battles", 500)[0] == 0
    Path("game.py").unlink()
    assert sparring("tune", "--refit", "out", "--target", "50%", "--out", "even")[0] == 0
    tables = [json.loads(Path(folder, "levels.json").read_text()) for folder in ("out", "even")]
    assert [(table["target"], table["battles"]) for table in tables] == [(0.65, 500), (0.5, 500)]
    assert [row["value"] for row in tables[1]["levels"]] == ["easy", "=hard"]
    assert "multiplier" not in tables[1]["levels"][0]


def test_a_program_gets_whole_numbers_and_the_context(sparring):
    game = program("sys.exit(line)")
    output = sparring(
        "tune", "--command", game, "--range", "-3..3", "--integer", "--contexts", "a,b", *SMALL
    )[1]
    assert re.search(
        r'{"id": 1, "value": -3, "multiplier": -3, "player": "weak", "seed": \d+, "context": "a"}', output
    )


@pytest.mark.external
def test_connect_four(sparring):
    game = f"{EXAMPLES / 'connect_four.py'}:play"
    knob = ("--range", "2..60", "--integer", "--contexts", "first,second", "--levels", 5, "--spacing", 0.6)
    code, output = sparring("tune", game, *knob, "--players", "weak,middle", "--quick", "--out", "out")
    assert code == 0, output
    ladder = Ladder.from_file("out/levels.json")
    assert all(type(value) is int for value in ladder.values)
    # Moving first is an advantage.
    newcomer = ladder.new_player()
    assert ladder.contexts["first"] - ladder.contexts["second"] > 0.4
    assert ladder.level(newcomer, context="first") > ladder.level(newcomer, context="second")


@pytest.mark.external
def test_the_node_example(sparring, node):
    code, output = sparring("tune", "--command", shlex.join([node, str(EXAMPLES / "duel.mjs")]), "--quick")
    assert code == 0, output
    # The middle player and an unscaled bot are alike, so they are even: ln(0.65 / 0.35) / 0.25 levels up.
    (table,) = Path("runs").glob("tune-*/levels.json")
    assert Ladder.from_file(table).multiplier(13) == pytest.approx(1, abs=0.025)


@pytest.mark.parametrize(
    "body, message",
    [
        ("sys.exit('out of mana')", "exited with code 1 without answering. Its last output:\nout of mana"),
        ("os.abort()", "was killed by SIGABRT"),
        ("print('Loading...', flush=True)", "Logs belong on standard error"),
        ("print(json.dumps({'id': -1, 'result': 'win'}), flush=True)", '{"id": 1, "result": ...}'),
        ("print(json.dumps({'id': 1, 'result': 'won'}), flush=True); time.sleep(99)", 'answered "won"'),
        ("print(json.dumps({'id': 1, 'error': 'no deck'}), flush=True); time.sleep(99)", "no deck"),
        ("print('x' * 3_000_000, end='', flush=True)", 'it wrote "xxx'),
        ("time.sleep(99)", "hung on seed"),
    ],
)
def test_a_failing_program_is_reported_with_its_seed_and_ended(sparring, body, message):
    timeout = "2s" if "hung" in message else "60s"
    code, output = sparring("tune", "--command", program(body), "--timeout", timeout, *SMALL)
    assert code == 3
    assert message in output
    assert re.search(r"seed \d+ \(value 0.5, player \"weak\"\)", output)
    assert not [child for child in psutil.Process().children() if "game.py" in child.cmdline()]


def test_a_python_game_may_print_and_its_error_shows_its_own_line(sparring, tmp_path):
    game = tmp_path / "game.py"
    game.write_text(
        "def play(multiplier, player, seed):\n"
        "    print('noise')\n"
        "    return 'win' if multiplier < 1 else {}[seed]\n"
    )
    arguments = ("tune", f"{game}:play", *SMALL)
    code, output = sparring(*arguments)
    assert code == 3
    assert re.search(r"failed on seed (\d+) .*game.py\", line 3.*KeyError: \1", output, re.DOTALL)
    assert "worker.py" not in output
    game.write_text("def play(multiplier, player, seed):\n    return 'win'\n")
    assert "--force-resume" in sparring(*arguments)[1]
    code, output = sparring(*arguments, "--force-resume")
    assert (code, "Resumed" in output, "no effect" in output) == (1, True, True)


@pytest.mark.parametrize("stop", [signal.SIGINT, pytest.param(signal.SIGKILL, marks=pytest.mark.slow)])
def test_the_same_command_resumes_after_a_signal(sparring, stop):
    Path("pause").touch()
    game = program(
        "time.sleep(99 * (request['id'] == 90 and os.path.exists('pause')));"
        "import random; won = random.Random(request['seed']).random() < 1 / (1 + request['multiplier'] ** 5);"
        "print(json.dumps({'id': request['id'], 'result': 'win' if won else 'loss'}), flush=True)"
    )
    arguments = ["tune", "--command", game, "--battles", "300", "--workers", "1"]
    with subprocess.Popen([*SPARRING, *arguments], stderr=subprocess.DEVNULL) as first:
        journals = Path("runs")
        wait_until(lambda: sum(path.read_text().count("\n") for path in journals.glob("*/*.jsonl")) == 90)
        family = psutil.Process(first.pid).children()
        first.send_signal(stop)
        assert first.wait() == (3 if stop == signal.SIGINT else -stop)
    wait_until(lambda: not any(map(is_running, family)))
    Path("pause").unlink()
    assert "Resumed: 89 battles" in sparring(*arguments)[1]
    assert "Resumed" not in sparring(*arguments)[1]
    resumed, whole = (path.read_bytes() for path in Path().glob("runs/*/levels.json"))
    assert resumed == whole


@pytest.mark.parametrize(
    "game", [pytest.param("lane", marks=pytest.mark.long), pytest.param("atb", marks=pytest.mark.slow)]
)
def test_the_embedded_games_are_found_by_name(sparring, game):
    code, output = sparring("tune", game, "--battles", 400, "--out", "out")
    assert code == 0, output
    assert json.loads(Path("out/levels.json").read_text())["content_hash"]


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["nothing.py:play"], "no such file"),
        (["no_such_module:play"], "No module named"),
        ([DUEL.removesuffix(":play")], 'duel.py:play"?'),
        ([DUEL + "y"], 'Did you mean "play"?'),
        (["json:loads"], "should take (value, player, seed)"),
        (["--command", "./no-such-program"], "cannot start"),
        (["--command", "node 'x"], "no closing quotation"),
        ([DUEL, "--command", "node"], "not both"),
        ([DUEL, "--range", "2..2"], "two different numbers"),
        ([DUEL, "--range", "nan..inf"], "like 0.5..2"),
        ([DUEL, "--range", "0...5"], "like 0.5..2"),
        ([DUEL, "--integer"], "needs a --range of whole numbers"),
        ([DUEL, "--integer", "--range", "0..2.5"], "needs a --range of whole numbers"),
        ([DUEL, "--values", "easy"], "give 2 to 200 different presets"),
        ([DUEL, "--values", "1,1.0"], "give 2 to 200 different presets"),
        ([DUEL, "--values", "1,2", "--range", "1..2"], "only one of"),
        ([DUEL, "--knobs", "none.yaml"], "no such file"),
        ([DUEL, "--contexts", "first"], "give 2 to 20 different names"),
        ([DUEL, "--contexts", "a,b"], "should take (value, player, seed, context)"),
        (["--refit", "nowhere"], "is no tune's folder"),
        (["--refit", "nowhere", "--battles", "500"], "name the game too"),
        ([DUEL, "--range", "1-2"], "like 0.5..2"),
        ([DUEL, "--target", "65"], "0.65 or 65%"),
        ([DUEL, "--players", "a,,a"], "different names"),
        ([DUEL, "--battles", "0"], "from 100"),
        ([DUEL, "--timeout", "0"], "above 0"),
        ([DUEL, "--out", f"{__file__}/out"], "cannot be written"),
    ],
)
def test_bad_input(sparring, arguments, message):
    code, output = sparring("tune", *arguments)
    assert (code, message in output) == (2, True), output

import os
from pathlib import Path

import pytest
import trustme

OPS = """\
from robots import goto, op, state
{imports}

@op
def haggle(robot, tries=helper.TRIES):
    robot.count("haggles")
    return goto(40)

@op
def sign_in(robot):
    pass

@state
def wander(robot, previous):
    return helper.TRIES
"""


@pytest.fixture
def shop(shop):
    shop.write("ops.py", OPS.format(imports="import helper"))
    shop.write("helper.py", "TRIES = 3")
    shop.add("plugins: ops.py")
    shop.change("op: think, param: [1s..3s]", "op: haggle")
    shop.change("    states:\n", "    logout: sign_in\n    states:\n      wander:\n")
    shop.add("- {id: 40, op: next}", "shop.yaml")
    return shop


def wander(scenario):
    return scenario.playbook.types["shopper"].states["wander"].handler(None, "idle")


def test_python_stands_in_for_paths_and_may_reach_what_it_names(shop):
    scenario = shop.load("thresholds.counter:haggles=count > 0")
    assert scenario.playbook.types["shopper"].logout.__name__ == "sign_in"
    assert wander(scenario) == 3
    assert scenario.warnings == ()


def test_a_name_that_python_does_not_hold_is_a_warning(shop):
    (warning,) = shop.load("thresholds.counter:hagles=count > 0").warnings
    assert "cannot be judged" in warning.message


@pytest.mark.parametrize("imports", ["import helper", "from . import helper"])
def test_files_has_all_that_a_worker_needs(shop, imports):
    shop.write("ops.py", OPS.format(imports=imports))
    shop.write("data/accounts.csv", "name\nann\nbob")
    shop.write("trees.yaml", "trees: {main: sign_in}")
    shop.change("{id: 40, op: next}", "{id: 40, op: tree, param: [trees.yaml]}")
    package = ["__init__.py"] if "from ." in imports else []
    for name in package:
        shop.write(name, "")
    trustme.CA().cert_pem.write_to_path("ca.pem")
    for _ in range(2):
        files = shop.load("accounts=data/accounts.csv", "target.tls.ca=ca.pem").files
        names = [Path(os.path.relpath(file)).as_posix() for file in files]
        assert names[0] == "scenario.yaml"
        assert sorted(names[1:]) == [
            *package,
            "ca.pem",
            "data/accounts.csv",
            "helper.py",
            "ops.py",
            "shop.yaml",
            "trees.yaml",
        ]


def test_a_second_load_sees_changed_python(shop):
    before = shop.load()
    shop.write("helper.py", "TRIES = 1000")
    after = shop.load()
    assert (wander(before), wander(after)) == (3, 1000)
    assert before.fingerprint != after.fingerprint


def test_a_plug_in_may_have_a_standard_modules_name(shop):
    Path("ops.py").rename("random.py")
    assert wander(shop.load("plugins=random.py")) == 3


@pytest.mark.parametrize(
    ("code", "cause"),
    [("1 / 0", "ZeroDivisionError"), ("def f(:", "SyntaxError"), ("raise SystemExit(0)", "SystemExit")],
)
def test_a_failed_import_is_one_message_at_its_line(shop, code, cause):
    shop.write("helper.py", f"\n{code}\n")
    (message,) = shop.errors()
    assert f"helper.py:2: importing ops.py failed with {cause}" in message


def test_a_rows_parameters_are_bound_to_the_functions_signature(shop):
    shop.change("op: haggle", "op: haggle, param: {trys: 1}")
    (message,) = shop.errors()
    assert 'Did you mean "tries"?' in message

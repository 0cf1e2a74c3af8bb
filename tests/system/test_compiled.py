"""Which form of the hot modules is in use."""

import os
import shutil
import subprocess
import sys

import pytest

from robots.system import compiled
from tests.support import ROOT

PROBE = """
import importlib, robots.cli, robots.system.compiled as compiled
print(*{importlib.import_module(name).__file__.endswith(".py") for name in compiled.sources()})
robots.cli.main(["--version"])
"""


def probe(folder, pure=""):
    """Whether the modules are pure, and the note after the version."""
    env = {**os.environ, "SPARRING_PURE_PYTHON": pure}
    output = subprocess.check_output([sys.executable, "-c", PROBE], cwd=folder, env=env, text=True)
    return output.splitlines()[0], output.partition("(")[2].rstrip(")\n")


@pytest.fixture
def built_copy(tmp_path):
    if not os.environ.get("CI") and not (compiled.PACKAGE / compiled.STAMP).exists():
        pytest.skip("Sparring was installed without a C compiler")
    shutil.copytree(ROOT / "robots", tmp_path / "robots")
    return tmp_path


def test_every_pxd_file_is_compiled():
    assert {file.with_suffix(".py") for file in compiled.PACKAGE.rglob("*.pxd")} == {
        *compiled.sources().values()
    }


def test_the_compiled_form_is_used_unless_it_is_turned_off(built_copy):
    assert probe(built_copy) == ("False", "compiled"), "run `make test`, which compiles what has changed"
    assert probe(built_copy, pure="1") == ("True", "pure Python: SPARRING_PURE_PYTHON is set")


def test_an_edit_is_never_hidden_by_an_older_build(built_copy):
    with (built_copy / "robots" / "client" / "exchange.py").open("a") as source:
        source.write("# edited\n")
    assert probe(built_copy) == ("True", "pure Python: its source has changed since it was compiled")


def test_a_build_that_did_not_finish_is_not_used(built_copy):
    (built_copy / "robots" / compiled.STAMP).unlink()
    assert probe(built_copy) == (
        "True",
        "pure Python: it was not compiled at install, which needs a C compiler",
    )

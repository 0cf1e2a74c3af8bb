"""Runs the examples of a page of the manual."""

import io
import re
from contextlib import redirect_stdout
from pathlib import Path

from tests.support import ROOT


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page(name), re.DOTALL | re.MULTILINE)


def check_python(name):
    """Write the YAML files here, run the Python, and expect the text blocks as its output."""
    for text in blocks(name, "yaml"):
        Path(text.split()[1]).write_text(text, encoding="utf-8")
    with redirect_stdout(io.StringIO()) as output:
        exec("\n".join(blocks(name, "python")), {"__name__": __name__})
    assert output.getvalue() == "".join(blocks(name, "text"))

import re

import pytest

from robots.files import InputError, Location, grids, problems, read_table, text, workbooks, yaml_loader
from robots.files.disk import MEGABYTE
from robots.scenario import account_files
from robots.scenario.arrivals_spec import MAX_USERS
from robots.scenario.cells import parse_param
from tests.support import ROOT

PAGE = (ROOT / "docs/reference/files.md").read_text(encoding="utf-8")


def table_headed(heading):
    lines = PAGE.split(f"\n| {heading} |")[1].split("\n\n")[0].splitlines()[2:]
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]


@pytest.mark.parametrize("sheet", re.findall(r"```csv\n(.*?)```", PAGE, re.DOTALL))
def test_each_sheet_has_two_accounts(tmp_path, sheet):
    (tmp_path / "t.csv").write_text(sheet, encoding="utf-8")
    assert [row.cells for row in read_table(tmp_path / "t.csv", optional=["name"], keep_others=True)] == [
        {"name": "ann", "password": "007"},
        {"name": "bob", "password": "hunter2"},
    ]


@pytest.mark.parametrize("row", table_headed("Written"), ids=str)
def test_each_yaml_mistake_is_refused_and_its_cures_are_not(row):
    written, *cures = re.findall("`(.+?)`", row[0] + row[2])
    with pytest.raises(InputError):
        parse_param(written, Location("cell"))
    assert cures and all(len(parse_param(cure, Location("cell"))) == 1 for cure in cures)


def test_the_encodings_are_those_that_messages_name():
    assert {name.strip("`"): script for name, script in table_headed("Encoding")} == text.USUAL_ENCODINGS


def test_the_limits_are_the_codes():
    assert [value for _, value in table_headed("Limit")] == [
        f"{yaml_loader.MAX_YAML_BYTES // MEGABYTE} MB",
        f"{yaml_loader.MAX_DEPTH} levels",
        f"{yaml_loader.MAX_ALIASED_VALUES:,}",
        f"{grids.MAX_TABLE_BYTES // MEGABYTE} MB",
        f"{account_files.MAX_CSV_BYTES // MEGABYTE} MB",
        f"{MAX_USERS:,}",
        f"{text.MAX_LINE_CHARS // MEGABYTE} MB",
        f"{workbooks.MAX_UNPACKED_BYTES // MEGABYTE} MB",
        f"{workbooks.MAX_SHEET_CELLS:,}",
        f"{problems.MAX_PROBLEMS}",
        f"{problems.MAX_PROBLEMS}",
    ]

import zipfile

import openpyxl
import pytest

from robots.files import Problems, read_table
from robots.files.unclear import Doubt, doubt_about
from tests.files.test_tables import write_workbook

# A value, its format, the text that is read, and the doubt about it.
NUMBERS = [
    (7, "000", "007", None),
    (12345, "000", "12345", None),
    (7, "[Red]000_);\\(000\\)", "007", None),
    (7, '"bot-"000', "bot-007", None),
    (7, 'General"ms"', "7ms", None),
    (1234567, "000\\-0000", "123-4567", None),
    (7, "0", "7", None),
    (7, "0_ ", "7", None),
    (7, "@", "7", None),
    (123456789012345, "0.00E+00", "123456789012345", None),
    (0.1 + 0.2, "General", "0.3", None),
    (1.25, "0.00", "1.25", None),
    (1.5, "0.00", "1.5", Doubt.FORMATTED),
    (1.5, "0", "1.5", Doubt.FORMATTED),
    (0.3, "0%", "0.3", Doubt.FORMATTED),
    (1001, "#,##0", "1001", Doubt.FORMATTED),
    (10**17, "General", "100000000000000000", Doubt.ROUNDED),
    (45_725, "yyyy/m/d", "2025-03-09", Doubt.DATE),
    (True, "General", "true", Doubt.BOOLEAN),
]


def cells(path):
    return [
        (row.cells["value"], doubt_about(row.cells["value"])) for row in read_table(path, ["id", "value"])
    ]


def edit(path, change):
    workbook = openpyxl.load_workbook(path)
    change(workbook)
    workbook.save(path)


def test_a_number_is_read_as_it_is_shown_or_is_doubted(tmp_path):
    rows = [[at, (value, code)] for at, (value, code, *_) in enumerate(NUMBERS)]
    path = write_workbook(tmp_path / "t.xlsx", All=[["id", "value"], *rows])
    assert cells(path) == [(text, doubt) for *_, text, doubt in NUMBERS]


@pytest.mark.parametrize(
    ("xml", "expected"),
    [
        ('<c r="B2"><f>A2+1</f><v>2</v></c>', ("2", None)),
        ('<c r="B2" s="1"><f>A2+1</f><v>2</v></c>', ("002", None)),
        ('<c r="B2" t="str"><f>""</f><v></v></c>', ("", None)),
        ('<c r="B2" t="inlineStr"><is><t>=not a formula</t></is></c>', ("=not a formula", None)),
        ('<c r="B2" t="str"><f>A2&amp;1</f></c>', ("=A2&1", Doubt.FORMULA)),
        ('<c s="1" r="B2" t="n">\n <f t="shared" si="0"/>\n <v/>\n</c>', ("=", Doubt.FORMULA)),
        ("<c t='e' r='B2'><f>1/0</f><v>#DIV/0!</v></c>", ("#DIV/0!", Doubt.ERROR)),
    ],
)
def test_formulas_as_other_programs_write_them(tmp_path, xml, expected):
    made = write_workbook(tmp_path / "made.xlsx", All=[["id", "value"], [1, (7, "000")]])
    with zipfile.ZipFile(made) as source, zipfile.ZipFile(tmp_path / "t.xlsx", "w") as copy:
        for name in source.namelist():
            copy.writestr(
                name, source.read(name).replace(b'<c r="B2" s="1" t="n"><v>7</v></c>', xml.encode())
            )
    assert cells(tmp_path / "t.xlsx") == [expected]


def test_a_cell_merged_down_a_column_is_on_each_row(tmp_path):
    path = write_workbook(tmp_path / "t.xlsx", All=[["id", "value"], [1, "x"], [2], [3]])
    edit(path, lambda workbook: workbook["All"].merge_cells("B2:B3"))
    assert [text for text, _ in cells(path)] == ["x", "x", ""]


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
@pytest.mark.parametrize("required", [[], ["name"]])
def test_a_hidden_sheet_is_named_and_not_read(tmp_path, state, required):
    path = write_workbook(
        tmp_path / "t.xlsx", Old=[["name", "password"], ["gone", "x"]], New=[["name"], ["ann"]]
    )
    edit(path, lambda workbook: setattr(workbook["Old"], "sheet_state", state))
    problems = Problems()
    rows = read_table(path, required, ["name", "password"], problems=problems)
    assert [row.cells for row in rows] == [{"name": "ann"}]
    assert ['"Old" is hidden' in each.message for each in problems.warnings] == [True]


def test_a_second_sheet_of_accounts_is_not_dropped_silently(tmp_path):
    path = write_workbook(tmp_path / "t.xlsx", EU=[["name"], ["ann"]], US=[["name"], ["bob"]], Notes=[["hi"]])
    problems = Problems()
    assert [row.cells for row in read_table(path, optional=["name"], problems=problems)] == [{"name": "ann"}]
    assert [each.message for each in problems.warnings] == [
        'only the sheet "EU" is read. Move the rows of "US" there.'
    ]

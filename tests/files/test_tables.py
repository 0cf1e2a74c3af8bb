import zipfile

import openpyxl
import pytest

from robots.files import InputError, Problems, read_table, workbooks

ROWS = [{"id": "1", "op": "say, 你好"}, {"id": "20", "op": "next"}]
SAVED_AS = {
    "clean": 'id,op\n1,"say, 你好"\n20,next\n',
    "semicolons": "id;op\r\n1;say, 你好\r\n20;next\r\n",
    "tabs": "id\top\n1\tsay, 你好\n20\tnext",
    "separator hint": "sep=;\nid;op\n1;say, 你好\n20;next\n",
    "title": 'Paths; all of them, v2\n\nid,op\n1,"say, 你好"\n20,next\n',
    "type row": 'id,op\nint,string\n1,"say, 你好"\n20,next\n',
    "second header": 'ID, Op \n编号,操作\n1, "say, 你好"\n20 ,next\n',
    "notes and gaps": ',note,op,id,\n,,,,\n,"two\nlines","say, 你好",1,\n,only a note,,,\n\n,,next,20\n',
    "old mac": 'id,op\r1,"say, 你好"\r20,next\r',
}


def read(path, **options):
    return list(read_table(path, ["id", "op"], aliases={"编号": "id", "操作": "op"}, **options))


def write_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            # A pair is a value and its number format.
            sheet.append([cell[0] if isinstance(cell, tuple) else cell for cell in row])
            for column, cell in enumerate(row, 1):
                if isinstance(cell, tuple):
                    sheet.cell(sheet.max_row, column).number_format = cell[1]
    workbook.save(path)
    return path


@pytest.fixture
def table(tmp_path):
    return tmp_path / "t.csv"


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("form", SAVED_AS)
def test_a_csv_reads_the_same_however_it_was_saved(table, form, stream):
    table.write_bytes(SAVED_AS[form].encode())
    assert [row.cells for row in read(table, stream=stream)] == ROWS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_excels_encodings(table, encoding):
    table.write_bytes(SAVED_AS["clean"].encode(encoding))
    assert [row.cells for row in read(table)] == ROWS


@pytest.mark.parametrize("password", ["£$%^&*§±é", "ñ°§ü", "★丶灬😀"])
def test_utf8_is_never_taken_for_another_encoding(table, password):
    table.write_text(f"id,op\n1,{password}\n", encoding="utf-8")
    assert read(table)[0].cells["op"] == password


def test_lines_count_gaps_and_cells_that_span_lines(table):
    table.write_bytes(SAVED_AS["notes and gaps"].encode())
    assert [row.locate("op").line for row in read(table)] == [3, 7]


def test_a_workbook_gives_every_sheet_that_is_a_table(tmp_path):
    path = write_workbook(
        tmp_path / "t.xlsx",
        Readme=[["Ask the designers"], ["id", "means the row's number"]],
        Shop=[["Shop paths"], [], [None, "ID", "Op"], [None, "int", "string"], [None, 1.0, "say, 你好"]],
        More=[["op", "id"], ["next", "20"]],
    )
    rows = read(path)
    assert [row.cells for row in rows] == ROWS
    assert [row.locate("op").cell for row in rows] == ["Shop!C5", "More!A2"]


def test_a_broken_or_uncalculated_formula_is_not_an_empty_cell(tmp_path):
    path = write_workbook(tmp_path / "t.xlsx", Shop=[["id", "op"], [1, "#REF!"], [2, "=A2&B2"]])
    assert [row.cells["op"] for row in read(path)] == ["#REF!", "=A2&B2"]


def test_with_no_known_columns_the_header_is_found_under_a_title(table):
    table.write_text("Test accounts\n\nUser;Password\nann;007\n")
    assert [row.cells for row in read_table(table, keep_others=True)] == [{"User": "ann", "Password": "007"}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "has no header row with the columns id, op"),
        (b"id,opp\n1,x\n", 't.csv:1: the header has no column "op". Should "opp" be "op"'),
        (b"id,op,ID\n", 'two columns, "id" and "ID", stand for "id"'),
        (b'id,op\n1,x\n2,"open\n3,y\n', "t.csv:3: this is not valid CSV"),
        (b"id,op\n1,[a,b]\n", "t.csv:2: this row has 3 cells and the header has 2"),
        (bytes(range(32)) * 9, "not UTF-8 text"),
    ],
)
def test_a_broken_csv_is_refused_with_the_cause(table, content, message):
    table.write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(table)


def test_rows_after_a_wide_one_are_still_read(table):
    table.write_text("id,op\n1,[a,b]\n20,next\n")
    problems = Problems()
    assert [row.cells for row in read(table, problems=problems)] == ROWS[1:]
    assert [problem.location.line for problem in problems.errors] == [2]


def test_a_workbook_that_is_not_one_is_refused(tmp_path):
    path = tmp_path / "t.xlsx"
    path.write_text("id,op\n")
    with pytest.raises(InputError, match="not a readable workbook"):
        read(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("other.txt", "x")
    with pytest.raises(InputError, match="not a readable workbook"):
        read(path)


def test_a_stray_far_cell_is_refused_before_the_sheet_is_built(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = "id"
    workbook.active["ZZ20000"] = "oops"
    workbook.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="reaches to ZZ20000"):
        read(tmp_path / "t.xlsx")


def test_a_workbook_is_measured_unpacked(tmp_path, monkeypatch):
    path = write_workbook(tmp_path / "t.xlsx", Shop=[["id", "op"], [1, "x" * 30_000]])
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 30_000)
    with pytest.raises(InputError, match="unpacks to more than"):
        read(path)

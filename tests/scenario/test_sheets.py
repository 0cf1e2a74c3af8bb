import csv
import datetime
import io
from pathlib import Path

import pytest

from tests.files.test_tables import write_workbook

HEADER = ["id", "op", "param", "next"]
ROWS = [
    [1, "call", '{name: login, body: {account: "bot-${robot.index}"}, keep: me}', 0],
    [10, "call", "[shop.list]", 0],
    [20, "check", "[0, think_byval, [30]]", 21],
    [21, "call", "{name: shop.buy, body: {item: 7, token: $me.token}}", 22],
    [22, "expect", "{name: bag.changed, where: {item: 7}, timeout: 2s}", 0],
    [30, "think", "[1s..3s]", 21],
]
TYPES = ["int", "string", "table", "int"]
LAYOUTS = {
    "clean": [HEADER, *ROWS],
    "title and types": [["机器人路径表"], [], ["ID", "Op", "Params", "Next"], TYPES, *ROWS],
    "captions above": [["编号", "操作", "参数", "下一步"], TYPES, HEADER, *ROWS],
    "captions below": [HEADER, ["节点ID", "操作名", "参数列表", "下个节点"], TYPES, *ROWS],
    "english captions": [HEADER, ["Row id", "What to do", "Its arguments", "Next row"], *ROWS],
    "marked": [
        ["##var", *HEADER, "#op"],
        ["##type", *TYPES],
        ["##", 10, "call", "[old_shop]", 0],
        *(["", *row] for row in ROWS),
    ],
    "commented out": [HEADER, ["##10", "call", "[old_shop]", 0], *ROWS],
    "notes": [["备注", *HEADER, "options", "note"], *(["说明", *row, "", "a, b; c"] for row in ROWS)],
    "sections": [HEADER, ["Login"], ROWS[0], [], ["# 5", "say", "[old]", 0], ["商店"], *ROWS[1:], [31], []],
    "decimal ids": [HEADER, *([f"{row[0]}.0", *row[1:3], f"{row[3]}.0"] for row in ROWS)],
    "capitals": [HEADER, *([row[0], f"Path_{row[1].title()}", *row[2:]] for row in ROWS)],
    "empty ends": [HEADER, *([*row[:3], row[3] or ""] for row in ROWS)],
}


def save(rows, form="utf-8,"):
    if form == "xlsx":
        return f"tables={write_workbook(Path('shop.xlsx'), Shop=rows)}"
    text = io.StringIO()
    width = max(map(len, rows))
    csv.writer(text, delimiter=form[-1]).writerows([*row, *[""] * (width - len(row))] for row in rows)
    Path("shop.csv").write_bytes(text.getvalue().encode(form[:-1]))
    return "tables=shop.csv"


@pytest.mark.parametrize("form", ["utf-8-sig,", "gbk;", "utf-16\t", "xlsx"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_sheet_means_the_same_as_the_yaml(shop, layout, form):
    scenario = shop.load(save(LAYOUTS[layout], form), *["encoding=gbk"] * (form == "gbk;"))
    assert (scenario.fingerprint, scenario.warnings) == (shop.load().fingerprint, ())


def test_a_workbooks_mistakes_name_their_cells(shop):
    rows = [
        *ROWS[:3],
        [21, "cal", "[shop.buy]", 22],
        [22, "say", "[a", 9],
        [30, "think", "[soon]", 21],
        [1, "next"],
    ]
    places = [message.partition(": ")[0] for message in shop.errors(save([HEADER, *rows], "xlsx"))]
    assert places == [f"shop.xlsx:Shop!{cell}" for cell in ("B5", "C6", "D6", "C7", "A8")]


@pytest.mark.parametrize(
    ("lua", "spelling"),
    [
        ("{1,2}", "[1, 2]"),
        ('{5,"think_byval",{30}}', '[5, "think_byval", [30]]'),
        ("[5, think_byval, {30}]", "[5, think_byval, [30]]"),
        ('{"a: b"}', '["a: b"]'),
        ("{uid = 1, items = {{7,2}}}", "{uid: 1, items: [[7, 2]]}"),
    ],
)
def test_a_lua_table_is_refused_with_its_yaml_spelling(shop, lua, spelling):
    (message,) = shop.errors(save([HEADER, *ROWS[:-1], [30, "think", lua, 21]]))
    assert message.startswith("shop.csv:7: ")
    assert message.endswith(f"In YAML, write {spelling}")


def test_a_misspelt_optional_column_is_not_dropped_silently(shop):
    (warning,) = shop.load(save([[*HEADER, "on_eror"], *ROWS])).warnings
    assert warning.message.endswith('Did you mean "on_error"?')


def test_a_cell_that_lacks_its_quotes_is_one_mistake(shop):
    setting = save([HEADER, *ROWS])
    shop.write(
        "shop.csv", Path("shop.csv").read_text().replace('"[0, think_byval, [30]]"', "[0, think_byval, [30]]")
    )
    (message,) = shop.errors(setting)
    assert message.startswith("shop.csv:4: this row has 6 cells")


@pytest.mark.parametrize(
    ("param", "message"),
    [
        ("{name: a, body: {msg: hello, world}}", 'Write "hello, world" if it is one text'),
        ("{name: a, body: {gold: 1,000}}", 'Write 1000, or "1,000" if it is text.'),
        ("{name: a, body: {pin: 007}}", '007 is read as the number 7. Write that, or "007".'),
        ("#REF!", "the param holds a spreadsheet's error"),
        ("=A2&B2", "the param is a formula that was never calculated"),
        (datetime.time(1, 30), "the param is stored as a date or a time"),
    ],
)
def test_a_param_that_would_be_sent_as_something_else_is_refused(shop, param, message):
    (error,) = shop.errors(save([HEADER, *ROWS[:-1], [30, "call", param, 21]], "xlsx"))
    assert error.startswith("shop.xlsx:Shop!C7: ") and message in error


def test_leading_zeros_are_refused_in_yaml_values_but_not_in_ids(shop):
    shop.change("id: 10", "id: 010")
    shop.change("item: 7, token", "item: 007, token")
    shop.add("vars: {pin: 0042}")
    assert [error.partition(" is read")[0] for error in shop.errors()] == [
        "scenario.yaml:17: 0042",
        "shop.yaml:4: 007",
    ]


def test_a_table_with_no_rows_is_pointed_out(shop):
    save([HEADER])
    shop.change("[shop.yaml]", "[shop.yaml, shop.csv]")
    assert shop.warnings() == ["shop.csv: warning: this table has no rows."]

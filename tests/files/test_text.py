import codecs

import pytest

from robots.files import InputError, Location, read_table, text
from robots.files.text import Encoding, decode_lines
from tests.files.test_tables import write_workbook

# Each has a character that only Windows' form of the encoding has, where there is such a form.
NAMES = [
    ("gbk", "gb18030", "张㐀"),
    ("GB2312", "gbk", "喆"),
    ("cp936", "gbk", "张三"),
    ("big5", "cp950", "許功蓋"),
    ("shift_jis", "cp932", "髙橋①"),
    ("euc-kr", "cp949", "똠방"),
    ("windows-1251", "cp1251", "Иван"),
    ("latin1", "cp1252", "€é"),
]


def names(path, **options):
    return [row.cells["name"] for row in read_table(path, ["name"], **options)]


@pytest.fixture
def table(tmp_path):
    return tmp_path / "t.csv"


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("label", "codec", "name"), NAMES)
def test_another_encoding_is_asked_for_and_then_read(table, label, codec, name, stream):
    table.write_bytes(f"name\r\nann\r\n{name}\r\n".encode(codec))
    with pytest.raises(InputError, match=r't\.csv:3: this is not UTF-8 text.*`encoding="gbk"`'):
        names(table, stream=stream)
    assert names(table, encoding=label, stream=stream) == ["ann", name]


@pytest.mark.parametrize("name", ["ann", "张三"])
@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be"])
def test_utf16_needs_its_mark_or_its_name(table, codec, name):
    table.write_bytes(f"name\n{name}\n".encode(codec))
    for encoding in (None, "windows-1252"):
        with pytest.raises(InputError, match=r"zero bytes.*utf-16le"):
            names(table, encoding=encoding)
    assert names(table, encoding=codec) == [name]
    table.write_bytes(f"\ufeffname\n{name}\n".encode(codec))
    assert names(table) == names(table, encoding="utf-16") == [name]


@pytest.mark.parametrize("size", [1, 2, 3, 7])
@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_lines_do_not_depend_on_where_chunks_end(table, codec, size):
    lines = ["商店\r\n", "\r\n", "a\r", "😀\u2028b\n", "end"]
    data = "".join(lines).encode(codec)
    chunks = [data[at : at + size] for at in range(0, len(data), size)]
    assert list(decode_lines(chunks, table, Encoding())) == lines


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_a_bad_byte_far_into_a_stream_has_its_line(table, end):
    data = ("商店".encode() + end) * 99 + b"\xff" + end
    with pytest.raises(InputError) as caught:
        list(decode_lines((data[at : at + 13] for at in range(0, len(data), 13)), table, Encoding()))
    assert caught.value.problems[0].location == Location(table, 100)


def test_a_stream_with_no_line_ends_is_refused(table, monkeypatch):
    monkeypatch.setattr(text, "MAX_LINE_CHARS", 100)
    with pytest.raises(InputError, match="longer than the limit"):
        list(decode_lines(iter(lambda: b"x" * 30, None), table, Encoding()))


@pytest.mark.parametrize("name", ["gkb", "ansi", "", "rot13", "iso-2022-kr", "x-user-defined", "国标"])
def test_an_unknown_encoding_is_a_mistake(table, name):
    table.write_text("name\nann\n")
    with pytest.raises(InputError, match="is not an encoding"):
        names(table, encoding=name)


def test_an_encoding_that_cannot_take_effect_is_a_mistake(table):
    table.write_bytes(codecs.BOM_UTF8 + b"name\nann\n")
    for path in (table, write_workbook(table.with_suffix(".xlsx"), All=[["name"], ["ann"]])):
        with pytest.raises(InputError, match='"gbk" has no effect'):
            names(path, encoding="gbk")

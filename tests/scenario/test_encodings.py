from pathlib import Path

import pytest

MIXED = "encoding={./accounts.csv: shift_jis, more.csv: gbk, ids.csv: windows-1251}"


@pytest.fixture
def shop(shop):
    shop.change('"bot-${robot.index}"', "$account.name")
    shop.add("accounts: accounts.csv")
    Path("accounts.csv").write_bytes("name\n髙橋\n佐藤\n".encode("cp932"))
    return shop


def names(scenario):
    return [account["name"] for account in scenario.playbook.accounts]


@pytest.mark.parametrize(
    "setting",
    [
        "encoding=shift_jis",
        "encoding={accounts.csv: Shift-JIS}",
        "encoding.accounts.csv=cp932",
        "accounts={file: accounts.csv, encoding: sjis}",
    ],
)
def test_each_way_to_name_an_encoding(shop, setting):
    assert names(shop.load(setting)) == ["髙橋", "佐藤"]


def test_each_kind_of_sheet_asks_for_its_own(shop):
    Path("more.csv").write_bytes("id,op,param,next\n40,say,[你好],0\n".encode("gbk"))
    ids = "id,name,note\n1,login,вход\n2,shop.list\n3,shop.buy\n4,bag.changed\n"
    Path("ids.csv").write_bytes(ids.encode("cp1251"))
    shop.change("[shop.yaml]", "[shop.yaml, more.csv]")
    shop.change("u32be}]", "u32be}, {field: id, type: u16be}]\n    messages: ids.csv")
    shop.change("name: op, ", "")
    errors = shop.errors()
    for file, error in zip(("more.csv", "ids.csv", "accounts.csv"), errors, strict=True):
        assert error.startswith(f"{file}:2: this is not UTF-8") and f"`encoding: {{{file}: gbk}}`" in error
    scenario = shop.load(MIXED)
    assert names(scenario) == ["髙橋", "佐藤"]
    assert scenario.playbook.endpoints["main"].protocol.check_message("login", {}) == []


def test_a_byte_order_mark_wins_over_the_encoding_for_all(shop):
    Path("more.csv").write_bytes("id,op,param,next\n你好,say,[hi],0\n".encode("utf-8-sig"))
    assert "你好" in shop.load("encoding=shift_jis", "tables=[shop.yaml, more.csv]").playbook.rows


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["encoding=shiftjs"], 'not an encoding that Sparring knows. Did you mean "shift_jis"?'),
        (["encoding={accounts.csv: ansi}"], '"ansi" is not an encoding'),
        (["encoding=[sjis]"], "encoding should be text or a mapping"),
        (["encoding=utf-8"], "accounts.csv:2: this is not utf-8 text. Put its real encoding in"),
        (["encoding={accounts.csv: sjis, shop.yaml: gbk}"], 'reads no sheet "shop.yaml"'),
        (["encoding=gbk", "accounts={file: accounts.csv, encoding: sjis}"], "encoding has no effect"),
        (["encoding.accounts.csv=gbk", "accounts={file: accounts.csv, encoding: sjis}"], "Remove one"),
        (["accounts={file: shop.yaml, encoding: gbk}"], "encoding is for a CSV file"),
        (['accounts={pattern: "a${robot.index}", encoding: gbk}'], '"encoding" goes with "file"'),
    ],
)
def test_an_encoding_that_is_wrong_or_idle_is_one_mistake(shop, settings, message):
    (error,) = shop.errors(*settings)
    assert message in error


def test_a_misspelt_file_is_pointed_out_beside_its_consequence(shop):
    assert 'Did you mean "accounts.csv"?' in "".join(shop.errors("encoding={acounts.csv: sjis}"))

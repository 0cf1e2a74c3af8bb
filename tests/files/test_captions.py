"""Which rows of a sheet are data. The table is one of accounts, where any text could be."""

import pytest

from robots.files import InputError, Problems, read_table

DATA = "ann,a1\nbob,b2\ncat,c3\n"


@pytest.fixture
def read(tmp_path):
    def read(text):
        """The names, and the lines that are warned about."""
        path, problems = tmp_path / "t.csv", Problems()
        path.write_text(text, encoding="utf-8")
        rows = read_table(path, optional=["name", "password", "login"], keep_others=True, problems=problems)
        return [row.cells["name"] for row in rows], [each.location.line for each in problems.warnings]

    return read


@pytest.mark.parametrize(
    "text",
    [
        "##var,id,name\n##type,int,string\n##,number,login name\n,1,ann\n,2,bob\n##,9,old\n,3,cat\n",
        "##,Name,Password\n##type,text,text\n##var,name,#name\n,ann,x\n,bob,y\n,cat,z\n",
        "name,password\nstring,string\n登录名,登录密码\n" + DATA,
        "name,password\n账号,密码（必填）\nstring,string\n" + DATA,
        "name,password\n用户名,密码\n" + DATA,
        "name,password\nstring,varchar(32)\ncs,c\nLogin name,Password\n" + DATA,
        "账号,密码\nname,password\nstring,string\n" + DATA,
        "玩家的账号,他的口令\nstring,string\nname,password\n" + DATA,
        "Login,Password\nname,password\n" + DATA,
        "name,password,kind\nstring,string?,AccountKind\n" + DATA,
        "name,password\n## old ones\n# more,\nann,a1\n## dan,d4\nbob,b2\ncat,c3\n",
    ],
)
def test_rows_that_describe_the_columns_are_not_data(read, text):
    assert read(text) == (["ann", "bob", "cat"], [])


@pytest.mark.parametrize(
    "first", ["张三,abc", "admin,password", "Long,123456", "Mary Ann,secret1", "#1,x", "test,test", "玩家,pw"]
)
@pytest.mark.parametrize("types", ["", "string,string\n"])
def test_an_unusual_first_account_is_an_account(read, first, types):
    assert read(f"name,password\n{types}{first}\n{DATA}") == ([first.split(",")[0], "ann", "bob", "cat"], [])


def test_captions_are_told_from_accounts_in_their_own_language(read):
    data = "张三,a1\n李四,b2\n"
    assert read(f"name,password\n账号,密码\n{data}") == (["张三", "李四"], [])
    assert read(f"name,password\n游戏内的名字,进入游戏的密钥\n{data}") == (["张三", "李四"], [2])


@pytest.mark.parametrize("row", ["Учётная запись,Пароль", "Benutzername,Passwort", "Usuario,Contraseña"])
def test_captions_in_other_languages_are_no_accounts(read, row):
    assert read(f"name,password\n{row}\nИван,пароль1\nПётр,пароль2\n")[0] == ["Иван", "Пётр"]


def test_only_rows_before_the_data_can_be_types(read):
    assert read("name\nann\nlong\nbob\n") == (["ann", "long", "bob"], [])


@pytest.mark.parametrize(
    "row", ["玩家,secret", "Who logs in,What they type", "user,password", "long,long", "##x,secret"]
)
def test_a_row_that_could_be_either_is_left_out_aloud_and_the_advice_works(read, row):
    name = row.split(",")[0]
    assert read(f"name,password\n{row}\n{DATA}") == (["ann", "bob", "cat"], [2])
    assert read(f"name,password\n## {row}\n{DATA}") == (["ann", "bob", "cat"], [])
    assert read(f"##,name,password\n,{row}\n,ann,a1\n,bob,b2\n") == ([name, "ann", "bob"], [])


def test_rows_above_a_header_that_was_sorted_with_them_are_pointed_out(read):
    assert read(f"{DATA}name,password\nzed,z4\n") == (["zed"], [1])


def test_a_first_account_taken_for_the_header_is_pointed_out(tmp_path):
    (tmp_path / "t.csv").write_text(DATA)
    with pytest.raises(InputError, match=r"t\.csv:1: this row is read as the header"):
        list(read_table(tmp_path / "t.csv", optional=["name"], keep_others=True))


@pytest.mark.parametrize(
    "top",
    [
        "##var,id,name\n##type,int,string\n##,number,what it is called\n",
        ",id,name\n,int,string\n,协议的编号,协议的名字\n",
        ",id,name\n,Its number,What it is called\n",
    ],
)
def test_tables_with_required_columns_follow_the_same_rules(tmp_path, top):
    (tmp_path / "t.csv").write_text(f"{top},7,echo\n", encoding="utf-8")
    rows = read_table(tmp_path / "t.csv", ["name", "id"])
    assert [row.cells for row in rows] == [{"id": "7", "name": "echo"}]

import datetime
from pathlib import Path

import pytest

from tests.files.test_tables import write_workbook

ACCOUNTS = [{"name": "ann", "password": "007"}, {"name": "玩家", "password": "pa$$word"}]


@pytest.fixture
def shop(shop):
    shop.change('"bot-${robot.index}"', "$account.name, password: $account.password")
    return shop


def from_csv(shop, text):
    shop.write("accounts.csv", text)
    return "accounts=accounts.csv"


@pytest.mark.parametrize(
    "text",
    [
        "name,password\nann,007\n玩家,pa$$word\n",
        "\ufeffTest accounts;\n;\nName; PASSWORD\nstring;string\nann;007\n\n玩家;pa$$word\n;\n",
    ],
)
def test_cells_arrive_as_they_were_typed(shop, text):
    assert list(shop.load(from_csv(shop, text)).playbook.accounts) == ACCOUNTS


def test_yaml_and_workbooks_hold_accounts_too(shop):
    shop.write("accounts.yaml", "- {name: ann, password: '007'}\n- {name: 玩家, password: pa$$word}")
    write_workbook(
        Path("accounts.xlsx"),
        Notes=[["Keep these safe"]],
        All=[["name", "password"], *(list(each.values()) for each in ACCOUNTS)],
    )
    assert list(shop.load("accounts=accounts.yaml").playbook.accounts) == ACCOUNTS
    assert list(shop.load("accounts=accounts.xlsx").playbook.accounts) == ACCOUNTS


def test_numbers_and_secrets_in_a_table(shop, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "hunter2")
    from_csv(shop, "name,password\n1001.0,${env.SHOP_PASSWORD}\n")
    scenario = shop.load("accounts={file: accounts.csv, numbers: name}")
    assert list(scenario.playbook.accounts) == [{"name": 1001, "password": "hunter2"}]
    assert scenario.warnings[0].message == "there are 1 accounts for 2 robots."


def test_a_pattern_makes_accounts_on_demand(shop, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "hunter2")
    shop.add('accounts: {pattern: {name: "bot-${robot.index}", password: $env.SHOP_PASSWORD}}')
    assert shop.load().playbook.accounts[999_999] == {"name": "bot-999999", "password": "hunter2"}
    assert [account["name"] for account in shop.load("accounts.count=2").playbook.accounts] == [
        "bot-0",
        "bot-1",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,password\n", "holds no accounts"),
        (
            "name,password\nann,a\nann,a\n",
            "accounts.csv:3: duplicate account; the first is at accounts.csv:2.",
        ),
        ("name,pasword\nann,a\n", 'no column "password". Did you mean "pasword"?'),
        ("name,password\nann,${env.SHOP_UNSET}\n", "accounts.csv:2: the environment variable SHOP_UNSET"),
    ],
)
def test_mistakes_in_a_table(shop, text, message):
    (error,) = shop.errors(from_csv(shop, text))
    assert message in error


def test_a_table_without_a_header_does_not_show_its_passwords(shop):
    assert "hunter" not in "".join(shop.errors(from_csv(shop, "ann,hunter2\nbob,hunter3\n")))


def test_a_row_that_may_be_a_total_or_a_note_is_pointed_out(shop):
    scenario = shop.load(from_csv(shop, "name,password,note\nann,a,\nbob,,\n,,ask first\nTotal,,2\n"))
    assert [(warning.location.line, warning.message) for warning in scenario.warnings] == [
        (3, "this account has no password. Is it an account?"),
        (4, "this row has no name, so it is left out."),
        (5, "this row has no password, so it is left out."),
    ]
    assert [account["name"] for account in scenario.playbook.accounts] == ["ann", "bob"]


def test_a_column_that_no_row_reads_keeps_its_heading(shop):
    (account,) = shop.load(from_csv(shop, "Name,password,user_name\nann,a,Ann\n")).playbook.accounts
    assert account == {"name": "ann", "password": "a", "user_name": "Ann"}


def test_a_pattern_must_give_each_robot_its_own(shop):
    assert "would share one account" in shop.errors("accounts.pattern=bot")[0]


@pytest.mark.parametrize(
    ("password", "cause"),
    [
        (datetime.date(2025, 1, 2), "is stored as a date"),
        (True, "is stored as true or false"),
        (123456789012345678, "is a long number that a spreadsheet has rounded"),
        ("1.23457E+17", "is a long number that a spreadsheet has rounded"),
        ("#N/A", "holds a spreadsheet's error"),
        ("=A2&1", "is a formula that was never calculated"),
        ((1.5, "0.00"), "is a number that is not stored as it is shown"),
    ],
)
def test_a_password_that_a_spreadsheet_changed_is_refused_and_a_note_is_only_doubted(shop, password, cause):
    header, bob = ["name", "password", "note"], ["bob", "b", "x"]
    write_workbook(Path("accounts.xlsx"), All=[header, ["ann", password, "x"], bob])
    (error,) = shop.errors("accounts=accounts.xlsx")
    assert error.startswith(f"accounts.xlsx:All!B2: the password {cause}")
    write_workbook(Path("accounts.xlsx"), All=[header, ["ann", "a", password], bob])
    (warning,) = shop.load("accounts=accounts.xlsx").warnings
    assert warning.message.startswith(f"the note {cause}")


def test_formatted_numbers_are_sent_as_shown_or_as_numbers(shop):
    rows = [["name", "password", "uid"], [(5, '"bot"00'), (7, "000"), (1001, "#,##0")]]
    write_workbook(Path("accounts.xlsx"), All=rows)
    (account,) = shop.load("accounts={file: accounts.xlsx, numbers: uid}").playbook.accounts
    assert account == {"name": "bot05", "password": "007", "uid": 1001}


@pytest.mark.parametrize("password", ["007", "1.50", "+8613800000000", "12e3", "0x1f"])
def test_a_yaml_password_is_not_respelt_as_a_number(shop, password):
    shop.write("accounts.yaml", f"- {{name: ann, password: 12345}}\n- {{name: bob, password: {password}}}")
    assert shop.errors("accounts=accounts.yaml") == [
        "accounts.yaml:2: the password is read as a number, and not as it is written. Put it in quotes."
    ]


def test_an_invisible_character_is_kept_and_pointed_out(shop):
    scenario = shop.load(from_csv(shop, "name,password\nann,a1\nbob,b2\u200b\n"))
    assert scenario.playbook.accounts[1]["password"] == "b2\u200b"
    assert "accounts.csv:3: warning: the password holds" in str(scenario.warnings[0])


def test_a_mistake_in_a_password_is_named_without_the_password(shop):
    shop.write("accounts.yaml", "- {name: ann, password: sword,fish}")
    [mistake] = shop.errors("accounts=accounts.yaml")
    assert "a comma splits" in mistake
    assert "sword" not in mistake

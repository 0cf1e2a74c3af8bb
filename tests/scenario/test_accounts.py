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
    assert shop.load(from_csv(shop, text)).playbook.accounts == ACCOUNTS


def test_yaml_and_workbooks_hold_accounts_too(shop):
    shop.write("accounts.yaml", "- {name: ann, password: '007'}\n- {name: 玩家, password: pa$$word}")
    write_workbook(
        Path("accounts.xlsx"),
        Notes=[["Keep these safe"]],
        All=[["name", "password"], *(list(each.values()) for each in ACCOUNTS)],
    )
    assert shop.load("accounts=accounts.yaml").playbook.accounts == ACCOUNTS
    assert shop.load("accounts=accounts.xlsx").playbook.accounts == ACCOUNTS


def test_numbers_and_secrets_in_a_table(shop, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "hunter2")
    from_csv(shop, "name,password\n1001.0,${env.SHOP_PASSWORD}\n")
    scenario = shop.load("accounts={file: accounts.csv, numbers: name}")
    assert scenario.playbook.accounts == [{"name": 1001, "password": "hunter2"}]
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
    scenario = shop.load(from_csv(shop, "name,password,note\nann,a,\nTotal,,1\n,,ask first\n"))
    assert [(warning.location.line, warning.message) for warning in scenario.warnings] == [
        (3, "this account has no password. Is it an account?"),
        (4, "this row has no name, so it is left out."),
    ]


def test_a_column_that_no_row_reads_keeps_its_heading(shop):
    (account,) = shop.load(from_csv(shop, "Name,password,user_name\nann,a,Ann\n")).playbook.accounts
    assert account == {"name": "ann", "password": "a", "user_name": "Ann"}


def test_a_pattern_must_give_each_robot_its_own(shop):
    assert "would share one account" in shop.errors("accounts.pattern=bot")[0]

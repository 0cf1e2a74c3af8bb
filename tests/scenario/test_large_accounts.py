"""Tables of several blocks: every check reaches every row, and a worker gets no rows in advance."""

import gc
import hashlib
from pathlib import Path

import msgspec
import pytest

from robots.cluster.bundle import Bundle, pack, unpack
from robots.cluster.coordinator import Coordinator
from robots.files import InputError, disk
from robots.files.grids import BLOCK_ROWS
from robots.scenario import account_files
from robots.system import secrets, sorting
from tests.files.test_tables import write_workbook

SIZE = 3 * BLOCK_ROWS
# In the third block. The header is line 1, and the note of one account before it takes three lines.
AT = 2 * BLOCK_ROWS + 100
LINE = AT + 4
SETTING = "accounts={file: accounts.csv, numbers: uid}"


@pytest.fixture
def shop(shop):
    shop.change('"bot-${robot.index}"', "$account.name, password: $account.password")
    return shop


def write(inserted=None, row="bot{0},word{0}x,{0},"):
    rows = [row.format(number) for number in range(SIZE)]
    rows[BLOCK_ROWS + 7] += '"one\r\ntwo\nthree"'
    rows[AT:AT] = [] if inserted is None else [inserted]
    Path("accounts.csv").write_bytes("\r\n".join(["name,password,uid,note", *rows]).encode())


def as_on_a_worker(bundle, monkeypatch, tmp_path):
    monkeypatch.setattr(secrets, "_known", secrets._Known())
    return unpack(msgspec.msgpack.decode(msgspec.msgpack.encode(bundle), type=Bundle), tmp_path).playbook


def joined(playbook, robots):
    coordinator = Coordinator.for_run(playbook)
    notices = [coordinator.handle("w", [ticket, 0, "join"]) for ticket in range(robots)]
    return [notice[0][1][2][-1] for notice in msgspec.msgpack.decode(msgspec.msgpack.encode(notices))]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("bot3,word3x,3,", "duplicate account; the first is at accounts.csv:5."),
        ("ann,a,seven,", 'uid should be a whole number, not "seven"'),
        (f"ann,a,{'1' * 41},", "uid should be a whole number"),
        ("ann,1.23457E+17,1,", "the password is a long number that a spreadsheet has rounded"),
        ("ann,#N/A,1,", "the password holds a spreadsheet's error"),
        ("ann,${env.SHOP_UNSET},1,", "the environment variable SHOP_UNSET is not set"),
        ("ann,a,1,b,c", "this row has 5 cells and the header has 4"),
        ('ann,"a"b,1,', "this is not valid CSV"),
    ],
)
def test_a_mistake_far_down_has_its_line(shop, row, message):
    write(row)
    (error,) = shop.errors(SETTING)
    assert error.startswith(f"accounts.csv:{LINE}: {message}")


@pytest.mark.parametrize(
    ("row", "message", "is_account"),
    [
        ("bot3,other,3,", "this account has the same name as accounts.csv:5.", True),
        ("ann,a\u200b,1,", "the password holds a no-break space or an invisible character", True),
        ("ann,,1,", "this account has no password", True),
        ("Total,,1,", "this row has no password, so it is left out", False),
        ("##ann,a,1,", "this row starts with ##", False),
    ],
)
def test_a_doubt_far_down_has_its_line(shop, row, message, is_account):
    write(row)
    scenario = shop.load(SETTING)
    (warning,) = scenario.warnings
    assert str(warning).startswith(f"accounts.csv:{LINE}: warning: {message}")
    assert len(scenario.playbook.accounts) == SIZE + is_account


@pytest.mark.parametrize("row", ["", ",,,", "// a note,,,", "## old,a,1,", " NAME ,Pass word,ＵＩＤ,note"])
def test_a_row_far_down_that_is_no_data_is_skipped(shop, row):
    write(row, row=" bot{0} ,word{0}x,{0},")
    scenario = shop.load(SETTING)
    assert scenario.warnings == ()
    assert [(each["name"], each["uid"]) for each in scenario.playbook.accounts] == [
        (f"bot{number}", number) for number in range(SIZE)
    ]


def test_duplicates_are_found_by_the_sort_for_millions_too(shop, monkeypatch):
    monkeypatch.setattr(sorting, "BULK_NUMBERS", 1)
    write("bot3,word3x,3,")
    assert shop.errors(SETTING) == [
        f"accounts.csv:{LINE}: duplicate account; the first is at accounts.csv:5."
    ]


def test_a_mistake_or_a_doubt_in_every_row_gives_a_bounded_list(shop):
    write(row="ann,a,1,")
    assert len(shop.errors(SETTING)) == 201
    write(row="ann,word{0}x,1,")
    warnings = [each.message for each in shop.load(SETTING).warnings]
    assert len(warnings) == 201
    assert f"{SIZE - 1 - 200:,} more accounts have the same name as another." in warnings


def test_a_refused_cell_that_is_a_secret_is_not_quoted(shop):
    shop.write("accounts.csv", "name,password\n" + "".join(f"a{n},hunter{n}\n" for n in range(SIZE)))
    assert "hunter" not in "".join(shop.errors("accounts={file: accounts.csv, numbers: password}"))


def test_a_file_past_the_limit_is_refused(shop, monkeypatch):
    monkeypatch.setattr(account_files, "MAX_CSV_BYTES", disk.MEGABYTE // 64)
    write()
    assert shop.errors(SETTING) == ["accounts.csv: is larger than the limit of 0.015625 MB."]


def test_accounts_and_joined_robots_add_no_work_for_the_garbage_collector(shop):
    write()
    shop.load(SETTING)
    gc.collect()
    before = len(gc.get_objects())
    coordinator = Coordinator.for_run(shop.load(SETTING).playbook)
    for ticket in range(SIZE):
        coordinator.handle("w", [ticket, 0, "join"])
    gc.collect()
    assert len(gc.get_objects()) - before < SIZE / 2


def test_a_worker_is_sent_no_account_and_masks_every_password(shop, monkeypatch, tmp_path):
    write()
    bundle = pack(shop.load(SETTING, "encoding=gbk"))
    assert b"bot7" not in (sent := msgspec.msgpack.encode(bundle)) and b"word7x" not in sent
    Path("accounts.csv").write_text("a worker must not read this")
    assert len(as_on_a_worker(bundle, monkeypatch, tmp_path).accounts) == SIZE
    assert secrets.redact(f"bot{AT} typed word{AT}x") == f"bot{AT} typed ***"


def test_a_worker_reads_its_own_environment(shop, monkeypatch, tmp_path):
    monkeypatch.setenv("SHOP_WORD", "of-the-master")
    monkeypatch.setenv("SHOP_UID", "1")
    shop.write("accounts.csv", "name,password,uid\nann,${env.SHOP_WORD},${env.SHOP_UID}\n")
    scenario = shop.load(SETTING)
    bundle, (row,) = pack(scenario), joined(scenario.playbook, 1)
    monkeypatch.setenv("SHOP_WORD", "of-the-worker")
    monkeypatch.setenv("SHOP_UID", "2")
    accounts = as_on_a_worker(bundle, monkeypatch, tmp_path).accounts
    assert accounts.unpack(row) == {"name": "ann", "password": "of-the-worker", "uid": 2}
    assert secrets.redact("of-the-worker") == "***"
    monkeypatch.setenv("SHOP_UID", "two")
    with pytest.raises(InputError, match=r"accounts\.csv:2: uid should be a whole number"):
        as_on_a_worker(bundle, monkeypatch, tmp_path)
    monkeypatch.delenv("SHOP_WORD")
    with pytest.raises(InputError, match=r"accounts\.csv:2: the environment variable SHOP_WORD is not set"):
        as_on_a_worker(bundle, monkeypatch, tmp_path)


def test_any_yaml_value_reaches_a_worker(shop, monkeypatch, tmp_path):
    shop.write(
        "accounts.yaml",
        f"""
        - {{name: ann, password: a, deck: [1, 2.5, true, null], bag: {{7: {{token: deep5ecret}}}}}}
        - {{password: b, name: 玩家, deck: [], bag: {{}}, gold: {-(10**30)}}}
        """,
    )
    scenario = shop.load("accounts=accounts.yaml")
    accounts = as_on_a_worker(pack(scenario), monkeypatch, tmp_path).accounts
    assert list(map(accounts.unpack, joined(scenario.playbook, 2))) == [
        {"name": "ann", "password": "a", "deck": [1, 2.5, True, None], "bag": {7: {"token": "deep5ecret"}}},
        {"name": "玩家", "password": "b", "deck": [], "bag": {}, "gold": -(10**30)},
    ]
    assert secrets.redact("deep5ecret") == "***"


def test_a_workbook_that_also_holds_paths_is_sent(shop):
    paths = [["id", "op", "next"], [99, "next", 0]]
    write_workbook(Path("all.xlsx"), Paths=paths, Accounts=[["name", "password"], ["ann", "a"]])
    assert "all.xlsx" in pack(shop.load("accounts=all.xlsx", "tables=[shop.yaml, all.xlsx]")).files
    assert "all.xlsx" not in pack(shop.load("accounts=all.xlsx")).files


@pytest.mark.parametrize("edge", [b"\r\n", b"\r\r\n", b"\ra", b"\r"])
def test_a_files_digest_is_the_same_wherever_a_chunk_ends(tmp_path, edge):
    data = b"a\r\n" + b"a" * (disk.MEGABYTE - 4) + edge
    (tmp_path / "file").write_bytes(data)
    assert disk.text_digest(tmp_path / "file") == hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()

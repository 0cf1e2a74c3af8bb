"""Loading a million accounts and a path table of 50,000 rows: time and memory, also of a worker.

`--sparring PATH` measures another installation, and `--only TEXT` the cases with that in their title.
"""

import argparse
import csv
import os
import random
import string
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import openpyxl
import psutil

MB = 2**20
MILLION = 1_000_000
ROWS = 50_000
SCENARIO = """\
target:
  url: tcp://127.0.0.1:$port
  launch: [$python, -m, server_stub, serve, --port, $port, --data, $scratch]
  protocol:
    header: [{field: length, type: u32be, counts: body}]
    fields: {name: op, seq: seq, error: err}
tables: [TABLE]
accounts: ACCOUNTS
robots:
  player:
    login: login
    interval: 1s
    states:
      play: {path: [PATHS]}
"""
LOGIN = ("login", "call", "{name: login, body: {account: $account.name}, keep: me}", 0)
PATTERN = '{pattern: "bot-${robot.index}"}'
PLAIN = string.ascii_letters + string.digits
Case = Callable[[Path], None]


def write_scenario(folder: Path, accounts: str, rows: list[tuple], starts: list, suffix: str = "csv") -> None:
    text = SCENARIO.replace("TABLE", f"paths.{suffix}").replace("ACCOUNTS", accounts)
    (folder / "scenario.yaml").write_text(text.replace("PATHS", ", ".join(map(str, starts))))
    write_table(folder / f"paths.{suffix}", ("id", "op", "param", "next"), iter([LOGIN, *rows]))


def write_table(
    path: Path, header: tuple, rows: Iterator[tuple], above: str = "", separator: str = ","
) -> None:
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in chain([header], rows):
            sheet.append(row)
        book.save(path)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".yaml":
            for row in rows:
                file.write(f"- {{{', '.join(map('{}: {}'.format, header, row))}}}\n")
        else:
            file.write(above)
            csv.writer(file, delimiter=separator).writerows(chain([header], rows))


def accounts(
    folder: Path, size: int = MILLION, suffix: str = "csv", wide: bool = False, letters: str = PLAIN,
    distinct: int = MILLION, numbers: str = "", **layout: str,
) -> None:  # fmt: skip
    dice = random.Random(1)

    def row(number: int) -> tuple:
        name, password = f"player{number:07}", "p" + "".join(dice.choices(letters, k=9 + number % 6))
        if distinct < size:
            password = f"secret{number}"
        if wide:
            return name, password, 100_000 + number, f"{name}@example.com", dice.randbytes(16).hex()
        return name, password, ("eu", "us", "asia")[number % 3]

    header = ("name", "password", *(("uid", "email", "token") if wide else ("region",)))
    write_table(folder / f"accounts.{suffix}", header, (row(n % distinct) for n in range(size)), **layout)
    write_scenario(
        folder, f"{{file: accounts.{suffix}, numbers: [{numbers}]}}", [(1, "call", "[bag.list]", 0)], [1]
    )


def paths(folder: Path, suffix: str, length: int) -> None:
    """Paths of `length` rows. No two rows that have a body are the same."""
    rows = []
    for at in range(1, ROWS + 1):
        following = at + 1 if at % length else 0
        op, param = (
            (
                "call",
                f"{{name: bag.list, body: {{page: {at}, who: $account.name, tags: [a, b]}}, save: b}}",
            ),
            ("check", f"[{following}, think_byval, [{at % 100}]]"),
            ("call", f'{{name: hero.list, body: {{note: "row {at} of ${{robot.index}}"}}, timeout: 5s}}'),
            ("branch", f"{{{following}: {at % 7 + 1}, 0: 1}}" if following else "{0: 1}"),
            ("think", f"[{at % 50 + 1}ms..{at % 900 + 100}ms]"),
        )[(at - 1) % 5]
        rows.append((at, op, param, following))
    write_scenario(folder, PATTERN, rows, list(range(1, ROWS + 1, length)), suffix)


def measure(title: str, command: list[str], folder: Path) -> None:
    """CPU seconds count the processes that it starts, such as the server. The peak is of the largest."""
    began, workers = time.perf_counter(), {0: 0}
    with (folder / "output").open("w") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        time.sleep(0.05)
        with suppress(psutil.Error):
            for child in psutil.Process(process.pid).children() if "--processes" in command else ():
                if "--worker" in child.cmdline():
                    workers[child.pid] = max(workers.get(child.pid, 0), child.memory_info().rss)
    _, status, usage = ended
    process.returncode = os.waitstatus_to_exitcode(status)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"{title:48}{command[1]:6}{usage.ru_utime + usage.ru_stime:6.1f} s CPU"
        f"{time.perf_counter() - began:6.1f} s{peak / MB:6.0f} MB  exit {process.returncode}"
        + (f"  worker {max(workers.values()) / MB:.0f} MB" if len(workers) > 1 else ""),
        flush=True,
    )


CHECK = ["check", "scenario.yaml"]
RUN = ["run", "scenario.yaml", "-u", "20", "-r", "20", "-t", "3s"]
ON_WORKERS = [*RUN, "--processes", "2"]
CASES: dict[str, tuple[Case, list[list[str]]]] = {
    "1,000 accounts": (partial(accounts, size=1000), [CHECK, RUN, ON_WORKERS]),
    "a million accounts, 3 columns": (accounts, [CHECK, RUN, ON_WORKERS]),
    "a million, 5 columns with a token and numbers": (
        partial(accounts, wide=True, numbers="uid"),
        [CHECK, RUN, ON_WORKERS],
    ),
    "a million, BOM, title, semicolons, punctuation": (
        partial(accounts, letters=PLAIN + string.punctuation, above="\ufeffAccounts\r\n", separator=";"),
        [CHECK],
    ),
    "a million, each row twice": (partial(accounts, distinct=MILLION // 2), [CHECK]),
    "a million, a wrong number in each": (partial(accounts, numbers="region"), [CHECK]),
    "100,000 accounts in .xlsx": (partial(accounts, size=100_000, suffix="xlsx"), [CHECK]),
    "100,000 accounts in .yaml": (partial(accounts, size=100_000, suffix="yaml"), [CHECK]),
    "50,000 rows in .csv, one chain": (partial(paths, suffix="csv", length=ROWS), [CHECK]),
    "50,000 rows in .csv, paths of 5": (partial(paths, suffix="csv", length=5), [CHECK, RUN]),
    "50,000 rows in .xlsx, paths of 5": (partial(paths, suffix="xlsx", length=5), [CHECK]),
    "50,000 rows in .yaml, paths of 5": (partial(paths, suffix="yaml", length=5), [CHECK]),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sparring", default=str(Path(sys.executable).with_name("sparring")))
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    for title, (write, commands) in CASES.items():
        if options.only in title:
            with TemporaryDirectory() as scratch:
                write(Path(scratch))
                for arguments in commands:
                    measure(title, [options.sparring, *arguments], Path(scratch))

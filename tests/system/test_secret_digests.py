"""A table's secrets are masked as they would be if each were remembered by itself."""

import json
from itertools import product

import pytest

from robots.system import secret_digests, secrets
from robots.system.secret_digests import Digester, DigestSet
from robots.system.secret_values import BULK_BYTES, spellings_of


def digests(values):
    digester = Digester()
    digester.add(set(values))
    return digester.finish()


def test_every_spelling_is_found_where_it_stands():
    for first, second in product("a \"'\\/%+\n\x01\xa0é😀", repeat=2):
        value = f"{first}4u{second}n1"
        found = DigestSet(digests([value, "another"]))
        for spelling in spellings_of(value):
            text = b"%20\\n <" + spelling + b"> \\t"
            assert (7, 7 + len(spelling)) in set(found.find(text, len(text))), spelling


@pytest.mark.parametrize("bulk", [1, 10**9])
@pytest.mark.parametrize("padding", [0, 2 * BULK_BYTES])
def test_all_values_and_no_others_are_masked_in_a_log_of_any_size(monkeypatch, bulk, padding):
    monkeypatch.setattr(secret_digests, "BULK_NUMBERS", bulk)
    values = [f"{stem}{number}!" for number in range(100, 300) for stem in ("k", "longer-")]
    secrets.remember_digests(digests(values))
    known = json.loads(json.dumps(secrets.settled()))
    monkeypatch.setattr(secrets, "_known", secrets._Known())
    secrets.restore(known)
    clear = " " * padding + "k99! longer-300! "
    assert secrets.redact_lines((clear + " ".join(values)).encode()).decode() == clear + " ".join(
        "*" * len(value) for value in values
    )


@pytest.mark.parametrize("name", ["password", "Cookie", "authorization", "note", "url"])
def test_a_column_gives_the_secrets_of_its_cells(name):
    cells = [
        "plain1", "", "true", "two words", "Bearer abc.def", "Basic YW5uOnNlY3JldDk=", "sid=0123456789; a=b",
        "https://ann:sw0rd@host/", "/in?code=abcdefgh1", "/in?a=1&key=k3yk3y", '{"Token": "t0k3n"}', "12:30",
    ]  # fmt: skip
    for column in (cells, [*cells, 1234567, 12, None, {"pin": "4321"}]):
        for cell in column:
            secrets.remember_in({name: cell})
        assert secrets.secrets_in_column(name, column) == set(secrets.settled()[2])


def test_a_secret_is_masked_in_packed_bytes():
    secrets.remember_digests(digests(["12345678", "hunter2"]))
    data = b"\1" + (12345678).to_bytes(4) + b"\1" + "hunter2".encode("utf-16-le")
    assert secrets.redact_bytes(data) == b"\1****\1" + b"*" * 13 + b"\0"

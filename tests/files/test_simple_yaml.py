from itertools import product

import pytest

from robots.files import Location
from robots.files.simple_yaml import read_simple
from robots.files.yaml_loader import parse_document

ITEMS = [
    "a", "bag.list", "$me.id", "1s..3s", "5ms", "0", "7", "007", "000", "-1", "1.5", "1.", ".5", "1e3",
    "1E-3", "1e", "0x1f", "0o7", "1_000", "1.2.3", "9" * 30, "true", "True", "NULL", "null", "~", "no", "NaN",
    "Infinity", "", "a b", "a:b", "a:", "a#b", "a #b", "a/b", "a-", "-", "<<", '"<<"', '"a, b: [c]"',
    '"a\\n"', '"密 码"', "密", "'a'", '"', '""', '"a"b', "*a", "&a b", "!a", "?", "[]", "{}", "[a]", "{a: 1}",
    "a\xa0", '"a\tb"',
]  # fmt: skip


@pytest.mark.parametrize(
    "form", ["[%s, %s]", "[%s,%s]", "[ %s %s ]", "[%s: %s]", "{%s: %s}", "{%s:%s}", "{a: %s,%s: 1}", "[%s]%s"]
)
def test_what_it_reads_the_loader_reads_the_same_and_without_a_doubt(form):
    for pair in product(ITEMS, repeat=2):
        if (value := read_simple(text := form % pair)) is not None:
            document = parse_document(text, Location("cell"))
            assert (repr(value), []) == (repr(document.data), list(document.respelt_numbers())), text


def test_it_reads_a_usual_cell():
    assert read_simple('{10: 3, "20": 1}') == {10: 3, "20": 1}
    assert read_simple('{name: shop.buy, body: {item: 7, for: [$me.id, "a ${b}"]}, wait: false}') == {
        "name": "shop.buy",
        "body": {"item": 7, "for": ["$me.id", "a ${b}"]},
        "wait": False,
    }

import re

from robots.ai.kinds import KINDS
from robots.ai.rules import RuleSpec
from tests.ai.manual import check_python, page


def test_the_examples_print_what_the_page_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check_python("guides/ai.md")


def test_the_tables_list_every_node_and_rule_key():
    text = page("reference/ai.md")
    for name, kind in KINDS.items():
        assert re.search(rf"^\| `{name}` \|.*\| {re.escape(kind.summary)} \|$", text, re.MULTILINE), name
    assert [key for key in RuleSpec.model_fields if f"| `{key}` |" not in text] == []

import pickle

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from robots.files import InputError, Location, Problems, load_yaml, parse_yaml, yaml_loader
from robots.files.yaml_loader import MAX_DEPTH, MAX_YAML_BYTES


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(content, problems=None):
        path = tmp_path / "a.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_yaml(path.relative_to(tmp_path), problems)

    return load


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("no", "no"),
        ("on", "on"),
        ("12:30", "12:30"),
        ("2024-01-01", "2024-01-01"),
        ("010", 10),
        ("0o10", 8),
        ("0x1F", 31),
        ("1e3", 1000.0),
        ("-.5", -0.5),
        ("TRUE", True),
        ("~", None),
        ("'7'", "7"),
        ("!!str 7", "7"),
        ("1s..3s", "1s..3s"),
    ],
)
def test_scalars_follow_yaml_1_2(text, value):
    parsed = parse_yaml(text, Location("cell"))
    assert (parsed, type(parsed)) == (value, type(value))


def test_each_part_knows_its_line(load):
    document = load("a: 1\nb:\n  - x\n  - {c: 2,\n     d: 3}\n")
    lines = [
        document.locate(*keys).line for keys in (["a"], ["b"], ["b", 0], ["b", 1, "d"], ["b", 1, "none"])
    ]
    assert lines == [1, 2, 3, 5, 4]


def test_every_duplicate_key_is_reported(load):
    problems = Problems()
    assert load("a: 1\nb: {x: 1, x: 2}\na: 3\n", problems).data == {"a": 1, "b": {"x": 1}}
    assert list(map(str, problems.errors)) == [
        'a.yaml:2: duplicate key "x"; the first is on line 2.',
        'a.yaml:3: duplicate key "a"; the first is on line 1.',
    ]


def test_own_keys_win_over_merged_ones_wherever_they_stand(load):
    data = load("base: &b {x: 1, y: 2}\nbefore: {x: 5, <<: *b}\nafter: {<<: [*b], y: 6}\n").data
    assert (data["before"], data["after"]) == ({"x": 5, "y": 2}, {"x": 1, "y": 6})


def test_changing_an_aliased_value_leaves_its_twin_alone(load):
    changed = load("a: &x {n: 1}\nb: *x\n").with_value(("b", "n"), 2, Location("--set"))
    assert changed.data == {"a": {"n": 1}, "b": {"n": 2}}
    assert (str(changed.locate("b", "n")), str(changed.locate("a", "n"))) == ("--set", "a.yaml:1")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_windows_files_read_the_same(load, encoding):
    assert load("名字: 商店\r\nn: 1\r\n".encode(encoding)).data == {"名字": "商店", "n": 1}


ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 20))
ALIAS_TOWER = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 100))
REFUSED = {
    "aliases expand to more than": ALIAS_BOMB,
    "limit of 200,000 values": f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 1000}]",
    f"limit of {MAX_DEPTH} levels": "[" * 100 + "]" * 100,
    "nested deeper": ALIAS_TOWER,
    "nest": "[" * 100_000,
    "larger than the limit of 16 MB": "#" * (MAX_YAML_BYTES + 1),
    "no finished &a": "&a [*a]",
    "is not supported": "a: !!python/object:os.system x",
    "a.yaml:2: a second document": "a: 1\n---\nb: 2\n",
    "too many digits": "a: " + "9" * 5000,
    "a.yaml:2: this is not UTF-8": "a: 1\nb: 商店".encode("gbk"),
    "Indent with spaces": "a:\n\tb: 1\n",
    'in quotes: "bot': "a: {b: bot-${robot.index}}",
    "starts with \\* in quotes": "thresholds:\n  *: [x]\n",
    "must be a name or a number": "{[1]: 2}",
    "no-break": "a:\xa01\nb: 2\n",
    "Remove the ```": "```yaml\na: 1\n```\n",
    "a.yaml:1: this is not UTF-8 text: it has zero bytes": "a: 1".encode("utf-16-le"),
    "merges mappings": "<<: 3",
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_their_cause(load, message):
    with pytest.raises(InputError, match=message):
        load(REFUSED[message])


def test_a_missing_file_suggests_its_neighbour(tmp_path):
    (tmp_path / "shop.yaml").touch()
    with pytest.raises(InputError, match=r'no such file\. Did you mean "shop\.yaml"') as caught:
        load_yaml(tmp_path / "shpo.yaml")
    assert pickle.loads(pickle.dumps(caught.value)).problems == caught.value.problems


PLAIN_DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text("ab 商:#$"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("abc"), inner, max_size=3),
    max_leaves=10,
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(PLAIN_DATA)
def test_what_pyyaml_writes_reads_back(data):
    assert parse_yaml(yaml.safe_dump(data), Location("x")) == data


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text("[]{}:,-&*!a1 \n\t\"'#<?|>%\x00\ud7ff", max_size=20))
def test_any_text_is_data_or_a_located_refusal(text):
    try:
        assert isinstance(parse_yaml(text, Location("x")), dict | list | str | int | float | None)
    except InputError as error:
        assert str(error).startswith("x: ")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("{msg: hello, world}", 'Write "hello, world"'),
        ("{名: 😀, msg: 你好, 世界, again, n: 1}", 'Write "你好, 世界, again"'),
        ("{gold: 1,000}", 'Write 1000, or "1,000"'),
        ("{gold: 1,000,000, gems: 5}", 'Write 1000000, or "1,000,000"'),
        ("{wait: 1,5s}", 'Write 1.5s, or "1,5s"'),
        ("[1,000]", 'Write 1000, or "1,000"'),
        ("[gold, -12,500,000.5, 2]", "Write -12500000.5, or"),
        ("{item:7, count: 2}", "a plain colon and a space"),
        ("{count: 2, item：7}", "a plain colon and a space"),
        ("{item: 7,\xa0count: 2}", "no-break"),
        ("[subtree:\u3000attack]", "full-width space"),
    ],
)
@pytest.mark.parametrize("parser", [yaml.SafeLoader, yaml_loader._PARSER])
def test_a_value_that_yaml_would_split_or_join_is_one_mistake(load, monkeypatch, parser, text, advice):
    monkeypatch.setattr(yaml_loader, "_PARSER", parser)
    with pytest.raises(InputError) as caught:
        load(f"\ufeff# 商店\r\nbody: {text}\r\n")
    (problem,) = caught.value.problems
    assert problem.location.line == 2 and advice in problem.message


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('{msg: "hello, world"}', {"msg": "hello, world"}),
        ("{a: 1, b: , c: null}", {"a": 1, "b": None, "c": None}),
        ("{idle, buy: {path: 1}, rest}", {"idle": None, "buy": {"path": 1}, "rest": None}),
        ("[100,200,300]", [100, 200, 300]),
        ("[1,0]", [1, 0]),
        ("[1, 000]", [1, 0]),
        ("msg: hello, world", {"msg": "hello, world"}),
    ],
)
def test_ordinary_commas_still_separate(text, value):
    assert parse_yaml(text, Location("cell")) == value

import re
import shlex

import pytest

from robots.tuning.audit.columns import HEADINGS
from robots.tuning.audit.contexts import USUAL_HEADINGS
from robots.tuning.audit.scores import BOT_SIDES, NOUNS, PLAYER_SIDES
from tests.ai.manual import blocks, page
from tests.tuning.logs import simulate, write_log


@pytest.mark.parametrize(
    "line", [line for block in blocks("guides/audit.md", "sh") for line in block.splitlines()]
)
def test_the_commands_succeed(sparring, tmp_path, line):
    write_log(tmp_path / "matches.csv", simulate(players=20, games=20))
    (tmp_path / "presets.csv").write_text("player,level,mine,theirs,loadout,seat\na,easy,3,1,axe,first\n")
    code, output = sparring(*shlex.split(line)[1:])
    assert code == 0, output


def test_the_headings_are_those_of_the_code():
    for column, known in HEADINGS.items():
        (others,) = re.findall(rf"^\| `{column}` \| (.+?) \|", page("reference/audit.md"), re.MULTILINE)
        assert set(re.findall(r"\w+", others)) <= set(known.split())


@pytest.mark.parametrize(
    "label, known",
    [
        ("The player's", PLAYER_SIDES),
        ("The bot's", BOT_SIDES),
        ("Either", NOUNS),
        ("Usual headings", USUAL_HEADINGS.split()),
    ],
)
def test_the_words_of_scores_and_contexts_are_those_of_the_code(label, known):
    (words,) = re.findall(rf"^\| {label} \| (.+?) \|", page("reference/audit.md"), re.MULTILINE)
    assert re.findall(r"`(\w+)`", words) == [word for word in known if word.isascii()]
